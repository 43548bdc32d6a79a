// Package tagpattern refuses the tag patterns that Quay would read differently from their author.
//
// Quay stores a prune pattern unchecked, and its database, PostgreSQL, later searches for it anywhere in a tag.
// Python matches an immutability pattern against the whole tag.
package tagpattern

import "fmt"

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
	reading string // how Quay reads the pattern
	meant   string // the pattern without this mistake, or empty if there is no telling
	hint    string // general advice, for when meant is of no use
}

type rule func(pattern) *mistake

// The first rule that finds a mistake speaks, so the likeliest explanations come first.
var rules = map[purpose][]rule{
	pruning:      {inWhole(otherNotations), inTokens(slips), list, glob, inTokens(notInPostgreSQL), invalid, noTag, inWhole(notForSearching), everyTag},
	immutability: {inWhole(otherNotations), inTokens(slips), list, glob, inTokens(notInPython), invalid, noTag, inWhole(notForWholeTags)},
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

// check only ever suggests an expression that passes.
func check(text string, use purpose) error {
	switch found := firstMistake(text, use); {
	case found == nil:
		return nil
	case found.meant != "" && firstMistake(found.meant, use) == nil:
		return fmt.Errorf("%#q %s; write %s", text, found.reading, found.meant)
	case found.hint != "":
		return fmt.Errorf("%#q %s; %s", text, found.reading, found.hint)
	default:
		return fmt.Errorf("%#q %s", text, found.reading)
	}
}
