package plan

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func stageOfRoleChange(from, to api.Role, otherwise action.Stage) action.Stage {
	if item.Rank(to) < item.Rank(from) {
		return action.StageRevoke
	}
	return otherwise
}

func (p *planner) grants(want *api.Repository, have *model.Repository, defaults defaults) {
	rulings := p.rulingsOn(want.Name)
	for _, grant := range want.Perms {
		if grantee := item.GranteeIn(grant); !p.denies(grantee) {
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
				p.untraced[r.Key] = true
			}
		}
	}
}

// undecided reports whether a grant may be what a refused entry asks for. No such entry keeps what a baseline has given.
func (p *planner) undecided(key item.Key, grantee item.Grantee, ruling ruling) bool {
	everywhere := p.Desired.MayMean(api.KindRepositoryRule, "", grantee) || p.Desired.MayMean(api.KindDefaultPermission, "", grantee)
	return (p.Desired.MayMean(api.KindGrant, key.Of, grantee) || everywhere && !p.Inventory.Has(key)) && !slices.ContainsFunc(ruling.dropped, func(r model.Rule) bool { return r.Baseline })
}

// frozenGrants plans for the repository of a refused resource, which follows the baseline, and loses what has expired, all the same.
func (p *planner) frozenGrants(have *model.Repository, defaults defaults) {
	rulings := p.rulingsOn(have.Name)
	for grantee, role := range have.Grants {
		if p.Desired.Expired[item.Grant(have.Name, grantee)] != "" && !p.denies(grantee) {
			p.unlistedGrant(have.Name, grantee, role, rulings[grantee], defaults.roles[grantee])
			delete(rulings, grantee)
		}
	}
	for grantee, ruling := range rulings {
		key, role := item.Grant(have.Name, grantee), have.Grants[grantee]
		ends := slices.ContainsFunc(ruling.dropped, func(r model.Rule) bool { return (r.Baseline || p.Desired.Expired[r.Key] != "") && r.Role == role })
		switch {
		case p.denies(grantee):
		case p.raiseByRule(have, grantee, ruling.due, defaults):
			p.retireAfter(key, role, ruling.dropped, goes)
		case p.Inventory.Has(key):
			// The resource's own perms gave it.
		case ends:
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
	if item.Rank(role) < item.Rank(floor) {
		p.refuse(key, item.BelowBaseline(floor))
		role, needs = floor, append(needs, p.outsiders[grantee]...)
		if p.infiltrated[grantee] {
			return
		}
	}
	if p.present(grantee, key) && was != role {
		change := action.Change{Verb: item.Add, Key: key, Detail: string(role), Stage: stageOfRoleChange(was, role, action.StageChildren), Needs: needs}
		if exists {
			change.Verb, change.Detail = item.Update, action.Transition(was, role)
		}
		p.change(change, action.SetGrant(have.Name, grantee, role))
	}
}

// unlistedGrant deals with a grant that perms does not list; byDefault is the role that the default permissions explain.
func (p *planner) unlistedGrant(repo string, grantee item.Grantee, role api.Role, ruling ruling, byDefault api.Role) {
	key, explained := item.Grant(repo, grantee), item.HigherRole(ruling.role, byDefault)
	mirror := p.mirrorOf(p.Observed.Repositories[repo])
	// Whoever creates a repository gets an admin grant on it, which is their only way to it.
	creators := !p.declared[item.Repository(repo)] && grantee.Type != api.GranteeTeam && (role == api.RoleAdmin || role == "")
	fromDroppedRule := slices.ContainsFunc(ruling.dropped, func(r model.Rule) bool { return r.Role == role }) && !p.Inventory.Orphans[key]
	ofRules := role != "" && item.Rank(role) <= item.Rank(ruling.role)
	if !ofRules && p.reduceGrant(repo, grantee, role, ruling.role, removal.LeftSpec) != stays {
		return
	}
	ofMirror := mirror != nil && grantee == item.Grantee{Type: api.GranteeRobot, Name: mirror.Robot}
	switch {
	case ofMirror && role == api.RoleRead:
		// Quay grants the robot only once, and archiving lowers that.
		p.change(action.Change{Verb: item.Update, Key: key, Detail: action.Transition(role, api.RoleWrite), Stage: action.StageChildren}, action.SetGrant(repo, grantee, api.RoleWrite))
	case ofRules, role == "" && ruling.role != "":
	case grantee == item.Grantee{Type: api.GranteeUser, Name: p.Observed.Self}:
	case ofMirror:
	case role != "" && item.Rank(role) <= item.Rank(byDefault):
	case !quayclient.RoutableRepository(repo), creators && !fromDroppedRule:
		p.report(key, string(role))
	case fromDroppedRule && explained != "" && explained == ruling.role:
		// This is a lower role in the spec, which is no removal.
		p.change(action.Change{Verb: item.Update, Key: key, Detail: action.Transition(role, explained), Stage: action.StageRevoke}, action.SetGrant(repo, grantee, explained))
		p.retireAfter(key, role, ruling.dropped, goes)
	case fromDroppedRule:
		p.retireAfter(key, role, ruling.dropped, p.reduceGrant(repo, grantee, role, explained, removal.RuleDropped))
	default:
		p.reduceGrant(repo, grantee, role, explained, removal.Undeclared)
	}
}

// reduceGrant proposes to remove a grant, or to lower it to a role that is left.
func (p *planner) reduceGrant(repo string, grantee item.Grantee, role, left api.Role, on removal.Grounds) verdict {
	r := proposal{Change: action.Change{Key: item.Grant(repo, grantee), Detail: string(role)}, on: on, grantee: grantee.Key()}
	if left != "" {
		r.lowering = action.Transition(role, left)
		return p.remove(r, action.SetGrant(repo, grantee, left))
	}
	return p.remove(r, action.DeleteGrant(repo, grantee))
}
