package tagpattern

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// The rules in this file find what is spelt differently in Quay's dialects of regular expressions.

func (use purpose) ifInvalid() string {
	if use == pruning {
		return ", so that Quay's pruner fails"
	}
	return ", so that Quay refuses the policy"
}

// A spelling is a kind of token that Quay misreads, and its replacement, if it has one.
type spelling struct {
	token          *regexp.Regexp
	reading, meant string
}

const unknown = "which Quay's database refuses, so that Quay's pruner fails"

var misspellings = []spelling{
	{regexp.MustCompile(`^\[!(.+)\]$`), `in which Quay takes "!" for one more character to look for`, "[^$1]"},
	{regexp.MustCompile(`^\[(\^?)(:[a-z]+:)\]$`), "which Quay takes for any one of these characters", "[$1[$2]]"},
	{regexp.MustCompile(`^\[([a-z]{3,}(?:[,|] ?[a-z]+)+)\]$`), "which Quay takes for any one of these characters", "($1)"},
	{regexp.MustCompile(`^\{ *(\d+) *(?:(,) +| )(\d*) *\}$`), "which is no count to Quay, because of the space", "{$1$2$3}"},
}

var postgreSQLSpellings = []spelling{
	{regexp.MustCompile(`^\\b$`), "which is a backspace to Quay's database, and no word boundary", `\y`},
	{regexp.MustCompile(`^\\B$`), "which is a backslash to Quay's database", `\Y`},
	{regexp.MustCompile(`^\\z$`), unknown, "$$"},
	{regexp.MustCompile(`^\\[^\W_dDsSwWAZmMyY]$`), `which not all dialects read alike; use \d, \w, a set such as [a-z], or the character itself`, ""},
	{regexp.MustCompile(`^\(\?P?<\w+>$`), unknown, "("},
	{regexp.MustCompile(`^\(\?([^:=!<ims]|[ims]+[^ims)]|<$)`), "which Quay's database refuses or reads in its own way; of the options, use only (?i), at the start", ""},
	{regexp.MustCompile(`^\{,(\d*)\}$`), "which is plain text to Quay's database", "{0,$1}"},
	{regexp.MustCompile(`^\{.*(25[6-9]|2[6-9]\d|[3-9]\d\d|\d{4})`), "but Quay's database counts only up to 255, so that Quay's pruner fails", ""},
	{regexp.MustCompile(`^\{($|.*[, ].*,|.* )`), "which starts no count such as {2} or {1,3}, and no tag has a brace", ""},
}

func misspelt(p pattern) *mistake { return p.respell(misspellings) }

func (p pattern) respell(spellings []spelling) *mistake {
	for _, s := range spellings {
		for _, token := range p.tokens {
			if !s.token.MatchString(token) {
				continue
			}
			found := &mistake{reading: fmt.Sprintf("has %#q, %s", token, s.reading)}
			if s.meant != "" {
				found.meant = p.rewrite(func(_ int, token string) string { return s.token.ReplaceAllString(token, s.meant) })
			}
			return found
		}
	}
	return nil
}

const (
	setCharacter = `(?:\\[\W_]|[^\\\[-])`
	setClass     = `\\[dDsSwW]|\[:(?:alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\]`
)

var (
	// PostgreSQL takes a bare "-" only at either end of a set and within a range.
	portableSet = regexp.MustCompile(`^\[\^?-?(?:` + setClass + `|` + setCharacter + `(?:-` + setCharacter + `)?)*-?\]$`)
	strayDash   = regexp.MustCompile(`(` + setClass + `|\w-\w)-([^\]])`)
	// An option after the start, or a repeated anchor.
	misplaced = regexp.MustCompile(`.i|[$^bi][*+?]`)
)

func foreignToPostgreSQL(p pattern) *mistake {
	for i, token := range p.tokens {
		if p.shape[i] == '[' && token != "[" && !portableSet.MatchString(token) {
			reading := fmt.Sprintf(`has the set %#q, which Quay's database refuses or reads in its own way: a "-" or "[" in it needs a backslash, and a letter none`, token)
			return &mistake{reading: reading, meant: strings.ReplaceAll(p.text, token, strayDash.ReplaceAllString(token, `$1\-$2`))}
		}
	}
	var found *mistake
	if at := misplaced.FindStringIndex(p.shape); at != nil {
		found = &mistake{reading: fmt.Sprintf("has %#q, %s", p.tokens[at[0]]+p.tokens[at[0]+1], unknown)}
		if strings.Contains(p.text[1:], "(?i)") {
			found.meant = "(?i)" + strings.ReplaceAll(p.text, "(?i)", "")
		}
	}
	return cmp.Or(p.respell(postgreSQLSpellings), found)
}
