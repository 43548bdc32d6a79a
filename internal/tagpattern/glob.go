package tagpattern

import (
	"cmp"
	"regexp"
	"strings"
)

// The rules in this file find lists and globs, and turn the plain ones into expressions.

var bracketedList = regexp.MustCompile(`^\[["']?\w\w[\w.*-]*["']?(?:, ?["']?[\w.*-]+["']?)+\]$`)

func list(p pattern) *mistake {
	const hint = "put | between the alternatives, as in ^(stable|trunk)$"
	switch {
	case bracketedList.MatchString(p.text):
		return &mistake{reading: "is no list to Quay, which looks for any one of the characters in the brackets", meant: p.fromGlobs(), hint: hint}
	case strings.Contains(p.shape, ","):
		return &mistake{reading: "is no list to Quay, which looks for the comma, semicolon or space in the tag, and no tag has one", meant: p.fromGlobs(), hint: hint}
	}
	return nil
}

// These match the shapes of a "*" or "?" and its neighbours.
var (
	nothingToRepeat = regexp.MustCompile(`[|(^i][*?].`)
	// Nobody means to repeat a character in these places, even in a regular expression: ^pr-*, ^v*-rc$, a-??.
	wildcard = regexp.MustCompile(`[a-]\*[-.$|)*?]|-\*a|[*?]\*.|\?\?.|.\?\?`)
	// These are wildcards where nothing else speaks of a regular expression: v*1, v1.?, rc?.
	wildcardInGlob = regexp.MustCompile(`[a-]\*.|[a.-]\?[-.|]`)
	globShape      = regexp.MustCompile(`^[-a.\[*?|]+$`)
)

func (p pattern) isWildcard(i int) bool {
	around := p.around(i)
	switch {
	case around[1] != '*' && around[1] != '?':
		return false
	case nothingToRepeat.MatchString(around) || wildcard.MatchString(around):
		return true
	case !globShape.MatchString(p.shape) || strings.Contains(p.shape, ".*"):
		return false
	case p.tokens[i-1]+p.tokens[i] == "s?": // a plural, as in snapshots?
		return false
	}
	// A search finds v[0-9]* wherever it finds v.
	return wildcardInGlob.MatchString(around) || p.use == pruning && around == "[*|"
}

func glob(p pattern) *mistake {
	for i, token := range p.tokens {
		if !p.isWildcard(i) {
			continue
		}
		effect := "* means any number of the character before it, even none"
		if token == "?" {
			effect = "? makes the character before it optional"
		}
		outcome := ", and a match anywhere in the tag counts"
		if nothingToRepeat.MatchString(p.around(i)) {
			effect, outcome = token+" has nothing to repeat", p.use.ifInvalid()
		}
		if p.use == pruning {
			effect += outcome
		}
		return &mistake{
			reading: "is no glob to Quay, but a regular expression, in which " + effect,
			meant:   p.fromGlobs(), hint: "use .* for any text, and . for any one character",
		}
	}
	return nil
}

const globs = `(?:[\w.*?|-]|\[[\w^-]+\])+`

var (
	separators = regexp.MustCompile(`[|,;\s\pZ]+`)
	// Anchors change nothing in these places, since a glob is about the whole tag.
	plainGlobs = regexp.MustCompile(`^(?:(` + globs + `)|\^\(?(` + globs + `)\)?\$|\^(` + globs + `\*))$`)
	// These may as well be meant as an expression: dev.*, snapshots?.
	ambiguous = regexp.MustCompile(`(^|[^\d*])\.\*|[s\]]\?`)
	// A choice within a glob, as a shell or an expression has it: {dev,test}-*, (pr|mr)-*. A count such as {1,3} has no letter.
	choice     = regexp.MustCompile(`^([\w.*?-]*)[{(]([\w.-]*[a-zA-Z][\w.-]*(?:[,|] ?[\w.-]+)+)[})]([\w.*?-]*)(,[\w.*?, -]*)?$`)
	listSyntax = strings.NewReplacer("[", "", "]", "", `"`, "", "'", "")
	globSyntax = strings.NewReplacer("*", ".*", "?", ".", ".", `\.`)
	padding    = regexp.MustCompile(`^\^(\.\*)+(\$$)?|([^\\])(\.\*)+\$?$`)
)

// fromGlobs returns the expression for one or more names or globs, and nothing for any other pattern.
func (p pattern) fromGlobs() string {
	if rest, ignoresCase := strings.CutPrefix(p.text, "(?i)"); ignoresCase {
		return strings.TrimSuffix("(?i)"+newPattern(rest, p.use).fromGlobs(), "(?i)")
	}
	text := choice.ReplaceAllStringFunc(p.text, spellOut)
	if bracketedList.MatchString(text) {
		text = listSyntax.Replace(text)
	}
	text = strings.Trim(separators.ReplaceAllString(text, "|"), "|")
	if !plainGlobs.MatchString(text) || ambiguous.MatchString(text) {
		return ""
	}
	expression := globSyntax.Replace(plainGlobs.ReplaceAllString(text, "$1$2$3"))
	switch {
	case p.use == immutability:
		return expression
	case strings.Contains(expression, "|"):
		return "^(" + expression + ")$"
	}
	return cmp.Or(withoutPadding("^"+expression+"$"), ".*")
}

// spellOut turns a glob with a choice into one glob for each alternative.
func spellOut(glob string) string {
	parts := choice.FindStringSubmatch(glob)
	before, after := parts[1], parts[3]
	return before + strings.Join(separators.Split(parts[2], -1), after+"|"+before) + after + parts[4]
}

// withoutPadding drops the ".*" at either end, which changes nothing in a search.
func withoutPadding(text string) string { return padding.ReplaceAllString(text, "$3") }
