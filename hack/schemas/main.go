// Command schemas finishes the CRDs that controller-gen has just written, and derives JSON schemas for editors from them.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"
)

// object is a JSON object. JSON Schema and a CRD's schema share no Go type.
type object = map[string]any

const (
	// oneOf starts the advice of a pattern that was an enum.
	oneOf = "one of "
	// maxChoiceLength bounds what a CEL rule about such a field may cost.
	maxChoiceLength = 32
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: schemas OUTPUT_DIRECTORY CRD...")
	}
	for _, file := range os.Args[2:] {
		if err := convert(file, os.Args[1]); err != nil {
			log.Fatalf("%s: %v", file, err)
		}
	}
}

func convert(file, output string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd object
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	spec := at(crd, "spec")
	version := spec["versions"].([]any)[0].(object)
	root := at(version, "schema", "openAPIV3Schema")
	fields := at(root, "properties")

	walk(at(fields, "spec"), acceptAnyCase)
	text, err = yaml.Marshal(crd)
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, append([]byte("---\n"), text...), 0o644); err != nil {
		return err
	}

	group, kind := spec["group"].(string), at(spec, "names")["kind"].(string)
	fields["apiVersion"], fields["kind"] = object{"enum": []string{fmt.Sprint(group, "/", version["name"])}}, object{"enum": []string{kind}}
	fields["status"] = object{"type": "object"}
	walk(root, forEditors)
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	text, err = json.MarshalIndent(root, "", " ")
	file = filepath.Join(output, group, fmt.Sprintf("%s_%s.json", strings.ToLower(kind), version["name"]))
	return errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, append(text, '\n'), 0o644))
}

// at returns nil if a step is missing.
func at(parent object, path ...string) object {
	for _, step := range path {
		parent, _ = parent[step].(object)
	}
	return parent
}

// walk visits a schema after its parts.
func walk(schema object, visit func(object)) {
	if schema == nil {
		return
	}
	for _, field := range at(schema, "properties") {
		walk(field.(object), visit)
	}
	walk(at(schema, "items"), visit)
	visit(schema)
}

// acceptAnyCase turns an enum into a pattern, which JavaScript must be able to read too.
func acceptAnyCase(schema object) {
	values, isEnum := schema["enum"].([]any)
	if !isEnum {
		return
	}
	var choices []string
	for _, value := range values {
		choices = append(choices, value.(string))
	}
	var pattern strings.Builder
	for _, r := range strings.Join(choices, "|") {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&pattern, "[%c%c]", unicode.ToUpper(r), unicode.ToLower(r))
		} else {
			pattern.WriteRune(r)
		}
	}
	delete(schema, "enum")
	schema["pattern"], schema["maxLength"] = fmt.Sprintf("%s%s ^|^(%s)$", oneOf, strings.Join(choices, ", "), &pattern), maxChoiceLength
}

// forEditors spells out what the API server does of its own accord.
func forEditors(schema object) {
	if pattern, has := schema["pattern"].(string); has {
		advice, rest, _ := strings.Cut(pattern, " ^|")
		schema["pattern"], schema["patternErrorMessage"] = rest, "write "+advice
		if choices, wasEnum := strings.CutPrefix(advice, oneOf); wasEnum {
			schema["examples"] = strings.Split(choices, ", ")
		}
	}
	if schema["x-kubernetes-int-or-string"] == true {
		schema["type"] = []any{"integer", "string"}
		delete(schema, "anyOf")
	} else if schema["type"] != nil {
		schema["type"] = []any{schema["type"]}
	}
	required, _ := schema["required"].([]any)
	for name, field := range at(schema, "properties") {
		schema["additionalProperties"] = false
		// The server drops the null of an optional field. It keeps that of a nullable one, for the operator to refuse.
		field := field.(object)
		if types, typed := field["type"].([]any); typed && field["nullable"] != true && !slices.Contains(required, any(name)) {
			field["type"] = append(types, "null")
		}
		delete(field, "nullable")
	}
	for keyword := range schema {
		if strings.HasPrefix(keyword, "x-kubernetes-") {
			delete(schema, keyword)
		}
	}
}
