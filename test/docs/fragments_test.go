package docs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	kubeyaml "sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/config/crd"
)

// A fragment is an example that shows a part of a resource. It starts with a line such as "# In a QuayOrganization", and then has only "spec:".

// specs has the schema of each kind's spec.
var specs = sync.OnceValue(func() map[string]apiextensionsv1.JSONSchemaProps {
	files, err := fs.Glob(crd.Bases, "bases/*.yaml")
	utilruntime.Must(err)
	schemas := map[string]apiextensionsv1.JSONSchemaProps{}
	for _, file := range files {
		var definition apiextensionsv1.CustomResourceDefinition
		content, err := crd.Bases.ReadFile(file)
		utilruntime.Must(errors.Join(err, kubeyaml.Unmarshal(content, &definition)))
		schemas[definition.Spec.Names.Kind] = definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	}
	return schemas
})

func isOurKind(kind string) bool {
	_, found := specs()[kind]
	return found
}

var fragmentComment = regexp.MustCompile(`^# In a (Quay\S.*)`)

func fragmentKind(document string) (kind string, isFragment bool) {
	if match := fragmentComment.FindStringSubmatch(document); match != nil {
		return match[1], true
	}
	return "", false
}

// addFragment appends a fragment that starts on that line of the example, and makes it a whole resource.
func (s *stream) addFragment(kind string, body *yaml.Node, document string, line int) error {
	spec := fieldsOf(body)["spec"]
	if !isOurKind(kind) {
		return fmt.Errorf("%q is not one of our kinds; the comment must end after the kind", kind)
	}
	if len(fieldsOf(body)) != 1 || len(fieldsOf(spec)) == 0 {
		return errors.New(`a fragment has one top-level key, "spec:", with fields in it`)
	}

	if reference := missingReference(kind, fieldsOf(spec)); reference != "" {
		// It goes within the braces or after the last line, so that no line of the example moves.
		lines, first := strings.SplitAfter(document, "\n"), spec.Content[0]
		at := first.Line - line
		if spec.Style == yaml.FlowStyle {
			lines[at] = lines[at][:first.Column-1] + reference + ", " + lines[at][first.Column-1:]
		} else {
			lines = append(lines, strings.Repeat(" ", first.Column-1)+reference+"\n")
		}
		document = strings.Join(lines, "")
	}
	s.add(document, line)
	for _, added := range []string{"apiVersion: " + api.GroupVersion.String(), "kind: " + kind, "metadata: {name: " + exampleName + "}"} {
		s.addLine(added+"\n", line)
	}
	return nil
}

// exampleName is the organization that the manual's examples use, so that a fragment can name its robots in full.
const exampleName = "payments"

// missingReference returns the field that a whole resource needs to name its credentials or its organization, unless the spec has it.
func missingReference(kind string, spec map[string]*yaml.Node) string {
	switch {
	case spec["quaySecret"] != nil, spec["connectionRef"] != nil, spec["secretRef"] != nil, spec["organizationRef"] != nil:
		return ""
	case kind == "QuayOrganization":
		return "quaySecret: {name: quay-secret}"
	case kind == "QuayConnection":
		return "secretRef: {namespace: quay-config-operator, name: quay-secret}"
	}
	return "organizationRef: {name: " + exampleName + "}"
}

// looksLikeFragment reports whether YAML without an apiVersion shows fields of our kinds.
func looksLikeFragment(body *yaml.Node) bool {
	if body.Kind == yaml.SequenceNode {
		return slices.ContainsFunc(body.Content, looksLikeFragment)
	}
	fields := fieldsOf(body)
	switch {
	case len(fields) == 0, fields["apiVersion"] != nil:
		return false
	case fields["kind"] != nil && isOurKind(fields["kind"].Value):
		return true
	case fields["spec"] != nil:
		return looksLikeFragment(fields["spec"])
	}
	keys := keysOf(body)
	for schema := range maps.Values(specs()) {
		// No other project has a field such as quayTeams, so one of those is enough.
		isOursAlone := func(key string) bool { return strings.HasPrefix(key, "quay") && hasFields(schema, key) }
		if slices.ContainsFunc(keys, isOursAlone) || holdsAnywhere(schema, keys) {
			return true
		}
	}
	return false
}

func hasFields(schema apiextensionsv1.JSONSchemaProps, keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool {
		_, found := schema.Properties[key]
		return !found
	})
}

// holdsAnywhere reports whether one object in a schema, at any depth, has all these fields.
func holdsAnywhere(schema apiextensionsv1.JSONSchemaProps, keys []string) bool {
	if schema.Items != nil {
		return holdsAnywhere(*schema.Items.Schema, keys)
	}
	for field := range maps.Values(schema.Properties) {
		if holdsAnywhere(field, keys) {
			return true
		}
	}
	return hasFields(schema, keys...)
}
