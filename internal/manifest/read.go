// Package manifest reads this API's resources from files, as kubectl would, and validates them without a cluster.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
)

const maxFileBytes = 64 << 20

// Input says what to read.
type Input struct {
	// Paths are files, directories, or "-" for Stdin.
	Paths []string
	// Recursive descends into subdirectories.
	Recursive bool
	Stdin     io.Reader
	// Namespace is that of the resources that name none.
	Namespace string
}

// Set is what the input held.
type Set struct {
	// Resources are the valid ones, in the order of the input.
	Resources []Resource
	// Faults are sorted by file and line.
	Faults []Fault
	// Skipped counts the documents of other APIs.
	Skipped int
}

// Resource is a valid resource and where it stands.
type Resource struct {
	v1alpha1.Resource
	source document
	// prefix is its path in a List.
	prefix string
}

// Load reads and validates the input. The error is for input that cannot be read at all.
func Load(input Input) (Set, error) {
	files, err := listFiles(input)
	if err != nil {
		return Set{}, err
	}
	loader := loader{namespace: input.Namespace}
	for _, file := range files {
		text, err := readText(file, input.Stdin)
		if err != nil {
			return Set{}, err
		}
		if file == "-" {
			file = "<stdin>"
		}
		loader.file(file, text)
	}
	loader.checkDeclarations()
	return loader.Set, nil
}

func listFiles(input Input) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	add := func(file string) {
		if file = filepath.Clean(file); !seen[file] {
			seen[file], files = true, append(files, file)
		}
	}
	for _, root := range input.Paths {
		if info, err := os.Stat(root); root == "-" || err != nil || !info.IsDir() {
			add(root)
			continue
		}
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return fmt.Errorf("%s: %w", root, err)
			case entry.IsDir() && path != "." && (!input.Recursive || strings.HasPrefix(entry.Name(), ".")):
				return fs.SkipDir
			case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)):
				add(filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func readText(file string, stdin io.Reader) ([]byte, error) {
	source := stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		source = opened
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err == nil && len(text) > maxFileBytes {
		err = fmt.Errorf("%s is larger than %d MiB", file, maxFileBytes>>20)
	}
	return text, err
}

// document is one YAML document or JSON value of a file.
type document struct {
	file string
	// offset is the number of lines before it.
	offset int
	text   []byte
}

func splitJSON(file string, text []byte) (documents []document, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for start, offset := int64(0), 0; ; start = decoder.InputOffset() {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		part := text[start:decoder.InputOffset()]
		documents = append(documents, document{file, offset, part})
		offset += bytes.Count(part, []byte("\n"))
	}
}

func split(file string, text []byte) ([]document, error) {
	if documents, ok := splitJSON(file, text); ok {
		return documents, nil
	}
	var documents []document
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for offset := 0; ; {
		part, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document{file, offset, part})
		offset += bytes.Count(part, []byte("\n")) + 1 // and the separator
	}
}

// padded returns the text at its place in the file, so that a parser's line numbers are the file's.
func (d document) padded() []byte { return append(bytes.Repeat([]byte("\n"), d.offset), d.text...) }

func (d document) decode() (value any, err error) {
	encoded := d.text
	if !json.Valid(encoded) {
		if encoded, err = yaml.YAMLToJSON(d.text); err != nil {
			_, err = yaml.YAMLToJSON(d.padded())
			return nil, err
		}
	}
	err = utiljson.Unmarshal(encoded, &value)
	return value, err
}

type loader struct {
	Set
	namespace string
}

func (l *loader) file(file string, text []byte) {
	documents, err := split(file, text)
	if err != nil {
		l.Faults = append(l.Faults, Fault{File: file, Message: err.Error()})
	}
	for _, source := range documents {
		value, err := source.decode()
		if err != nil {
			l.Faults = append(l.Faults, syntaxFault(file, err.Error()))
			continue
		}
		own := l.ownObjects(value, "")
		// Without its "---", a resource is overwritten by the one that follows, which may be of another kind.
		if len(own) == 0 && !bytes.Contains(source.text, []byte(v1alpha1.GroupVersion.String())) {
			continue
		}
		if repeated := source.repeatedKeys(); len(repeated) > 0 {
			l.Faults = append(l.Faults, repeated...)
			continue
		}
		for _, found := range own {
			l.admit(found.object, Resource{source: source, prefix: found.prefix})
		}
	}
}

type ownObject struct {
	object *unstructured.Unstructured
	prefix string
}

// ownObjects finds what is meant for this API. Either the group or the kind is enough, so that a slip in the other is reported.
func (l *loader) ownObjects(value any, prefix string) []ownObject {
	fields, _ := value.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	switch {
	case value == nil:
	case object.IsList() && strings.HasSuffix(object.GetKind(), "List"):
		var own []ownObject
		for i, item := range fields["items"].([]any) {
			own = append(own, l.ownObjects(item, fmt.Sprintf("%sitems[%d].", prefix, i))...)
		}
		return own
	case strings.Contains(object.GetAPIVersion(), v1alpha1.Group), slices.Contains(schema.Kinds(), object.GetKind()):
		return []ownObject{{object, prefix}}
	default:
		l.Skipped++
	}
	return nil
}
