package plan

import (
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Unidentified holds the items that name someone whom Quay could not tell an account for.
type Unidentified struct {
	Problems map[item.Key]*problem.Problem
	// Excused holds those of them that are only a warning, unless a removal waits for one.
	Excused map[item.Key]bool
	// Unanswered has one such item for each scope in which that person may be there already, under another name.
	Unanswered map[item.Key]item.Key
}

// awaited returns what the removal of a user's item must wait for, lest it be the very item that the spec asks for.
func (u Unidentified) awaited(key, grantee item.Key) []item.Key {
	if open, has := u.Unanswered[item.Scope(key.Kind, key.Of)]; has && grantee.Kind == api.KindUser {
		return []item.Key{open}
	}
	return nil
}

// accounts records whom the names stand for, and gives nothing to a name that may stand for someone else.
func (p *planner) accounts() {
	// A refused resource may have lost its names to the same slip, so all are kept for its return.
	if slices.Contains(slices.Collect(maps.Values(p.Desired.Fates)), item.FateFrozen) {
		maps.Copy(p.Intent.Accounts, p.Inventory.Accounts)
	}
	maps.Copy(p.Intent.Accounts, p.Desired.Accounts)
	for key, cause := range p.Unidentified.Problems {
		switch {
		case !p.declared[key]:
		case p.Unidentified.Excused[key] && !p.holdsUpRemoval(key):
			if model.Lacks(p.Observed, key) {
				delete(p.Intent.Items, key) // So that the later addition is no drift.
			}
			p.warn(key, "not added yet: "+cause.Cause)
		default:
			p.raise(key, cause)
		}
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(change *action.Change) bool {
		return p.Unidentified.Problems[change.Key] != nil && change.Verb != item.Remove && change.Stage != action.StageRevoke
	})
}

func (p *planner) holdsUpRemoval(key item.Key) bool {
	return p.Unidentified.Unanswered[item.Scope(key.Kind, key.Of)] == key &&
		slices.ContainsFunc(p.Changes, func(change *action.Change) bool { return slices.Contains(change.Needs, key) })
}

// namedTwice is the problem of two entries that have turned out to be for one person.
var namedTwice = problem.Stall(api.ReasonConflict, "two entries name this user, in different spellings, and only the first applies").Advise("drop one of them")
