package plan

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// contradictions lists those that would cost something if they were false: a dead token in a Secret, a duplicate
// that Quay allows, or a forgotten removal. Anything else that is missing is simply made again.
func (p *planner) contradictions(observed *model.Observed) (found []item.Key) {
	for rule := range p.untraced {
		found = append(found, rule)
	}
	for name, record := range p.Inventory.Tokens {
		if robot := observed.Robots[name]; robot == nil && !p.Desired.IsFrozen(item.Robot(name)) {
			found = append(found, item.Robot(name))
		} else if robot != nil && item.Digest(robot.Token) != record.TokenFingerprint {
			found = append(found, item.Scope(api.KindToken, name))
			if p.Inventory.IsKept(item.Robot(name)) {
				// Whoever declares it again gets access only once it is clear which token that hands over.
				found = append(found, item.Robot(name))
			}
		}
	}
	for _, change := range p.Changes {
		kind, sent := change.Key.Kind, p.Inventory.Items[change.Key].Sent
		// A creation that Quay refuses leaves the cache's credentials unconfirmed, and only deleting it would confirm them.
		confirmedCache := kind == api.KindProxyCache && sent != "" && sent != unconfirmed
		if change.Verb == item.Add && p.Inventory.Has(change.Key) && (kind == api.KindDefaultPermission || kind == api.KindApplication || kind == api.KindUser || confirmedCache) {
			found = append(found, change.Key)
		}
	}
	var forgotten []item.Key
	for key, record := range p.Inventory.Items {
		if clientID := p.Intent.Items[key].ClientID; key.Kind == api.KindApplication && clientID != "" && record.ClientID != "" && clientID != record.ClientID {
			found = append(found, key)
		} else if !p.Intent.Has(key) {
			forgotten = append(forgotten, key)
		}
	}
	for key := range p.Inventory.Orphans {
		if p.Desired.RemoveUnmanaged && !p.declared[key] && !p.Intent.Orphans[key] {
			forgotten = append(forgotten, key)
		}
	}
	for _, key := range forgotten {
		if model.Lacks(observed, key) && !p.denies(p.granteeIn(key)) {
			found = append(found, key)
		}
	}
	slices.SortFunc(found, item.Key.Compare)
	return slices.DeleteFunc(found, observed.IsUnknown)
}

// granteeIn returns whom an item gives access, or the zero Grantee.
func (p *planner) granteeIn(key item.Key) item.Grantee {
	if key.Kind == api.KindMember {
		return item.GranteeOf(p.Desired.Name, key.Name)
	}
	return item.GranteeAt(key)
}
