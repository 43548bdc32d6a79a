package plan

import (
	"cmp"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// defaults is what the default permissions mean for repositories.
type defaults struct {
	// roles holds the highest role that a declared one gives each grantee.
	roles map[item.Grantee]api.Role
	// copied holds the role that Quay gives each grantee on a repository that the operator creates.
	copied map[item.Grantee]api.Role
	// changing are those that this plan changes, or their list if it is unknown. A repository copies them only once, so it waits for them.
	changing []item.Key
}

func (p *planner) defaultPermissions() defaults {
	// Quay allows namesakes. The spec accounts for one of them, the one with its role if there is one.
	allowed := slices.DeleteFunc(slices.Clone(p.Observed.DefaultPermissions), func(have quayclient.DefaultPermission) bool {
		return p.denies(item.DefaultGrantee(p.Desired.Name, have))
	})
	namesakes := item.GroupBy(allowed, func(have quayclient.DefaultPermission) item.Key {
		return item.DefaultPermission(item.DefaultGrantee(p.Desired.Name, have), have.Creator)
	})
	take := func(key item.Key, roles ...string) (quayclient.DefaultPermission, bool) {
		all := namesakes[key]
		if len(all) == 0 {
			return quayclient.DefaultPermission{}, false
		}
		at := -1
		for _, role := range roles {
			if at < 0 {
				at = slices.IndexFunc(all, func(have quayclient.DefaultPermission) bool { return have.Role == role })
			}
		}
		at = max(at, 0)
		taken := all[at]
		namesakes[key] = slices.Delete(all, at, at+1)
		return taken, true
	}

	first := len(p.Changes)
	result := defaults{roles: map[item.Grantee]api.Role{}}
	// One for a certain creator takes the place of a general one.
	general, specific := map[item.Grantee]api.Role{}, map[item.Grantee]api.Role{}
	copies := func(grantee item.Grantee, role api.Role, creator string) {
		switch creator {
		case "":
			general[grantee] = item.HigherRole(general[grantee], role)
		case p.Observed.Self:
			specific[grantee] = item.HigherRole(specific[grantee], role)
		}
	}
	wanted, ofBaseline := p.defaultsWithBaseline()
	for _, want := range wanted {
		grantee := item.GranteeIn(want.Permission)
		key := item.DefaultPermission(grantee, want.Creator)
		if !p.declare(key) {
			p.raise(key, namedTwice)
			continue
		}
		if ofBaseline[key] {
			p.markBaseline(key)
		}
		result.roles[grantee] = item.HigherRole(result.roles[grantee], want.Role)
		copies(grantee, want.Role, want.Creator)
		p.Intent.Edit(key, func(r *inventory.Record) { r.Role = want.Role })
		if have, exists := take(key, string(want.Role), string(p.Inventory.Items[key].Role)); p.present(grantee, key) && (!ofBaseline[key] || !p.infiltrated[grantee]) {
			p.defaultPermission(key, want, have, exists)
		}
	}
	for key := range namesakes {
		if grantee, _ := item.DefaultPermissionIn(key); !p.declared[key] && p.Desired.MayMean(key.Kind, "", grantee) && !p.Inventory.Items[key].Baseline {
			p.retain(key)
			continue
		}
		if !p.declared[key] && p.Inventory.Has(key) {
			have, _ := take(key, string(p.Inventory.Items[key].Role))
			p.removeDefaultPermission(key, have, removal.LeftSpec)
		}
		for _, have := range namesakes[key] {
			if p.removeDefaultPermission(key, have, removal.Undeclared) != goes {
				copies(item.DefaultGrantee(p.Desired.Name, have), api.Role(have.Role), have.Creator)
			}
		}
	}
	maps.Copy(general, specific)
	general[item.Grantee{Type: api.GranteeUser, Name: p.Observed.Self}] = api.RoleAdmin
	result.copied = general
	for _, change := range p.Changes[first:] {
		result.changing = append(result.changing, change.Key)
	}
	if list := item.Scope(api.KindDefaultPermission, ""); p.unknown(list) {
		result.changing = append(result.changing, list)
	}
	slices.SortFunc(result.changing, item.Key.Compare)
	return result
}

// defaultsWithBaseline returns the baseline's default permissions and the organization's, which may only raise them.
// One for a certain creator takes the place of a general one in Quay, so it may be no lower either.
func (p *planner) defaultsWithBaseline() (wanted []api.DefaultPermission, ofBaseline map[item.Key]bool) {
	keyOf := func(grant api.DefaultPermission) item.Key {
		return item.DefaultPermission(item.GranteeIn(grant.Permission), grant.Creator)
	}
	floors, own := map[item.Key]api.Role{}, map[item.Key]bool{}
	for _, grant := range p.Desired.Baseline.QuayDefaultPerms {
		floors[keyOf(grant)] = grant.Role
	}
	for _, grant := range p.Desired.QuayDefaultPerms {
		floor := cmp.Or(floors[keyOf(grant)], floors[keyOf(api.DefaultPermission{Permission: grant.Permission})])
		if item.Rank(grant.Role) < item.Rank(floor) {
			p.refuse(keyOf(grant), item.BelowBaseline(floor))
		} else {
			wanted, own[keyOf(grant)] = append(wanted, grant), true
		}
	}
	ofBaseline = map[item.Key]bool{}
	for _, grant := range p.Desired.Baseline.QuayDefaultPerms {
		if p.notYetFor(item.GranteeIn(grant.Permission), keyOf(grant)) {
			continue
		}
		ofBaseline[keyOf(grant)] = true
		if !own[keyOf(grant)] {
			wanted = append(wanted, grant)
		}
	}
	return slices.DeleteFunc(wanted, func(grant api.DefaultPermission) bool {
		return p.denies(item.GranteeIn(grant.Permission))
	}), ofBaseline
}

func (p *planner) defaultPermission(key item.Key, want api.DefaultPermission, have quayclient.DefaultPermission, exists bool) {
	grantee, was := item.GranteeIn(want.Permission), api.Role(have.Role)
	switch {
	case !exists:
		permission := quayclient.DefaultPermission{Kind: string(api.GranteeTeam), Name: grantee.QuayName(p.Desired.Name), Role: string(want.Role), Creator: want.Creator}
		if want.Type != api.GranteeTeam {
			permission.Kind = string(api.GranteeUser)
		}
		needs := append(p.created(grantee.Key(), item.User(want.Creator)), p.outsiders[grantee]...)
		p.change(action.Change{Verb: item.Add, Key: key, Detail: string(want.Role), Stage: action.StageMembers, Needs: needs}, action.CreateDefaultPermission(permission))
	case was != want.Role:
		change := action.Change{Verb: item.Update, Key: key, Detail: action.Transition(was, want.Role), Stage: stageOfRoleChange(was, want.Role, action.StageMembers)}
		if change.Stage != action.StageRevoke {
			change.Needs = p.outsiders[grantee]
		}
		p.change(change, action.SetDefaultRole(p.Observed, have, want.Role))
	}
}

func (p *planner) removeDefaultPermission(key item.Key, have quayclient.DefaultPermission, on removal.Grounds) verdict {
	return p.remove(proposal{Change: action.Change{Key: key, Detail: have.Role}, on: on, grantee: item.DefaultGrantee(p.Desired.Name, have).Key()},
		action.DeleteDefaultPermission(p.Observed, have))
}
