package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
)

// oneLine are the fields whose value, or each of whose items, reads best on one line.
var oneLine = []string{"quaySecret", "connectionRef", "organizationRef", "safeguards", "access", "perms", "quayDefaultPerms", "prune", "quayPrune", "immutability", "quayImmutability", "target"}

// render writes fields in the order of the API's types, names first, where Kubernetes' library would sort them.
// size is that of the resource as JSON.
func render(resource api.Resource) (text []byte, size int, err error) {
	encoded, err := json.Marshal(resource)
	if err != nil {
		return nil, 0, err
	}
	if len(encoded) > schema.MaxResourceBytes {
		return nil, 0, fmt.Errorf("cannot be written as one resource: it would take %d KiB, and a cluster stores at most %d KiB", len(encoded)>>10, schema.MaxResourceBytes>>10)
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	root, err := nextNode(decoder, "")
	if err != nil {
		return nil, 0, err
	}
	root.Content = slices.Concat(root.Content[2:4], root.Content[:2], root.Content[4:]) // Go's types have kind before apiVersion.
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(root)
	return out.Bytes(), len(encoded), err
}

// nextNode reads one JSON value, which is that of the named field or one of its items.
func nextNode(decoder *json.Decoder, field string) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	if text, isString := token.(string); isString {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: styleOf(text)}, nil
	}
	if _, opens := token.(json.Delim); !opens {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if token == json.Delim('{') {
		node.Kind = yaml.MappingNode
		if slices.Contains(oneLine, field) {
			node.Style = yaml.FlowStyle
		}
	}
	for decoder.More() {
		if node.Kind == yaml.MappingNode && len(node.Content)%2 == 1 {
			field = node.Content[len(node.Content)-1].Value
		}
		child, err := nextNode(decoder, field)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = decoder.Token()
	return node, err
}

// styleOf quotes a text unless kubectl reads it back the same. kubectl reads YAML 1.1, where no and on are booleans.
func styleOf(text string) yaml.Style {
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) {
		return yaml.DoubleQuotedStyle
	}
	if strings.Contains(text, "\n") && text[0] != ' ' && text[0] != '\n' && !strings.HasSuffix(text, "\n\n") {
		return yaml.LiteralStyle
	}
	var read any
	if kubeyaml.Unmarshal([]byte(text), &read) == nil && read == any(text) {
		return 0
	}
	if strings.ContainsAny(text, "'\n") {
		return yaml.DoubleQuotedStyle
	}
	return yaml.SingleQuotedStyle
}
