package tagpattern

import (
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
