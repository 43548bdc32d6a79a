package plan

import (
	"context"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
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

func declaredDefaultPermissions(contents *api.Contents, add func(Declared)) {
	for _, grant := range contents.QuayDefaultPerms {
		add(Declared{Key: Key{Kind: api.KindDefaultPermission}, Names: Grantee{grant.Type, grant.Name}})
	}
}

func (p *planner) defaultPermissions() defaults {
	// Quay allows namesakes. The spec accounts for one of them, the one with its role if there is one.
	namesakes := GroupBy(p.Observed.DefaultPermissions, func(have quayclient.DefaultPermission) Key {
		return defaultPermissionKey(DefaultGrantee(p.Desired.Name, have), have.Creator)
	})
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
		if !p.declare(key) {
			p.raise(key, namedTwice)
			continue
		}
		if roleRank[want.Role] > roleRank[result.roles[grantee]] {
			result.roles[grantee] = want.Role
		}
		p.Intent.Note(key, string(want.Role))
		if have, exists := take(key, string(want.Role), p.Inventory.Items[key].Note); p.present(grantee, key) {
			p.defaultPermission(key, want, have, exists)
		}
	}
	for key := range namesakes {
		if !p.declared[key] && p.Inventory.Has(key) {
			have, _ := take(key, p.Inventory.Items[key].Note)
			p.removeDefaultPermission(key, have, leftSpec)
		}
		for _, have := range namesakes[key] {
			p.removeDefaultPermission(key, have, undeclared)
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
		permission := quayclient.DefaultPermission{Kind: string(api.GranteeTeam), Name: grantee.QuayName(p.Desired.Name), Role: string(want.Role), Creator: want.Creator}
		if want.Type != api.GranteeTeam {
			permission.Kind = string(api.GranteeUser)
		}
		add := func(ctx context.Context, run *Run) error {
			return dropID(run.Quay.CreateDefaultPermission(ctx, run.Org, permission))
		}
		p.change(Change{Verb: Add, Key: key, Detail: string(want.Role), Stage: StageMembers, Needs: p.created(grantee.key(), UserKey(want.Creator))}, add)
	case was != want.Role:
		change := Change{Verb: Update, Key: key, Detail: transition(was, want.Role), Stage: stageOfRoleChange(was, want.Role, StageMembers)}
		p.change(change, call2((*quay).SetDefaultPermissionRole, have.ID, string(want.Role)))
	}
}

func (p *planner) removeDefaultPermission(key Key, have quayclient.DefaultPermission, on grounds) {
	p.remove(removal{Change: Change{Key: key, Detail: have.Role}, on: on, grantee: DefaultGrantee(p.Desired.Name, have).key()},
		call1((*quay).DeleteDefaultPermission, have.ID))
}
