package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// Unapplied returns the outcome of making none of the changes.
func (p *Plan) Unapplied() *action.Outcome {
	counted := 0
	for _, change := range p.Changes {
		if change.Request.Counted {
			counted++
		}
	}
	return &action.Outcome{
		Pending: p.Changes, Problems: slices.Clone(p.Problems), Unknown: p.Unknown, Findings: action.Findings{Warnings: slices.Clone(p.Warnings), Unmanaged: p.Unmanaged},
		Marked: p.marked, ClusterUID: p.clusterUID, Ownership: p.Ownership, Inventory: p.Intent.Clone(), Admission: p.Admission,
		Refusals: p.Refusals, Withheld: p.Withheld, Waiting: p.awaited(), Removals: p.removals, Imposed: p.imposed, Retiring: p.retiring, CountedLeft: counted,
		Known: model.Known{Tokens: maps.Clone(p.known.Tokens), Applications: maps.Clone(p.known.Applications), Mirrors: maps.Clone(p.known.Mirrors)},
	}
}

// awaited lists what waits, with all that counts as one item as a single change.
func (p *Plan) awaited() (changes []*action.Change) {
	byRequest := map[item.Key]*action.Change{}
	for _, change := range slices.Backward(p.Waiting) {
		if !change.Request.Counted {
			byRequest[change.Request.Key] = change
		}
	}
	for _, request := range p.Admission.Waiting {
		changes = append(changes, cmp.Or(byRequest[request.Key], &action.Change{Verb: item.Remove, Key: request.Key}))
	}
	return changes
}
