// Package tagpattern refuses the tag patterns that Quay would read differently from their author.
//
// Quay stores a prune pattern unchecked, and its database, PostgreSQL, later searches for it anywhere in a tag.
// Python matches an immutability pattern against the whole tag.
package tagpattern

import (
	"fmt"
)

// CheckPrune returns nil for a sound prune pattern. The error says how Quay reads the pattern, and what to write.
func CheckPrune(pattern string) error { return check(pattern, pruning) }

// CheckImmutability is CheckPrune for the pattern of an immutability policy.
func CheckImmutability(pattern string) error { return check(pattern, immutability) }

type purpose int

const (
	pruning purpose = iota
	immutability
)

func (use purpose) ifInvalid() string {
	if use == pruning {
		return ", so that Quay's pruner fails"
	}
	return ", so that Quay refuses the policy"
}

// A mistake is what a rule finds in a pattern.
type mistake struct {
	reading  string // how Quay reads the pattern
	meant    string // the pattern without this mistake, or empty if there is no telling
	reversed bool   // the author meant the tags that do not match
}

type rule func(pattern) *mistake

// The first rule that finds a mistake speaks, so the likeliest explanations come first.
var rules = map[purpose][]rule{
	pruning: {
		inWhole(otherNotations), inTokens(slips), list, glob,
		inTokens(notInPostgreSQL), unportableSet, misplacedToken, invalid, noTag, inWhole(notForSearching), everyTag,
	},
	immutability: {
		inWhole(otherNotations), inTokens(slips), list, glob,
		inTokens(notInPython), invalid, noTag, inWhole(notForWholeTags),
	},
}

func firstMistake(text string, use purpose) *mistake {
	p := newPattern(text, use)
	for _, rule := range rules[use] {
		if found := rule(p); found != nil {
			return found
		}
	}
	return nil
}

// check mends one mistake after another, so that it only ever suggests an expression that passes.
func check(text string, use purpose) error {
	first := firstMistake(text, use)
	if first == nil {
		return nil
	}
	found, option := first, ""
	for range rules[use] {
		if found.meant == "" {
			break
		}
		if found.reversed {
			option = " with tagPatternMatches: false"
		}
		next := firstMistake(found.meant, use)
		if next == nil {
			return fmt.Errorf("%#q %s; write %s%s", text, first.reading, found.meant, option)
		}
		found = next
	}
	return fmt.Errorf("%#q %s", text, first.reading)
}
