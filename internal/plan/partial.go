package plan

import (
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// This file plans for an organization that is too large to read. What such an observation lacks may still be in Quay,
// so the plan takes access away where it has seen or assumed some, and draws no other conclusion.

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
	maps.Copy(p.Intent.Spared, p.Inventory.Spared)
	maps.Copy(p.Intent.Kept, p.Inventory.Kept)
	maps.Copy(p.Intent.InUse, p.Inventory.InUse)
	maps.Copy(p.Intent.Accounts, p.Inventory.Accounts)
	p.Intent.Former, p.Intent.Following, p.Intent.Refused = maps.Clone(p.Inventory.Former), p.Inventory.Following, p.Inventory.Refused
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
