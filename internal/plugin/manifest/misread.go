package manifest

import (
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/conclusionxforce/quay-config-operator/internal/schema"
)

// misreadings finds what kubectl takes without a word, and reads differently from its author.
type misreadings struct {
	source *document
	faults []Fault
}

func (m *misreadings) add(at *yaml.Node, format string, args ...any) {
	if len(m.faults) < schema.MaxFaults {
		m.faults = append(m.faults, Fault{File: m.source.file, Line: m.source.line(at.Line), Message: fmt.Sprintf(format, args...)})
	}
}

// octal leaves out 00 to 07, which mean the same either way.
var octal = regexp.MustCompile(`^0+[1-7][0-7]+$`)

// walk is told whether the node is part of one of this API's resources. Other kinds have octal file modes.
func (m *misreadings) walk(node *yaml.Node, own bool) {
	if own && node.Tag == "!!int" && octal.MatchString(node.Value) {
		m.add(node, "kubectl reads a number that starts with 0 as octal; drop the 0, or put it in quotes if it is text")
	}
	if node.Kind == yaml.MappingNode {
		m.checkKeys(node)
		if _, kind := child(node, "kind"); kind != nil {
			own = slices.Contains(schema.Kinds(), kind.Value)
		}
	}
	for _, part := range node.Content {
		m.walk(part, own)
	}
}

// checkKeys is about the values that kubectl overwrites. It keeps the last of a repeated key, so a second quayTeams would
// remove the teams of the first. And it lets a merge replace the keys above it, where YAML lets those win.
func (m *misreadings) checkKeys(mapping *yaml.Node) {
	type entry struct{ key, value *yaml.Node }
	above := map[string]entry{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := resolved(pair[0]), pair[1]
		if first, seen := above[key.Value]; seen {
			m.add(pair[0], "mapping key %.100q already defined at line %d", key.Value, m.source.line(first.key.Line))
			continue
		}
		if key.Tag == "!!merge" {
			eachMerged(value, func(name string, merged *yaml.Node) {
				if own, seen := above[name]; seen && !sameScalar(own.value, merged) {
					m.add(key, "kubectl lets this merge replace %.100q of line %d, unlike other YAML readers; move << above that key", name, m.source.line(own.key.Line))
				}
			})
		}
		if key.Kind == yaml.ScalarNode {
			above[key.Value] = entry{pair[0], value}
		}
	}
}

// eachMerged visits the entries of a merge's mapping, or of its list of them, and of their own merges.
func eachMerged(node *yaml.Node, visit func(name string, value *yaml.Node)) {
	if node = resolved(node); node.Kind == yaml.SequenceNode {
		for _, mapping := range node.Content {
			eachMerged(mapping, visit)
		}
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if key := resolved(pair[0]); key.Tag == "!!merge" {
			eachMerged(pair[1], visit)
		} else {
			visit(key.Value, pair[1])
		}
	}
}

func sameScalar(a, b *yaml.Node) bool {
	a, b = resolved(a), resolved(b)
	return a.Kind == yaml.ScalarNode && a.Tag == b.Tag && a.Value == b.Value
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
