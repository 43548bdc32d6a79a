package tagpattern

import (
	"cmp"
	"regexp"
	"strings"
)

// The rules in this file find lists and globs, and turn them into expressions.

var (
	listMarks = strings.NewReplacer("{", "(", "}", ")", `"`, "", "'", "")
	spareBars = regexp.MustCompile(`(\()\|+|\|+([|)])`)
)

func list(p pattern) *mistake {
	if !strings.Contains(p.shape, ",") {
		return nil
	}
	joined := p.rewrite(func(i int, token string) string {
		switch {
		case p.shape[i] == ',':
			return "|"
		case len(token) == 1 && strings.Contains(p.text, ","):
			return listMarks.Replace(token)
		}
		return token
	})
	return &mistake{reading: noList, meant: newPattern(spareBars.ReplaceAllString(joined, "$1$2"), p.use).fromGlob()}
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
		return &mistake{reading: "is no glob to Quay, but a regular expression, in which " + effect, meant: p.fromGlob()}
	}
	return nil
}

// fromGlob returns the expression for a pattern whose alternatives are names, globs or expressions.
func (p pattern) fromGlob() string {
	return forWholeTags(p.rewrite(func(i int, token string) string {
		switch {
		case p.isWildcard(i) && token == "*":
			return ".*"
		case p.isWildcard(i):
			return "."
		case token != ".":
			return token
		case p.around(i) == "*.*": // as in v*.*.*
			return `\..`
		case !strings.ContainsAny(p.around(i)[2:], "*+?") || p.isWildcard(i+1):
			return `\.`
		}
		return token
	}), p.use)
}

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
	anchored = regexp.MustCompile(`(?m)^\^|\$$`)
	padding  = regexp.MustCompile(`^\^(\.\*)+(\$$)?|([^\\])(\.\*)+\$?$`)
)

// forWholeTags returns an expression that matches the text against the whole tag, as lists and globs are meant.
func forWholeTags(text string, use purpose) string {
	if rest, found := strings.CutPrefix(text, "(?i)"); found {
		return "(?i)" + forWholeTags(rest, use)
	}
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
