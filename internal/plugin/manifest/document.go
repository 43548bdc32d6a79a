package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
)

// document is one YAML document or JSON value of a file.
type document struct {
	file string
	// offset is the number of lines before it.
	offset int
	text   []byte
}

// split gives the documents of a file without copying them.
func split(file string, text []byte) []*document {
	ends, isJSON := jsonEnds(text)
	if !isJSON {
		ends = yamlEnds(text)
	}
	documents := make([]*document, len(ends))
	start, offset := 0, 0
	for i, end := range ends {
		documents[i] = &document{file, offset, text[start:end]}
		start, offset = end, offset+bytes.Count(text[start:end], []byte("\n"))
	}
	return documents
}

// jsonEnds and yamlEnds stop once they have found more than maxDocuments.
func jsonEnds(text []byte) (ends []int, isJSON bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for len(ends) <= maxDocuments {
		if err := decoder.Decode(&skipped{}); err != nil {
			return ends, errors.Is(err, io.EOF)
		}
		ends = append(ends, int(decoder.InputOffset()))
	}
	return ends, true
}

// skipped takes any JSON value, and keeps nothing of it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// yamlEnds cuts where kubectl does: before each line that starts with "---".
func yamlEnds(text []byte) (ends []int) {
	for at := 0; len(ends) <= maxDocuments; {
		next := bytes.Index(text[at:], []byte("\n---"))
		if next < 0 {
			break
		}
		at += next + 1
		ends = append(ends, at)
	}
	return append(ends, len(text))
}

// hasTextOnSeparator reports a line that YAML allows and kubectl does not.
func (d *document) hasTextOnSeparator() bool {
	first, _, _ := bytes.Cut(d.text, []byte("\n"))
	rest, separates := bytes.CutPrefix(first, []byte("---"))
	rest = bytes.TrimSpace(rest)
	return separates && len(rest) > 0 && rest[0] != '#'
}

// mayBeOwn is false for a document that names neither this API's group nor one of its kinds.
func (d *document) mayBeOwn() bool {
	return slices.ContainsFunc(append(schema.Kinds(), v1alpha1.Group), func(name string) bool { return bytes.Contains(d.text, []byte(name)) })
}

var surrogateEscape = regexp.MustCompile(`\\u[dD]`)

var errUnread = errors.New("kubectl would ignore the end of this document; put a line of --- between documents, and end lines with LF or CRLF")

// tree parses the document and leaves its aliases as they are. Its lines count from the line before the document,
// since the parser gives no number to a fault in its first line.
func (d *document) tree() (*yaml.Node, error) {
	var root yaml.Node
	text, isJSON := d.text, json.Valid(d.text)
	if isJSON {
		// YAML refuses the pairs of escapes in which JSON writes an emoji. The tree gives only keys and lines.
		text = surrogateEscape.ReplaceAll(text, []byte(`\u0`))
	}
	decoder := yaml.NewDecoder(io.MultiReader(bytes.NewReader([]byte("\n")), bytes.NewReader(text)))
	err := decoder.Decode(&root)
	if err == nil && d.mayBeOwn() && !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return &root, errUnread
	}
	// JSON that is still no YAML goes without line numbers.
	if errors.Is(err, io.EOF) || err != nil && isJSON {
		return &yaml.Node{}, nil
	}
	return &root, err
}

// line returns the file's number for a line of the tree.
func (d *document) line(inTree int) int { return d.offset + inTree - 1 }

// firstLine returns the line after the separator.
func (d *document) firstLine() int {
	if bytes.HasPrefix(d.text, []byte("---")) {
		return d.offset + 2
	}
	return d.offset + 1
}

func isEmpty(root *yaml.Node) bool { return len(root.Content) == 0 || root.Content[0].Tag == "!!null" }

// decode reads the values as kubectl does, which differs from the tree in such things as "yes".
func (d *document) decode() (value any, err error) {
	encoded := d.text
	if !json.Valid(encoded) {
		if encoded, err = kubeyaml.YAMLToJSON(append([]byte("\n"), d.text...)); err != nil {
			return nil, err
		}
	}
	err = utiljson.Unmarshal(encoded, &value)
	return value, err
}
