package plan

import (
	"fmt"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Contradiction is something that Quay has said against what status records. A lagging replica can cause one, so it
// is believed only when a later read agrees.
type Contradiction struct {
	Key Key
	// Found tells one contradiction of an item from another, and is no secret. It is empty if the item is missing.
	Found string
}

// Contradictions returns the one that there is if a resource held an organization, and Quay no longer shows that.
func (c Claim) Contradictions(observed *Observed) []Contradiction {
	_, ours := c.Proven(observed)
	if ours || c.Held != api.OwnershipCreated && c.Held != api.OwnershipAdopted {
		return nil
	}
	found, _ := observed.Marker()
	return []Contradiction{{Key{Kind: api.KindMarker}, Digest(fmt.Sprint(observed.Exists, found))}}
}

// contradictions lists those that would cost something if they were false: a dead token in a Secret, a duplicate
// that Quay allows, or a forgotten removal. Anything else that is missing is simply made again.
func (p *planner) contradictions(observed *Observed) (found []Contradiction) {
	for rule := range p.untraced {
		found = append(found, Contradiction{Key: rule})
	}
	for name, record := range p.Inventory.Tokens {
		if robot := observed.Robots[name]; robot == nil && !p.Desired.frozen(RobotKey(name)) {
			found = append(found, Contradiction{Key: RobotKey(name)})
		} else if robot != nil && Digest(robot.Token) != record.TokenFingerprint {
			found = append(found, Contradiction{Scope(api.KindToken, name), Digest(robot.Token)})
		}
	}
	for _, change := range p.Changes {
		kind, note := change.Key.Kind, p.Inventory.Items[change.Key].Note
		// A creation that Quay refuses leaves the cache's credentials unconfirmed, and only deleting it would confirm them.
		confirmedCache := kind == api.KindProxyCache && note != "" && note != unconfirmed
		if change.Verb == Add && p.Inventory.Has(change.Key) && (kind == api.KindDefaultPermission || kind == api.KindApplication || kind == api.KindUser || confirmedCache) {
			found = append(found, Contradiction{Key: change.Key})
		}
	}
	var forgotten []Key
	for key, record := range p.Inventory.Items {
		if clientID := p.Intent.Items[key].Note; key.Kind == api.KindApplication && clientID != "" && record.Note != "" && clientID != record.Note {
			found = append(found, Contradiction{key, Digest(clientID)})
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
		if observed.lacks(key) {
			found = append(found, Contradiction{Key: key})
		}
	}
	slices.SortFunc(found, func(a, b Contradiction) int { return a.Key.Compare(b.Key) })
	return found
}

// lacks reports whether an item that the plan did not meet is one that Quay was asked about, and did not show.
func (o *Observed) lacks(key Key) bool {
	switch key.Kind {
	case api.KindTeam, api.KindRobot, api.KindRepository:
		return !o.Has(key)
	case api.KindMember:
		return o.Teams[key.Of] == nil || o.Teams[key.Of].Members[key.Name] == Membership{}
	case api.KindGrant:
		repo := o.Repositories[key.Of]
		return repo == nil || quayclient.RoutableRepository(key.Of) && !repo.grantsAtLeast(parseGrantee(key.Name), api.RoleRead)
	case api.KindDefaultPermission, api.KindTeamSync, api.KindQuotaLimit:
		return true
	default:
		return kindOf(key).read != nil
	}
}
