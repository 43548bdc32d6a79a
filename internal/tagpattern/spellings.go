package tagpattern

import (
	"fmt"
	"regexp"
	"slices"
)

// A spelling is a way to write a pattern, or a token of one, that Quay misreads.
// Its meant is a template for the replacement, such as "$1".
type spelling struct {
	form *regexp.Regexp
	mistake
}

func spelt(form, reading, meant string) spelling {
	return spelling{regexp.MustCompile("^(?:" + form + ")$"), mistake{reading: reading, meant: meant}}
}

const (
	noNegation   = `is no negation to Quay, which looks for a "!" in the tag, and no tag has one; set tagPatternMatches: false`
	anyOne       = "which Quay takes for any one of these characters"
	ownWay       = "which Quay's database may refuse or read in its own way"
	pruningFails = "which Quay's database refuses, so that Quay's pruner fails"
	// fixedText is an expression without repeats, groups and anchors.
	fixedText = `(?:[\w.-]|\\[-.dw]|\[[^\]]+\])+`
)

// Spellings of a whole pattern.
var (
	otherNotations = []spelling{
		spelt("r?[\"'`“‘]([^\"'`]+)[\"'`”’]", "has quotes, which Quay looks for in the tag, and no tag has one", "$1"),
		spelt(`/(.+)/[gi]*`, "has slashes, which Quay looks for in the tag, and no tag has one; leave them out, and start with (?i) to ignore case", ""),
		spelt(`!(\w[\w-]*)`, noNegation, "^$1$$"),
		spelt(`!(.+)`, noNegation, "$1"),
		spelt(`\^?\[\^([a-z]{4,})\]\$?`, "excludes no word: Quay looks for one character that is none of these letters; set tagPatternMatches: false", "^$1$$"),
	}
	notForSearching = []spelling{
		spelt(`(.+)\(\?i\)(.*)`, "has (?i) after its start, "+pruningFails, "(?i)$1$2"),
		spelt(`\(\?![^^]*`, "excludes too little, because Quay also tries it from the middle of the tag", "^$0"),
		spelt(`\^((?:-|\\[-.])(?:[^*?{].*)?)`, `looks for a tag that starts with "-" or ".", which none does`, "$1"),
	}
	notForWholeTags = []spelling{
		spelt(`\^`+fixedText+`|[\w.-]+-`, "must match the whole tag, so Quay does not take it for the start of one", "$0.*"),
		spelt(fixedText+`\$|(?:-|\\[-.])[^*?{].*`, "must match the whole tag, so Quay does not take it for the end of one", ".*$0"),
	}
)

// Spellings of one token.
var (
	slips = []spelling{
		spelt(`\[!(.+)\]`, `in which Quay takes "!" for one more character to look for`, "[^$1]"),
		spelt(`\[(\^?)(:[a-z]+:)\]`, anyOne, "[$1[$2]]"),
		spelt(`\[([a-z]{3,}(?:[,|] ?[a-z]+)+)\]`, anyOne, "($1)"),
		spelt(`\{ *(\d+) *(?:(,) +| )(\d*) *\}`, "which is no count to Quay, because of the space", "{$1$2$3}"),
	}
	notInPython = []spelling{
		spelt(`\\y`, "which Python does not know, so that Quay refuses the policy", `\b`),
		spelt(`\\[QEY]`, "which Python does not know, so that Quay refuses the policy", ""),
	}
	notInPostgreSQL = []spelling{
		spelt(`\\b`, "which is a backspace to Quay's database, and no word boundary", `\y`),
		spelt(`\\z`, pruningFails, "$$"),
		spelt(`\\[^[:punct:] dDsSwWAZmMyY]`, ownWay+`; use \d, \w, a set such as [a-z], or the character itself`, ""),
		spelt(`(\[.*(?:\\[dDsSwW]|:\]|\w-\w))-(.+\])`, `in which a "-" that makes no range needs a backslash for Quay's database`, `$1\-$2`),
		spelt(`\[(?:.*[^\\])?(?:\\[^[:punct:] dDsSwW]|\[:\^).*`, ownWay+`; in a set, use \d, \w, ranges and the characters themselves`, ""),
		spelt(`\(\?P?<\w+>`, pruningFails, "("),
		spelt(`\(\?(?:[^:=!<ims].*|[ims]+[^ims)].*|<)`, ownWay+"; of the options, use only (?i), at the start", ""),
		spelt(`\{,(\d*)\}`, "which is plain text to Quay's database", "{0,$1}"),
		spelt(`\{.*(?:25[6-9]|2[6-9]\d|[3-9]\d\d|\d{4}).*`, "but Quay's database counts only up to 255, so that Quay's pruner fails", ""),
		spelt(`\{(?:.*,.*,.*|.* .*)?`, "which starts no count such as {2} or {1,3}, and no tag has a brace", ""),
	}
)

// inWhole returns the rule that looks for these spellings of a pattern.
func inWhole(spellings []spelling) rule {
	return func(p pattern) *mistake {
		for _, s := range spellings {
			if s.form.MatchString(p.text) {
				s.meant = s.form.ReplaceAllString(p.text, s.meant)
				return &s.mistake
			}
		}
		return nil
	}
}

// inTokens returns the rule that looks for these spellings of a token.
func inTokens(spellings []spelling) rule {
	return func(p pattern) *mistake {
		for _, s := range spellings {
			i := slices.IndexFunc(p.tokens, s.form.MatchString)
			if i < 0 {
				continue
			}
			found := &mistake{reading: fmt.Sprintf("has %#q, %s", p.tokens[i], s.reading)}
			if s.meant != "" {
				found.meant = p.rewrite(func(_ int, token string) string { return s.form.ReplaceAllString(token, s.meant) })
			}
			return found
		}
		return nil
	}
}
