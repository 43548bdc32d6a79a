package plan

import (
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

var roleRank = map[api.Role]int{api.RoleRead: 1, api.RoleWrite: 2, api.RoleAdmin: 3}

// Covers reports whether a role gives all that another does.
func Covers(role, other api.Role) bool { return role != "" && roleRank[role] >= roleRank[other] }

func higherRole(a, b api.Role) api.Role {
	if roleRank[b] > roleRank[a] {
		return b
	}
	return a
}

func stageOfRoleChange(from, to api.Role, otherwise Stage) Stage {
	if roleRank[to] < roleRank[from] {
		return StageRevoke
	}
	return otherwise
}

// RepositoriesWithUserRoles returns the repositories on which some user's role makes a difference to the plan.
// Quay tells a user's role only repository by repository. The value is set if a rule has yet to grant there, so that the read cannot be skipped.
func RepositoriesWithUserRoles(d *model.Desired, observed *model.Observed, inventory inventory.Inventory) map[string]bool {
	declared, byDefault := map[item.Key]bool{}, map[item.Grantee]bool{}
	for i := range d.QuayRepositories {
		for _, grant := range d.QuayRepositories[i].Perms {
			declared[item.Grant(d.QuayRepositories[i].Name, item.Grantee{Type: grant.Type, Name: grant.Name})] = true
		}
	}
	for _, grant := range slices.Concat(d.Baseline.QuayDefaultPerms, d.QuayDefaultPerms) {
		byDefault[item.Grantee{Type: grant.Type, Name: grant.Name}] = true
	}
	byGrantee := func(r rule) item.Grantee { return r.grantee }
	rules, dropped := item.GroupBy(rules(d), byGrantee), item.GroupBy(droppedRules(d, inventory), byGrantee)
	matters := func(repo string, user item.Grantee, granted bool) bool {
		key, ruled := item.Grant(repo, user), highestRole(rules[user], repo)
		switch {
		case !granted:
			// The list of people may be older than a push, and a rule must not lower the creator's grant.
			return ruled != "" && !declared[key] && !d.Denied.Has(user.Name)
		case declared[key], roleRank[ruled] > roleRank[api.RoleRead], ruled != "" && inventory.Has(key):
			return true
		case user.Name == observed.Self:
			return false
		default:
			// Any grant at all satisfies a rule that gives read.
			return d.RemoveUnmanaged || byDefault[user] && ruled == "" || highestRole(dropped[user], repo) != ""
		}
	}
	names := map[string]bool{}
	for name, repo := range observed.Repositories {
		for _, grantee := range slices.AppendSeq(slices.Collect(maps.Keys(repo.Grants)), maps.Keys(rules)) {
			if _, granted := repo.Grants[grantee]; grantee.Type == api.GranteeUser && matters(name, grantee, granted) {
				names[name] = names[name] || !granted
			}
		}
	}
	return names
}

func (p *planner) grants(want *api.Repository, have *model.Repository, defaults defaults) {
	rulings := p.rulingsOn(want.Name)
	for _, grant := range want.Perms {
		if grantee := (item.Grantee{Type: grant.Type, Name: grant.Name}); !p.denies(grantee) {
			p.declaredGrant(have, grantee, grant.Role, rulings[grantee].floor)
		}
	}
	for grantee := range have.Grants {
		if _, ruled := rulings[grantee]; !ruled {
			rulings[grantee] = ruling{}
		}
	}
	for grantee, ruling := range rulings {
		key := item.Grant(want.Name, grantee)
		switch role, exists := have.Grants[grantee]; {
		case p.declared[key], p.denies(grantee):
		case p.raiseByRule(have, grantee, ruling.due, defaults):
			p.retireAfter(key, role, ruling.dropped, goes)
		case exists && p.undecided(key, grantee, ruling):
			p.spare(key)
			p.retireAfter(key, role, ruling.dropped, withheld)
		case exists:
			p.unlistedGrant(want.Name, grantee, role, ruling, defaults.roles[grantee])
		case len(ruling.dropped) > 0 && ruling.role == "" && p.Observed.Has(key.Root()) && quayclient.RoutableRepository(want.Name):
			for _, r := range ruling.dropped {
				p.untraced[r.key] = true
			}
		}
	}
}

// undecided reports whether a grant may be what a refused entry asks for. No such entry keeps what a baseline has given.
func (p *planner) undecided(key item.Key, grantee item.Grantee, ruling ruling) bool {
	everywhere := p.Desired.MayMean(api.KindRepositoryRule, "", grantee) || p.Desired.MayMean(api.KindDefaultPermission, "", grantee)
	return (p.Desired.MayMean(api.KindGrant, key.Of, grantee) || everywhere && !p.Inventory.Has(key)) && !slices.ContainsFunc(ruling.dropped, func(r rule) bool { return r.baseline })
}

// frozenGrants plans for the repository of a refused resource, which follows the baseline all the same.
func (p *planner) frozenGrants(have *model.Repository, defaults defaults) {
	for grantee, ruling := range p.rulingsOn(have.Name) {
		key, role := item.Grant(have.Name, grantee), have.Grants[grantee]
		ofBaseline := slices.ContainsFunc(ruling.dropped, func(r rule) bool { return r.baseline && r.role == role })
		switch {
		case p.denies(grantee):
		case p.raiseByRule(have, grantee, ruling.due, defaults):
			p.retireAfter(key, role, ruling.dropped, goes)
		case p.Inventory.Has(key):
			// The resource's own perms gave it.
		case ofBaseline:
			p.unlistedGrant(have.Name, grantee, role, ruling, defaults.roles[grantee])
		default:
			p.retireAfter(key, role, ruling.dropped, withheld)
		}
	}
}

// declaredGrant plans an entry of perms. floor is the role that the baseline gives.
func (p *planner) declaredGrant(have *model.Repository, grantee item.Grantee, role, floor api.Role) {
	key := item.Grant(have.Name, grantee)
	if !p.declare(key) {
		p.raise(key, namedTwice)
		return
	}
	needs := p.created(key.Root(), grantee.Key())
	was, exists := have.Grants[grantee]
	if roleRank[role] < roleRank[floor] {
		p.refuse(key, BelowBaseline(floor))
		role, needs = floor, append(needs, p.outsiders[grantee]...)
		if p.infiltrated[grantee] {
			return
		}
	}
	if p.present(grantee, key) && was != role {
		change := Change{Verb: item.Add, Key: key, Detail: string(role), Stage: stageOfRoleChange(was, role, StageChildren), Needs: needs}
		if exists {
			change.Verb, change.Detail = item.Update, transition(was, role)
		}
		p.change(change, p.setGrant(have.Name, grantee, role))
	}
}

// unlistedGrant deals with a grant that perms does not list; byDefault is the role that the default permissions explain.
func (p *planner) unlistedGrant(repo string, grantee item.Grantee, role api.Role, ruling ruling, byDefault api.Role) {
	key, explained := item.Grant(repo, grantee), higherRole(ruling.role, byDefault)
	mirror := p.mirrorOf(p.Observed.Repositories[repo])
	// Whoever creates a repository gets an admin grant on it, which is their only way to it.
	creators := !p.declared[item.Repository(repo)] && grantee.Type != api.GranteeTeam && (role == api.RoleAdmin || role == "")
	fromDroppedRule := slices.ContainsFunc(ruling.dropped, func(r rule) bool { return r.role == role }) && !p.Inventory.Orphans[key]
	ofRules := role != "" && roleRank[role] <= roleRank[ruling.role]
	if !ofRules && p.reduceGrant(repo, grantee, role, ruling.role, removal.LeftSpec) != stays {
		return
	}
	ofMirror := mirror != nil && grantee == item.Grantee{Type: api.GranteeRobot, Name: mirror.Robot}
	switch {
	case ofMirror && role == api.RoleRead:
		// Quay grants the robot only once, and archiving lowers that.
		p.change(Change{Verb: item.Update, Key: key, Detail: transition(role, api.RoleWrite), Stage: StageChildren}, p.setGrant(repo, grantee, api.RoleWrite))
	case ofRules, role == "" && ruling.role != "":
	case grantee == item.Grantee{Type: api.GranteeUser, Name: p.Observed.Self}:
	case ofMirror:
	case role != "" && roleRank[role] <= roleRank[byDefault]:
	case !quayclient.RoutableRepository(repo), creators && !fromDroppedRule:
		p.report(key, string(role))
	case fromDroppedRule && explained != "" && explained == ruling.role:
		// This is a lower role in the spec, which is no removal.
		p.change(Change{Verb: item.Update, Key: key, Detail: transition(role, explained), Stage: StageRevoke}, p.setGrant(repo, grantee, explained))
		p.retireAfter(key, role, ruling.dropped, goes)
	case fromDroppedRule:
		p.retireAfter(key, role, ruling.dropped, p.reduceGrant(repo, grantee, role, explained, removal.RuleDropped))
	default:
		p.reduceGrant(repo, grantee, role, explained, removal.Undeclared)
	}
}

// reduceGrant proposes to remove a grant, or to lower it to a role that is left.
func (p *planner) reduceGrant(repo string, grantee item.Grantee, role, left api.Role, on removal.Grounds) verdict {
	r := proposal{Change: Change{Key: item.Grant(repo, grantee), Detail: string(role)}, on: on, grantee: grantee.Key()}
	if left != "" {
		r.lowering = transition(role, left)
		return p.remove(r, p.setGrant(repo, grantee, left))
	}
	return p.remove(r, p.deleteGrant(repo, grantee))
}

func (p *planner) setGrant(repo string, grantee item.Grantee, role api.Role) Op {
	name := grantee.QuayName(p.Desired.Name)
	if grantee.Type == api.GranteeTeam {
		return call3((*quay).SetTeamPermission, repo, name, string(role))
	}
	return call3((*quay).SetUserPermission, repo, name, string(role))
}

func (p *planner) deleteGrant(repo string, grantee item.Grantee) Op {
	name := grantee.QuayName(p.Desired.Name)
	if grantee.Type == api.GranteeTeam {
		return call2((*quay).DeleteTeamPermission, repo, name)
	}
	return call2((*quay).DeleteUserPermission, repo, name)
}
