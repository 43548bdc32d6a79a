// Package spelling reads text as Quay and its forms do.
package spelling

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// IsSpace reports whether Quay takes a character for white space. Python adds the four separators U+001C to U+001F to Go's set.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

// Trim returns a pattern as Quay stores it.
func Trim(text string) string { return strings.TrimFunc(text, IsSpace) }

// globClass is a class such as [a-c] or [!1,2], as Python's fnmatch reads it. A comma in it parts nothing.
const globClass = `\[(?:![^\n][^\]\n]*|[^!\n][^\]\n]*)\]`

var (
	listItem  = regexp.MustCompile(`(?:` + globClass + `|[^,;\s\pZ\v\x1c-\x1f\x85])+`)
	globParts = regexp.MustCompile(globClass + `|[-*?./_a-zA-Z0-9]+`)
)

// List splits each entry at commas, as Quay's forms do, and at semicolons and white space, which no name holds either.
// It drops repeats. An empty list stays empty, and a nil one nil.
func List(entries []string) []string {
	items, seen := slices.Clone(entries[:0]), map[string]bool{}
	for _, entry := range entries {
		for _, item := range listItem.FindAllString(entry, -1) {
			if !seen[item] {
				seen[item], items = true, append(items, item)
			}
		}
	}
	return items
}

// Unmatchable returns the characters of a glob that are no wildcard, and that no tag or repository has in its name.
func Unmatchable(glob string) string { return globParts.ReplaceAllString(glob, "") }

// flat hides "/" from path.Match, whose wildcards would stop there, and gives it a negated class in its own spelling.
var flat = strings.NewReplacer("/", "\x00", "[!", "[^")

// ValidGlob reports whether Globs can use a glob.
func ValidGlob(glob string) bool {
	_, err := path.Match(flat.Replace(glob), "")
	return err == nil
}

// Globs returns a test for the names that match one of a list's globs. "*" also matches "/".
func Globs(list string) func(name string) bool {
	globs := List([]string{flat.Replace(list)})
	return func(name string) bool {
		name = flat.Replace(name)
		return slices.ContainsFunc(globs, func(glob string) bool {
			matches, _ := path.Match(glob, name)
			return matches
		})
	}
}
