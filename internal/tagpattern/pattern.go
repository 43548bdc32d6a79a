package tagpattern

import (
	"cmp"
	"regexp"
	"strings"
)

// A pattern is kept as tokens, because regexp/syntax forgets how an expression was spelt and refuses most globs.
type pattern struct {
	text   string
	use    purpose
	tokens []string
	// shape has a byte for each token, so that a rule can be an expression that no escape or set misleads. See tokenShapes.
	shape string
}

const (
	escape = `\\.`
	set    = `\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]`
	group  = `\(\?(?:<[=!]|P?<\w+>|[a-zA-Z-]+[:)]|.)`
	count  = `\{[\d, ]+\}`
)

var token = regexp.MustCompile(`(?s)` + escape + `|` + set + `|` + group + `|` + count + `|.`)

func newPattern(text string, use purpose) pattern {
	tokens := token.FindAllString(text, -1)
	shape := make([]byte, len(tokens))
	for i, token := range tokens {
		shape[i] = shapeOf(token)
	}
	return pattern{text: text, use: use, tokens: tokens, shape: string(shape)}
}

var tokenShapes = []struct {
	shape byte
	token *regexp.Regexp
}{
	{'a', regexp.MustCompile(`^[a-zA-Z0-9]$`)},
	{'-', regexp.MustCompile(`^([-_]|\\[-_.])$`)},
	{',', regexp.MustCompile(`^[,;\s\pZ]$`)},
	{'[', regexp.MustCompile(`^\[.`)},
	{'+', regexp.MustCompile(`^\{.`)},
	{'i', regexp.MustCompile(`^\(\?[a-z]+\)$`)},
	{'(', regexp.MustCompile(`^\(`)},
	{'^', regexp.MustCompile(`^\\A$`)},
	{'$', regexp.MustCompile(`^\\[Zz]$`)},
	{'b', regexp.MustCompile(`^\\[bBmMyY]$`)},
}

// shapeOf returns a token's entry in tokenShapes, or else its first byte.
func shapeOf(token string) byte {
	for _, kind := range tokenShapes {
		if kind.token.MatchString(token) {
			return kind.shape
		}
	}
	return token[0]
}

// rewrite returns the text with each token replaced.
func (p pattern) rewrite(replace func(i int, token string) string) string {
	var text strings.Builder
	for i, token := range p.tokens {
		text.WriteString(replace(i, token))
	}
	return text.String()
}

// around returns the shapes of a token and its two neighbours. Each end of the pattern counts as a "|".
func (p pattern) around(i int) string { return ("|" + p.shape + "|")[i : i+3] }

// alternatives splits the pattern at each "|" outside a group, and leaves out the empty parts.
func (p pattern) alternatives() []string {
	var parts []string
	depth, start := 0, 0
	for i, shape := range []byte(p.shape + "|") {
		switch {
		case shape == '(':
			depth++
		case shape == ')':
			depth--
		case shape == '|' && (depth == 0 || i == len(p.shape)):
			if i > start {
				parts = append(parts, strings.Join(p.tokens[start:i], ""))
			}
			start = i + 1
		}
	}
	return parts
}

var (
	anchored = regexp.MustCompile(`(?m)^(\^|\(\?i\))|\$$`)
	padding  = regexp.MustCompile(`^\^(\.\*)+(\$$)?|([^\\])(\.\*)+\$?$`)
)

// forWholeTags returns an expression that matches the text against the whole tag, as lists and globs are meant.
func forWholeTags(text string, use purpose) string {
	parts := newPattern(text, use).alternatives()
	if use == immutability || len(parts) == 0 {
		return strings.Join(parts, "|")
	}
	if len(parts) > 1 && !anchored.MatchString(strings.Join(parts, "\n")) {
		return "^(" + strings.Join(parts, "|") + ")$"
	}
	for i, part := range parts {
		if !anchored.MatchString(part) {
			part = "^" + part + "$"
		}
		parts[i] = cmp.Or(withoutPadding(part), ".*")
	}
	return strings.Join(parts, "|")
}

// withoutPadding drops the ".*" at either end, which changes nothing in a search.
func withoutPadding(text string) string { return padding.ReplaceAllString(text, "$3") }
