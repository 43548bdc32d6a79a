package tagpattern

import (
	"cmp"
	"strings"
)

var inPerl = map[string]string{`\y`: `\b`, `\Y`: `\B`, `\m`: `(?:\b(?=\w))`, `\M`: `(?:\b(?<=\w))`}

// PruneInPerl returns an expression in Perl's syntax that finds a match in the same tags as Quay's database does.
// It reports false for a pattern that the database may refuse, or read in its own way.
func PruneInPerl(pattern string) (string, bool) {
	p := newPattern(pattern, pruning)
	lateOption := strings.LastIndexByte(p.shape, 'i') > 0
	return p.inPerl(), !lateOption && inTokens(notInPostgreSQL)(p) == nil && invalid(p) == nil
}

// ImmutabilityInPerl is PruneInPerl for the pattern of an immutability policy that Quay accepts.
func ImmutabilityInPerl(pattern string) string {
	return `\A(?:` + newPattern(pattern, immutability).inPerl() + `)\z`
}

func (p pattern) inPerl() string {
	return p.rewrite(func(_ int, token string) string { return cmp.Or(inPerl[token], strings.Replace(token, "{,", "{0,", 1)) })
}
