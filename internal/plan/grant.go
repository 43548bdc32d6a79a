package plan

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

var roleRank = map[api.Role]int{api.RoleRead: 1, api.RoleWrite: 2, api.RoleAdmin: 3}

// GrantKey identifies a grant on a repository.
func GrantKey(repo string, grantee Grantee) Key { return Key{api.KindGrant, repo, grantee.String()} }

func stageOfRoleChange(from, to api.Role, otherwise Stage) Stage {
	if roleRank[to] < roleRank[from] {
		return StageRevoke
	}
	return otherwise
}

func declaredGrants(repo *api.Repository, add func(Declared)) {
	for _, grant := range repo.Perms {
		add(Declared{Key: Scope(api.KindGrant, repo.Name), Names: Grantee{grant.Type, grant.Name}})
	}
}

// RepositoriesWithUserRoles returns the repositories on which some user's role makes a difference to the plan.
// Quay tells a user's role only repository by repository.
func (d *Desired) RepositoriesWithUserRoles(observed *Observed) []string {
	declared, byDefault := map[Key]bool{}, map[Grantee]bool{}
	for i := range d.QuayRepositories {
		for _, grant := range d.QuayRepositories[i].Perms {
			declared[GrantKey(d.QuayRepositories[i].Name, Grantee{grant.Type, grant.Name})] = true
		}
	}
	for _, grant := range d.QuayDefaultPerms {
		byDefault[Grantee{grant.Type, grant.Name}] = true
	}
	var names []string
	for name, repo := range observed.Repositories {
		for grantee := range repo.Grants {
			if grantee.Type == api.GranteeUser &&
				(declared[GrantKey(name, grantee)] || grantee.Name != observed.Self && (d.RemoveUnmanaged || byDefault[grantee])) {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

func (p *planner) grants(want *api.Repository, have *Repository, defaults defaults) {
	for _, grant := range want.Perms {
		grantee := Grantee{grant.Type, grant.Name}
		key := GrantKey(want.Name, grantee)
		if !p.declare(key) {
			p.raise(key, namedTwice)
			continue
		}
		if was, exists := have.Grants[grantee]; p.present(grantee, key) && was != grant.Role {
			change := Change{
				Verb: Add, Key: key, Detail: string(grant.Role),
				Stage: stageOfRoleChange(was, grant.Role, StageChildren), Needs: p.created(RepositoryKey(want.Name), grantee.key()),
			}
			if exists {
				change.Verb, change.Detail = Update, transition(was, grant.Role)
			}
			p.change(change, p.setGrant(want.Name, grantee, grant.Role))
		}
	}
	for grantee, role := range have.Grants {
		if !p.declared[GrantKey(want.Name, grantee)] {
			p.undeclaredGrant(want.Name, grantee, role, defaults.roles[grantee])
		}
	}
}

// undeclaredGrant deals with a grant that the spec does not list; byDefault is the role that its default permissions explain.
func (p *planner) undeclaredGrant(repo string, grantee Grantee, role, byDefault api.Role) {
	key := GrantKey(repo, grantee)
	deleteGrant := (*quay).DeleteUserPermission
	if grantee.Type == api.GranteeTeam {
		deleteGrant = (*quay).DeleteTeamPermission
	}
	revoke := func(on grounds) verdict {
		return p.remove(removal{Change: Change{Key: key, Detail: string(role)}, on: on, grantee: grantee.key()}, call2(deleteGrant, repo, grantee.QuayName(p.Desired.Name)))
	}
	mirror := p.mirrorOf(p.Observed.Repositories[repo])
	// Whoever creates a repository gets an admin grant on it, which is their only way to it.
	creators := !p.declared[RepositoryKey(repo)] && grantee.Type != api.GranteeTeam && (role == api.RoleAdmin || role == "")
	if revoke(leftSpec) != stays {
		return
	}
	switch {
	case grantee == Grantee{api.GranteeUser, p.Observed.Self}:
	case mirror != nil && grantee == Grantee{api.GranteeRobot, mirror.Robot}:
	case role != "" && roleRank[role] <= roleRank[byDefault]:
	case creators, !quayclient.RoutableRepository(repo):
		p.report(key, string(role))
	case byDefault != "" && p.removable(key, undeclared):
		// No spec would raise it again, so it counts like a removal.
		p.change(Change{Verb: Update, Key: key, Detail: transition(role, byDefault), Stage: StageRevoke, Counts: p.countedAs(key, Key{})}, p.setGrant(repo, grantee, byDefault))
	default:
		revoke(undeclared)
	}
}

func (p *planner) setGrant(repo string, grantee Grantee, role api.Role) Op {
	name := grantee.QuayName(p.Desired.Name)
	if grantee.Type == api.GranteeTeam {
		return call3((*quay).SetTeamPermission, repo, name, string(role))
	}
	return call3((*quay).SetUserPermission, repo, name, string(role))
}
