package tagpattern

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// The rules in this file ask whether an expression is valid, and which tags it selects.

// Go has no lookarounds, so they are parsed as groups with these names.
const lookaround, notAhead, notBehind = "lookaround", "notAhead", "notBehind"

var inGo = map[string]string{
	"(?=": "(?P<" + lookaround + ">", "(?<=": "(?P<" + lookaround + ">",
	"(?!": "(?P<" + notAhead + ">", "(?<!": "(?P<" + notBehind + ">",
	`\Z`: `\z`, `\y`: `\b`, `\Y`: `\B`, `\m`: `\b`, `\M`: `\b`,
}

func (p pattern) parse() (*syntax.Regexp, error) {
	return syntax.Parse(p.rewrite(func(_ int, token string) string {
		if inGo[token] == "" && strings.HasPrefix(token, "(?") {
			// Case matters to no rule, and Go takes seconds to fold wide ranges. The option s is as valid as i.
			return strings.ReplaceAll(token, "i", "s")
		}
		return cmp.Or(inGo[token], strings.Replace(token, "{,", "{0,", 1))
	}), syntax.Perl)
}

// Python knows more escapes, groups and repeats than Go, and Quay checks them itself when it creates an immutability policy.
var maybePython = []syntax.ErrorCode{syntax.ErrInvalidEscape, syntax.ErrInvalidPerlOp, syntax.ErrInvalidRepeatOp, syntax.ErrInvalidRepeatSize}

func invalid(p pattern) *mistake {
	_, err := p.parse()
	fault, found := errors.AsType[*syntax.Error](err)
	if !found || p.use == immutability && slices.Contains(maybePython, fault.Code) {
		return nil
	}
	return &mistake{reading: fmt.Sprintf("is no valid regular expression (%s)%s", fault.Code, p.use.ifInvalid())}
}

const tagCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

var textBeyondAnchor = regexp.MustCompile(`[-a.\[\\]\^|\$[-a.\[\\]|^\^\$$`)

func noTag(p pattern) *mistake {
	if tree, err := p.parse(); err == nil && needsForeignCharacter(tree) {
		return &mistake{reading: `looks for a character that no tag has: a tag is made of letters, digits, "_", "." and "-"`}
	}
	if textBeyondAnchor.MatchString(p.shape) {
		return &mistake{reading: "looks for what no tag has: ^ is the start of the tag and $ its end, and Quay fills in no variables"}
	}
	return nil
}

// needsForeignCharacter reports whether some alternative can never match. An optional part may, such as semver's (\+.*)?.
func needsForeignCharacter(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral:
		return strings.Trim(string(tree.Rune), tagCharacters) != ""
	case syntax.OpCharClass:
		set := syntax.Inst{Rune: tree.Rune}
		return !strings.ContainsFunc(tagCharacters, set.MatchRune)
	}
	return !isOptional(tree) && slices.ContainsFunc(tree.Sub, needsForeignCharacter)
}

func isOptional(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpStar || tree.Op == syntax.OpQuest || tree.Op == syntax.OpRepeat && tree.Min == 0
}

var everyTagOnPurpose = regexp.MustCompile(`^[i(^]*(\.\*\??)+[)$]*$`)

func everyTag(p pattern) *mistake {
	tree, err := newPattern(withoutPadding(p.text), p.use).parse()
	if err != nil || everyTagOnPurpose.MatchString(p.shape) || !foundAt(syntax.OpBeginText, tree) && !foundAt(syntax.OpEndText, tree) {
		return nil
	}
	return &mistake{
		reading: "matches every tag, because it can match without a single character, and a match anywhere in the tag counts",
		meant:   strings.Trim(p.text, "|"), hint: "look for an empty alternative, a * or ? that makes all of it optional, or a missing ^ or $",
	}
}

// foundAt reports whether the expression matches the empty text at that end of any tag.
func foundAt(end syntax.Op, tree *syntax.Regexp) bool {
	found := func(sub *syntax.Regexp) bool { return foundAt(end, sub) }
	switch {
	case tree.Name != "":
		return tree.Name == notAhead && end == syntax.OpEndText || tree.Name == notBehind && end == syntax.OpBeginText
	case tree.Op == end || tree.Op == syntax.OpEmptyMatch || isOptional(tree):
		return true
	case tree.Op == syntax.OpConcat:
		return !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !found(sub) })
	}
	return slices.ContainsFunc(tree.Sub, found)
}
