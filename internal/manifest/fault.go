package manifest

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Fault is something wrong in a file. Its message quotes no password or URL.
type Fault struct {
	File string `json:"file"`
	// Line is that of the field or, if it is missing, of its nearest parent; 0 if unknown.
	Line int `json:"line,omitempty"`
	// Resource is kind/name; empty if the document could not be parsed.
	Resource string `json:"resource,omitempty"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message"`
}

// String has the form that editors and CI systems link to the source.
func (f Fault) String() string {
	place := f.File
	if f.Line > 0 {
		place += ":" + strconv.Itoa(f.Line)
	}
	parts := []string{place, f.Resource, f.Field, f.Message}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

var (
	parserLine = regexp.MustCompile(`^(?:yaml: )?line ([0-9]+): `)
	// The parser quotes an unquoted value that starts with "*" or "{", which may be a password.
	parserQuote = regexp.MustCompile(`(?s)(unknown anchor|invalid map key|unsupported map key|cannot decode).*`)
)

func syntaxFault(file, message string) Fault {
	fault := Fault{File: file, Message: parserQuote.ReplaceAllString(message, "$1; quote values that start with *, ! or {")}
	fault.Message = strings.Replace(fault.Message, "cannot start any token", "cannot start any token, such as a tab in the indentation or a backtick", 1)
	if match := parserLine.FindStringSubmatch(fault.Message); match != nil {
		fault.Line, _ = strconv.Atoi(match[1])
		fault.Message = fault.Message[len(match[0]):]
	}
	return fault
}

// repeatedKeys is stricter than kubectl, which keeps the last value: a second quayTeams would remove the teams of the first.
func (d document) repeatedKeys() []Fault {
	var repeated *yaml.TypeError
	if !errors.As(yaml.Unmarshal(d.text, new(any)), &repeated) || !errors.As(yaml.Unmarshal(d.padded(), new(any)), &repeated) {
		return nil
	}
	var faults []Fault
	for _, message := range repeated.Errors {
		faults = append(faults, syntaxFault(d.file, message))
	}
	return faults
}

func (r Resource) locate(label string, faults field.ErrorList) []Fault {
	if len(faults) == 0 {
		return nil
	}
	var root yaml.Node
	_ = yaml.Unmarshal(r.source.text, &root) // Without a tree, faults point at the start of the document.
	located := make([]Fault, len(faults))
	for i, fault := range faults {
		message := strings.TrimPrefix(strings.TrimPrefix(fault.ErrorBody(), "Invalid value: "), "Forbidden: ")
		line := r.source.offset + lineOf(&root, r.prefix+fault.Field)
		located[i] = Fault{File: r.source.file, Line: line, Resource: label, Field: fault.Field, Message: message}
	}
	return located
}

// lineOf follows a path such as spec.quayTeams[1].name as far as it exists.
func lineOf(root *yaml.Node, path string) int {
	if len(root.Content) == 0 {
		return 1
	}
	node := root.Content[0]
	line := node.Line
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		at, value := child(node, step)
		if value == nil {
			break
		}
		line, node = at.Line, value
	}
	return line
}

func child(node *yaml.Node, step string) (at, value *yaml.Node) {
	if index, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && index >= 0 && index < len(node.Content) {
		return node.Content[index], node.Content[index]
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}
