package plan

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// This file plans for an organization that is too large to read. What such an observation lacks may still be in Quay,
// so the plan takes access away where it has seen or assumed some, and draws no other conclusion.

// judgedByItself reports whether all that could spare an undeclared item is known from a partial observation.
// A team, a robot or a grant may be needed by a repository or a mirror that was not read.
func judgedByItself(key item.Key) bool {
	return key.Kind == api.KindMember || key.Kind == item.KindInvitation || key.Kind == api.KindDefaultPermission
}

// keepOnlyRevocations cuts a draft down to what a partial observation can justify.
func (p *planner) keepOnlyRevocations() {
	p.Changes = slices.DeleteFunc(p.Changes, func(change *Change) bool { return !p.revokes(change) })
	p.Problems, p.Refusals, p.Warnings, p.Unmanaged, p.Withheld, p.retiring = nil, nil, nil, nil, nil, nil
	// Nothing declared is made or taken on, and an item leaves the inventory only once it has been removed.
	maps.DeleteFunc(p.Intent.Items, func(key item.Key, _ inventory.Record) bool { return p.declared[key] })
	for key, record := range p.Inventory.Items {
		if !p.Intent.Has(key) {
			p.Intent.Items[key] = record
		}
	}
	for name, token := range p.Inventory.Tokens {
		if _, planned := p.Intent.Tokens[name]; !planned && !p.leaving[item.Robot(name)] {
			p.Intent.Tokens[name] = token
		}
	}
	maps.Copy(p.Intent.Orphans, p.Inventory.Orphans)
	p.Intent.Refused = p.Inventory.Refused
}

// revokes reports whether a change takes access away, and depends on no other.
func (p *planner) revokes(change *Change) bool {
	key := change.Key
	if len(change.Needs) > 0 || p.couldLockOut(key) {
		return false
	}
	switch key.Kind {
	case api.KindMember, item.KindInvitation, api.KindGrant, api.KindDefaultPermission, api.KindFederation, api.KindVisibility:
		return change.Stage == StageRevoke || change.Denial
	case api.KindTeam:
		return change.Stage == StageRevoke || change.Verb == item.Remove
	case api.KindRobot, api.KindApplication, api.KindRepository:
		return change.Verb == item.Remove && !change.SparesImages
	case api.KindToken:
		return true
	default:
		// Any other Secret is that of an item which was not seen, and whose removal may have to wait.
		return key.InCluster() && (p.declared[key.Root()] || p.leaving[key.Root()])
	}
}

// couldLockOut reports whether an item is an admin team of the operator's user, or that user's place in any team.
func (p *planner) couldLockOut(key item.Key) bool {
	if team := p.Observed.Teams[key.Name]; key.Kind == api.KindTeam && team != nil {
		return team.Role == string(api.TeamAdmin) && team.Members[p.Observed.Self].Joined
	}
	return key.Kind == api.KindMember && key.Name == p.Observed.Self
}

// admitUncounted is admit where only some of the removals are known. A full read might find too many,
// so under any limit they all wait for approval, and the safeguards in force stay.
func admitUncounted(in Input, counted, asked map[item.Key]bool) Admission {
	inForce := inForce(in.Desired, in.Inventory)
	a := Admission{next: in.Inventory.Safeguards}
	if len(counted) > 0 {
		strict := *in.Desired
		if strict.Safeguards = inForce; inForce.MaxRemovals != nil {
			strict.Safeguards.MaxRemovals = new(int32(0))
		}
		a = admit(&strict, in.Inventory, counted, asked, in.Now)
	}
	a.Uncounted, a.next.Safeguards, a.next.QuietSince = true, inForce, metav1.Time{}
	return a
}
