package status

import (
	"fmt"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// A summary names so many items for one cause, and so many causes for one piece of advice. It counts the rest.
const (
	maxItemsOfCause   = 10
	maxCausesOfAdvice = 5
)

// summarize makes one problem of those of several items. Each cause and each piece of advice stands in it once.
func summarize(problems []item.Problem) *problem.Problem {
	if len(problems) == 0 {
		return nil
	}
	summary := &problem.Problem{Reason: problems[0].Reason}
	for _, failure := range problems {
		summary.Transient = summary.Transient || failure.Transient
		if failure.Reason != summary.Reason || failure.Reason == api.ReasonQuayUnavailable {
			summary.Reason = api.ReasonPartiallyApplied
		}
	}
	var sentences []string
	for _, alike := range groupInOrder(problems, func(p item.Problem) problem.Advice { return p.Advice }) {
		sentences = append(sentences, describeAlike(alike))
	}
	summary.Cause = enumerate(sentences, maxMessageBytes)
	if len(problems) > 1 {
		summary.Brief = fmt.Sprintf("%d problems, which the Ready condition lists; the first is with %s", len(problems), problems[0].Key)
	}
	return summary
}

// describeAlike describes problems that share their advice.
func describeAlike(problems []item.Problem) string {
	// This leaves room for the advice, and for problems that need other advice.
	const maxBytes = maxMessageBytes * 2 / 5
	var texts []string
	rest, size := len(problems), 0
	for _, same := range groupInOrder(problems, func(p item.Problem) string { return p.Cause }) {
		text := nameItems(same) + ": " + same[0].Cause
		if size += len(text); len(texts) == maxCausesOfAdvice || len(texts) > 0 && size > maxBytes {
			texts = append(texts, fmt.Sprintf("And %d more", rest))
			break
		}
		texts, rest = append(texts, text), rest-len(same)
	}
	return problem.Problem{Cause: strings.Join(texts, ". "), Advice: problems[0].Advice}.Error()
}

func nameItems(problems []item.Problem) string {
	const maxBytes = maxMessageBytes / 4
	var names []string
	for _, failure := range problems {
		names = append(names, failure.Key.String())
	}
	names = slices.Compact(names)
	shown := min(len(names), maxItemsOfCause)
	for shown > 1 && len(strings.Join(names[:shown], ", ")) > maxBytes {
		shown--
	}
	if shown == len(names) {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// groupInOrder puts together the problems that have the same key, in the order of each group's first.
func groupInOrder[K comparable](problems []item.Problem, key func(item.Problem) K) (groups [][]item.Problem) {
	position := map[K]int{}
	for _, failure := range problems {
		at, known := position[key(failure)]
		if !known {
			at, groups = len(groups), append(groups, nil)
			position[key(failure)] = at
		}
		groups[at] = append(groups[at], failure)
	}
	return groups
}
