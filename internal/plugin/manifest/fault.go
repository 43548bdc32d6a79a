package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/conclusionxforce/quay-config-operator/internal/schema"
)

// Fault is something wrong in a file. Its message quotes no password or URL.
type Fault struct {
	File string `json:"file"`
	// Line is that of the field or, if it is missing, of its nearest parent; 0 if unknown.
	Line int `json:"line,omitempty"`
	// Resource is kind/name, or namespace/kind/name for a stored one; empty if the document could not be parsed.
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

// suspects are causes of a syntax fault that the parser does not name.
var suspects = []struct {
	text *regexp.Regexp
	name string
}{
	{regexp.MustCompile(`\x{a0}`), "a no-break space, which YAML does not take for a space"},
	{regexp.MustCompile(`(?m)^[ \t]*//`), "a // comment, which neither JSON nor YAML allows"},
	{regexp.MustCompile(`\{\{`), "the {{ of a template, which must be rendered first"},
}

// fault is about the document as a whole.
func (d *document) fault(message string) Fault {
	return Fault{File: d.file, Line: d.firstLine(), Message: message}
}

func (d *document) syntaxFault(err error) Fault {
	fault := d.fault(parserQuote.ReplaceAllString(shorten(err.Error()), "$1; quote values that start with *, ! or {"))
	fault.Message = strings.Replace(fault.Message, "cannot start any token", "cannot start any token, such as a tab in the indentation or a backtick", 1)
	if match := parserLine.FindStringSubmatch(fault.Message); match != nil {
		line, _ := strconv.Atoi(match[1])
		fault.Line, fault.Message = d.line(line), fault.Message[len(match[0]):]
	}
	for _, suspect := range suspects {
		if at := suspect.text.FindIndex(d.text); at != nil {
			fault.Message += fmt.Sprintf("; line %d has %s", d.offset+1+bytes.Count(d.text[:at[0]], []byte("\n")), suspect.name)
		}
	}
	return fault
}

func shorten(text string) string {
	if short := fmt.Sprintf("%.*s", maxQuoted, text); short != text {
		return short + "..."
	}
	return text
}

// sorted also cuts the list at schema.MaxFaults, and then says so.
func sorted(faults []Fault, noun string) []Fault {
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	if len(faults) < schema.MaxFaults {
		return faults
	}
	stop := Fault{File: faults[schema.MaxFaults-1].File, Message: fmt.Sprintf("stopped after %d %s; there may be more", schema.MaxFaults, noun)}
	return append(faults[:schema.MaxFaults], stop)
}

// typeAdvice adds what to write to the API server's words for a value of the wrong type.
var typeAdvice = strings.NewReplacer(
	`must be of type string: "integer"`, `must be of type string: put the number in quotes`,
	`must be of type string: "number"`, `must be of type string: put the number in quotes`,
	`must be of type string: "boolean"`, `must be of type string: put it in quotes, since YAML reads it as true or false`,
	`must be of type string: "array"`, `must be of type string: write one text in place of the list, with commas between any globs`,
	`must be of type boolean: "string"`, `must be of type boolean: write true or false, without quotes`,
	`must be of type array: "string"`, `must be of type array: write a list, such as [one, two]`,
	`must be of type integer,string: "number"`, `must be a whole number, or have a unit`,
	`: "null"`, `, not null: give it a value or remove it`,
)

func (l *loader) refuseField(resource Resource, path, message string) {
	if !l.full() {
		l.Faults = append(l.Faults, l.lines.at(resource, path, message))
	}
}

func (l *loader) noteField(resource Resource, path, message string) {
	if len(l.Notes) < schema.MaxFaults {
		l.Notes = append(l.Notes, l.lines.at(resource, path, message))
	}
}

// locator finds the lines of faults. It keeps the last tree, which the resources of a List share.
type locator struct {
	source *document
	root   *yaml.Node
}

func (l *locator) locate(resource Resource, label string, faults field.ErrorList) []Fault {
	var located []Fault
	for _, fault := range faults[:min(len(faults), schema.MaxFaults)] {
		message := strings.TrimPrefix(strings.TrimPrefix(fault.ErrorBody(), "Invalid value: "), "Forbidden: ")
		located = append(located, Fault{
			File: resource.source.file, Line: l.lineOf(resource.source, resource.prefix+fault.Field),
			Resource: label, Field: shorten(fault.Field), Message: shorten(typeAdvice.Replace(message)),
		})
	}
	return located
}

// at does not shorten the message, which would cut what to write. The schema bounds the values that it quotes.
func (l *locator) at(resource Resource, path, message string) Fault {
	return Fault{File: resource.source.file, Line: l.lineOf(resource.source, resource.prefix+path), Resource: resource.Label(), Field: path, Message: message}
}

// lineOf follows a path such as spec.quayTeams[1].name as far as it exists.
func (l *locator) lineOf(source *document, path string) int {
	if l.source != source {
		l.source, l.root = source, nil
		l.root, _ = source.tree() // It has been parsed before.
	}
	if isEmpty(l.root) {
		return source.firstLine()
	}
	node := l.root.Content[0]
	line := node.Line
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		at, value := child(node, step)
		if value == nil {
			break
		}
		line, node = at.Line, value
	}
	return source.line(line)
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
