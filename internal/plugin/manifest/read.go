// Package manifest reads this API's resources from files, as kubectl would, and validates them without a cluster.
package manifest

import (
	"bytes"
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

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
)

// Input says what to read.
type Input struct {
	// Paths are files, directories, or "-" for Stdin.
	Paths []string
	// Recursive descends into subdirectories.
	Recursive bool
	Stdin     io.Reader
	// Namespace is that of the resources that name none.
	Namespace string
	// AsStored says that the resources come from a cluster, and are to be checked as OLM checks them before it installs a CRD.
	AsStored bool
	// Offline says that no plan follows, and adds those of its checks that need neither Quay nor a cluster.
	// The planner knows more, and can refuse a single entry.
	Offline bool
}

// Set is what the input held.
type Set struct {
	// Resources are the valid ones, in the order of the input.
	Resources []Resource
	// Stored counts the resources that OLM would accept. They are not in Resources, since the operator may still refuse them.
	Stored int
	// Faults are sorted by file and line. Past schema.MaxFaults, the last one says that there may be more.
	Faults []Fault
	// Notes are about what may be wrong, or could not be checked. Only an Offline input has any.
	Notes []Fault
	// Skipped counts the documents of other APIs, and the patches.
	Skipped int
}

// Resource is a valid resource and where it stands.
type Resource struct {
	v1alpha1.Resource
	source *document
	// prefix is its path in a List.
	prefix string
	// placed is set if its namespace is known, and not just the default.
	placed bool
}

// Load reads and validates the input. The error is for input that cannot be read at all.
func Load(input Input) (Set, error) {
	files, err := listFiles(input)
	if err != nil {
		return Set{}, err
	}
	loader := loader{Input: input}
	if loader.patches, err = patchesAmong(files); err != nil {
		return Set{}, err
	}
	for _, file := range files {
		text, err := readText(file, input.Stdin)
		if err != nil {
			return Set{}, err
		}
		if file == "-" {
			file = "<stdin>"
		}
		if err := loader.file(file, text); err != nil {
			return Set{}, err
		}
	}
	loader.checkDeclarations()
	if input.Offline {
		loader.checkNames()
		loader.checkPatterns()
		loader.checkRules()
		loader.noteDoubts()
	}
	loader.Faults, loader.Notes = sorted(loader.Faults, "faults"), sorted(loader.Notes, "notes")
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
			case !entry.IsDir() && (slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) || isKustomization(path)):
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

type loader struct {
	Input
	Set
	// patches holds the kustomization of each file that is a patch.
	patches map[string]string
	// kept is the size of the resources so far, parsed that of their documents, and foreign that of the other documents.
	kept, parsed, foreign size
	lines                 locator
}

// file returns an error for input that is past a limit as a whole.
func (l *loader) file(file string, text []byte) error {
	documents := split(file, text)
	if len(documents) > maxDocuments {
		return fmt.Errorf("%s has more than %d documents; give it in parts", file, maxDocuments)
	}
	for _, source := range documents {
		if l.full() {
			break
		}
		l.document(source)
		// Its tree is large, and of no use for the next document.
		l.lines = locator{}
		if err := l.checkTotals(); err != nil {
			return fmt.Errorf("%s: %w; give it in parts", file, err)
		}
	}
	return nil
}

func (l *loader) checkTotals() error {
	switch {
	case len(l.Resources) > maxResources:
		return fmt.Errorf("the input has more than %d resources", maxResources)
	case l.kept.exceeds(maxKept):
		return fmt.Errorf("the input's resources hold more than %s", maxKept)
	case l.parsed.exceeds(maxParsed):
		return fmt.Errorf("the input holds more than %s, with any aliases written out", maxParsed)
	default:
		return nil
	}
}

// full reports whether enough faults have been found to stop looking.
func (l *loader) full() bool { return len(l.Faults) >= schema.MaxFaults }

func (l *loader) document(source *document) {
	faults, decode := l.screen(source)
	if !decode {
		l.Faults = append(l.Faults, faults...)
		return
	}
	value, err := source.decode()
	if err != nil {
		l.Faults = append(l.Faults, source.syntaxFault(err))
		return
	}
	own := l.ownObjects(source, value, "")
	// Without its "---", a resource is overwritten by the one that follows, which may be of another kind.
	if len(faults) > 0 && (len(own) > 0 || bytes.Contains(source.text, []byte(v1alpha1.GroupVersion.String()))) {
		l.Faults = append(l.Faults, faults...)
		return
	}
	if kustomization, isPatch := l.patches[source.file]; isPatch && len(own) > 0 {
		l.skipPatch(source, kustomization)
		return
	}
	for _, found := range own {
		switch resource := (Resource{source: source, prefix: found.prefix}); {
		case l.full():
		case l.AsStored:
			l.checkStored(found.object, resource)
		default:
			l.admit(found.object, resource)
		}
	}
}

// screen tells whether a document is worth decoding, and safe to decode. If it is, the faults are its misreadings.
func (l *loader) screen(source *document) (faults []Fault, decode bool) {
	if source.hasTextOnSeparator() {
		return []Fault{{File: source.file, Line: source.offset + 1, Message: "only a comment may follow --- on its line, which must end with LF or CRLF"}}, false
	}
	if !source.mayBeOwn() {
		return l.skip(source), false
	}
	if sizeOf(source.text).exceeds(maxDocument) {
		return []Fault{source.fault(errDocumentTooLarge.Error())}, false
	}
	root, err := source.tree()
	if err != nil {
		return []Fault{source.syntaxFault(err)}, false
	}
	var expanded expansion
	err = expanded.add(root, 0)
	if l.parsed = l.parsed.plus(expanded.size); err != nil {
		return []Fault{source.fault(err.Error())}, false
	}
	misread := misreadings{source: source}
	misread.walk(root, false)
	return misread.faults, true
}

// skip counts a document of another API. As far as the limits allow, it checks its syntax, since kubectl would stop at it.
func (l *loader) skip(source *document) []Fault {
	measured := sizeOf(source.text)
	if l.foreign = l.foreign.plus(measured); !measured.exceeds(maxDocument) && !l.foreign.exceeds(maxParsed) {
		if root, err := source.tree(); err != nil {
			return []Fault{source.syntaxFault(err)}
		} else if isEmpty(root) {
			return nil
		}
	}
	l.Skipped++
	return nil
}

type ownObject struct {
	object *unstructured.Unstructured
	prefix string
}

// ownObjects finds what is meant for this API. Either the group or the kind is enough, so that a slip in the other is reported.
func (l *loader) ownObjects(source *document, value any, prefix string) []ownObject {
	fields, _ := value.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	switch {
	case value == nil, l.full():
	case strings.Count(prefix, ".") > maxListDepth:
		l.Faults = append(l.Faults, source.fault(fmt.Sprintf("Lists are nested more than %d deep", maxListDepth)))
	case object.IsList() && strings.HasSuffix(object.GetKind(), "List"):
		var own []ownObject
		for i, item := range fields["items"].([]any) {
			own = append(own, l.ownObjects(source, item, fmt.Sprintf("%sitems[%d].", prefix, i))...)
		}
		return own
	case strings.Contains(object.GetAPIVersion(), v1alpha1.Group), slices.Contains(schema.Kinds(), object.GetKind()):
		return []ownObject{{object, prefix}}
	default:
		l.Skipped++
	}
	return nil
}
