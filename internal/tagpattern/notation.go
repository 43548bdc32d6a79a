package tagpattern

import (
	"regexp"
	"strings"
)

// The rules in this file find another notation than a regular expression.

var (
	quotes  = regexp.MustCompile("^r?[\"'`“‘]([^\"'`]+)[\"'`”’]$")
	slashes = regexp.MustCompile(`^/(.+)/g?(i?)$`)
)

func wrapped(p pattern) *mistake {
	if match := quotes.FindStringSubmatch(p.text); match != nil {
		return &mistake{reading: "matches no tag, because Quay looks for the quotes too", meant: match[1]}
	}
	if match := slashes.FindStringSubmatch(p.text); match != nil {
		flag := strings.ReplaceAll(match[2], "i", "(?i)")
		return &mistake{reading: "matches no tag, because Quay looks for the slashes too", meant: flag + match[1]}
	}
	return nil
}

var negatedWord = regexp.MustCompile(`^\^?\[\^([a-z]{4,})\]\$?$`)

func negated(p pattern) *mistake {
	if rest, found := strings.CutPrefix(p.text, "!"); found {
		return &mistake{reading: `matches no tag, because Quay takes "!" for a character of the tag`, meant: asWritten(rest, p.use), reversed: true}
	}
	if match := negatedWord.FindStringSubmatch(p.text); match != nil {
		return &mistake{reading: "excludes no word: Quay looks for one character that is none of these letters", meant: asWritten(match[1], p.use), reversed: true}
	}
	return nil
}

var imageAndTag = regexp.MustCompile(`^(?:[\w.:-]+/)*[\w.-]*:([^:,/]+)$`)

func imageName(p pattern) *mistake {
	match := imageAndTag.FindStringSubmatch(p.text)
	if match == nil || strings.HasPrefix(p.text, "sha256:") {
		return nil
	}
	return &mistake{reading: "matches no tag, because Quay compares it with the tag alone, without the image's name", meant: asWritten(match[1], p.use)}
}

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// asWritten returns the expression for exactly this tag if the text is a tag, and otherwise the text.
func asWritten(text string, use purpose) string {
	if plainName.MatchString(text) {
		return forWholeTags(regexp.QuoteMeta(text), use)
	}
	return text
}

var (
	bracketedList = regexp.MustCompile(`^\^?\[([^\[\]]*\w\w['"]?[,| ][^\[\]]+)\]\$?$`)
	listMarks     = strings.NewReplacer("{", "(", "}", ")", `"`, "", "'", "")
	spareBars     = regexp.MustCompile(`(\()\|+|\|+([|)])`)
)

func list(p pattern) *mistake {
	if match := bracketedList.FindStringSubmatch(p.text); match != nil {
		return &mistake{reading: "is no list to Quay, which looks for any one of the characters in the brackets", meant: strings.ReplaceAll(match[1], "|", ",")}
	}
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
	return &mistake{
		reading: "is no list to Quay, which looks for the comma, semicolon or space in the tag, and no tag has one",
		meant:   newPattern(spareBars.ReplaceAllString(joined, "$1$2"), p.use).fromGlob(),
	}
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
		if nothingToRepeat.MatchString(p.around(i)) {
			effect = token + " has nothing to repeat" + p.use.ifInvalid()
		} else if p.use == pruning {
			effect += ", and a match anywhere in the tag counts"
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
		case !strings.Contains("*+?", p.around(i)[2:]) || p.isWildcard(i+1):
			return `\.`
		}
		return token
	}), p.use)
}
