package plan

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	// CreateDefaultPermission adds a default permission.
	CreateDefaultPermission struct {
		op
		Permission quayclient.DefaultPermission
	}
	// SetDefaultPermissionRole changes one's role.
	SetDefaultPermissionRole struct {
		op
		ID   string
		Role api.Role
	}
	// DeleteDefaultPermission deletes one.
	DeleteDefaultPermission struct {
		op
		ID string
	}
)

// defaults is what the default permissions mean for repositories.
type defaults struct {
	// roles holds the highest role that a declared one gives each grantee.
	roles map[Grantee]api.Role
	// changing are those that this plan changes. A repository copies them only once, so it waits for them.
	changing []Key
}

// DefaultGrantee returns whom an observed default permission is for.
func DefaultGrantee(org string, permission quayclient.DefaultPermission) Grantee {
	if permission.Kind == string(api.GranteeTeam) {
		return Grantee{api.GranteeTeam, permission.Name}
	}
	return GranteeOf(org, permission.Name)
}

func defaultPermissionKey(grantee Grantee, creator string) Key {
	key := Key{Kind: api.KindDefaultPermission, Name: grantee.String()}
	if creator != "" {
		key.Name += " when created by " + creator
	}
	return key
}

func (p *planner) defaultPermissions() defaults {
	// Quay allows namesakes. The spec accounts for one of them, the one with its role if there is one.
	namesakes := map[Key][]quayclient.DefaultPermission{}
	for _, have := range p.Observed.DefaultPermissions {
		key := defaultPermissionKey(DefaultGrantee(p.Desired.Name, have), have.Creator)
		namesakes[key] = append(namesakes[key], have)
	}
	take := func(key Key, roles ...string) (quayclient.DefaultPermission, bool) {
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
	result := defaults{roles: map[Grantee]api.Role{}}
	for _, want := range p.Desired.QuayDefaultPerms {
		grantee := Grantee{want.Type, want.Name}
		key := defaultPermissionKey(grantee, want.Creator)
		if roleRank[want.Role] > roleRank[result.roles[grantee]] {
			result.roles[grantee] = want.Role
		}
		p.declare(key)
		p.Intent.Note(key, string(want.Role))
		if have, exists := take(key, string(want.Role), p.Inventory.Items[key].Note); p.present(grantee, key) {
			p.defaultPermission(key, want, have, exists)
		}
	}
	for key := range namesakes {
		if !p.declared[key] && p.Inventory.Has(key) {
			have, _ := take(key, p.Inventory.Items[key].Note)
			p.leftover(Change{Key: key, Detail: have.Role, Op: DeleteDefaultPermission{ID: have.ID}}, DefaultGrantee(p.Desired.Name, have).key())
		}
		for _, have := range namesakes[key] {
			p.undeclaredDefaultPermission(key, have)
		}
	}
	for _, change := range p.Changes[first:] {
		result.changing = append(result.changing, change.Key)
	}
	slices.SortFunc(result.changing, Key.Compare)
	return result
}

func (p *planner) defaultPermission(key Key, want api.DefaultPermission, have quayclient.DefaultPermission, exists bool) {
	grantee, was := Grantee{want.Type, want.Name}, api.Role(have.Role)
	switch {
	case !exists:
		kind := api.GranteeUser
		if want.Type == api.GranteeTeam {
			kind = api.GranteeTeam
		}
		permission := quayclient.DefaultPermission{Kind: string(kind), Name: grantee.QuayName(p.Desired.Name), Role: string(want.Role), Creator: want.Creator}
		p.change(Change{
			Verb: Add, Key: key, Detail: string(want.Role), Op: CreateDefaultPermission{Permission: permission},
			Stage: StageMembers, Needs: p.created(grantee.key(), UserKey(want.Creator)),
		})
	case was != want.Role:
		p.change(Change{
			Verb: Update, Key: key, Detail: transition(was, want.Role), Op: SetDefaultPermissionRole{ID: have.ID, Role: want.Role},
			Stage: stageOfRoleChange(was, want.Role, StageMembers),
		})
	}
}

// undeclaredDefaultPermission leaves the inventory alone, whose entry under this key stands for a namesake.
func (p *planner) undeclaredDefaultPermission(key Key, have quayclient.DefaultPermission) {
	switch {
	case p.goesWith(DefaultGrantee(p.Desired.Name, have).key(), false):
	case p.Desired.RemoveUnmanaged:
		p.change(Change{Verb: Remove, Key: key, Detail: have.Role, Op: DeleteDefaultPermission{ID: have.ID}, Stage: StageRevoke})
	default:
		p.report(key, have.Role)
	}
}
