package manifest

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Together, these limits keep the plugin within 512 MiB. The scenario "plugin" of the benchmark holds them to that.
const (
	maxFileBytes = 64 << 20
	maxDocuments = 200_000
	maxResources = 25_000
	maxDepth     = 100
	maxListDepth = 10
	// maxQuoted bounds each part of a fault, since a name or a value in it may be of any length.
	maxQuoted = 500
)

var (
	maxDocument = size{bytes: 8 << 20, values: 500_000}
	// maxKept is for all of an input's valid resources, which stay in memory.
	maxKept = size{bytes: 32 << 20, values: 1_000_000}
	// maxParsed bounds the time. Documents of this API have it, and the others have it again.
	maxParsed = size{bytes: 128 << 20, values: 4_000_000}
)

// size is what decides the memory that a document takes. A parser spends hundreds of bytes on each value, however short.
type size struct{ bytes, values int }

func (s size) plus(other size) size { return size{s.bytes + other.bytes, s.values + other.values} }

func (s size) exceeds(limit size) bool { return s.bytes > limit.bytes || s.values > limit.values }

func (s size) String() string { return fmt.Sprintf("%d MiB or %d values", s.bytes>>20, s.values) }

// sizeOf comes before parsing, since 1 MiB of short keys takes a parser 200 MiB, and no limit on bytes would suit real resources too.
// Each value follows one of a few marks. It counts those in strings and comments too.
func sizeOf(text []byte) size {
	measured := size{bytes: len(text)}
	for i, c := range text {
		// A dash before a letter or digit is part of a name.
		if bytes.IndexByte([]byte(",:?[{"), c) >= 0 || c == '-' && (i+1 == len(text) || text[i+1] < '0' || text[i+1] > 'z') {
			measured.values++
		}
	}
	return measured
}

// expansion measures a tree as it is once each alias has been replaced by what it names.
type expansion struct{ size }

// add stops at the first limit that is passed, so neither nested aliases nor one that holds itself can keep it going.
func (e *expansion) add(node *yaml.Node, depth int) error {
	if node.Kind == yaml.AliasNode {
		return e.add(node.Alias, depth)
	}
	if depth > maxDepth {
		return fmt.Errorf("the document is nested more than %d levels deep", maxDepth)
	}
	if e.size = e.plus(size{bytes: len(node.Value), values: 1}); e.exceeds(maxDocument) {
		return errDocumentTooLarge
	}
	for _, child := range node.Content {
		if err := e.add(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var errDocumentTooLarge = fmt.Errorf("the document holds more than %s, with any aliases written out; give the resources of a List as documents of their own, with --- between them", maxDocument)
