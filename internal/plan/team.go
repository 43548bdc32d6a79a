package plan

import (
	"cmp"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

var teamRank = map[api.TeamRole]int{api.TeamMember: 0, api.TeamCreator: 1, api.TeamAdmin: 2}

func (p *planner) teams() {
	p.anchor = p.findAnchor()
	for _, team := range p.Desired.QuayTeams {
		if p.Desired.InBaseline(item.Team(team.Name)) {
			p.baselineTeam(team)
		} else {
			p.declaredTeam(team)
		}
	}
	for _, name := range sortedKeys(p.Observed.Teams) {
		key, have := item.Team(name), p.Observed.Teams[name]
		if p.declared[key] || p.Desired.IsFrozen(key) {
			continue
		}
		if name != api.OwnersTeam && name != api.MarkerTeam {
			r := proposal{Change: action.Change{Key: key}, on: removal.LeftSpec | removal.Undeclared}
			if p.handBack(key) {
				r.on = removal.Undeclared
			}
			r.obstacle = p.handOver(name, &r.Change)
			if p.Intent.Items[key].Source == "" {
				p.remove(r, action.Call1((*quay).DeleteTeam, name))
			}
			if r.on == removal.Undeclared && r.obstacle == nil && p.deleting[key] == nil {
				p.demoteHandedBack(r.Change, api.TeamRole(have.Role))
			}
		}
		p.members(api.Team{Name: name}, have, p.teamSync(api.Team{Name: name}, have))
	}
}

// demoteHandedBack takes from a team that outlasts the baseline the role that it had from there.
func (p *planner) demoteHandedBack(change action.Change, role api.TeamRole) {
	if name := change.Key.Name; role != api.TeamMember && p.Inventory.Has(item.Scope(item.KindRole, name)) {
		change.Verb, change.Detail, change.Stage = item.Update, action.Transition(role, api.TeamMember), cmp.Or(change.Stage, action.StageRevoke)
		p.change(change, action.Call3((*quay).PutTeam, name, string(api.TeamMember), nil))
	}
}

func (p *planner) declaredTeam(team api.Team) {
	have := p.team(team)
	p.members(team, have, p.teamSync(team, have))
	if roster := p.Desired.Rosters[team.Name]; roster != nil {
		list := item.Scope(api.KindMember, team.Name)
		for _, warning := range roster.Warnings {
			p.warn(list, warning)
		}
		for _, cause := range roster.Problems {
			p.raise(list, cause)
		}
	}
}

// team plans the team's own settings, and returns the team as its members will find it.
func (p *planner) team(team api.Team) *model.Team {
	key, have := item.Team(team.Name), p.Observed.Teams[team.Name]
	p.declare(key)
	if have == nil {
		p.adding[key] = true
		role := cmp.Or(team.Role, api.TeamMember)
		p.change(action.Change{Verb: item.Add, Key: key, Detail: string(role), Stage: action.StagePrincipals}, action.Call3((*quay).PutTeam, team.Name, string(role), team.Description))
		return &model.Team{}
	}
	was := api.TeamRole(have.Role)
	role := cmp.Or(team.Role, was)
	update := action.Change{Verb: item.Update, Key: key, Stage: action.StagePrincipals}
	if teamRank[role] < teamRank[was] {
		update.Stage = action.StageRevoke
		if p.handOver(team.Name, &update) != nil {
			p.warn(key, lastAdminTeam)
			role = was
		}
	} else {
		update.Needs = p.outsiders[item.Grantee{Type: api.GranteeTeam, Name: team.Name}]
	}
	var changed differences
	if role != was {
		changed = append(changed, action.Transition(was, role))
	}
	if model.DescriptionDiffers(team.Description, have.Description) {
		changed = append(changed, "description")
	}
	if len(changed) > 0 {
		update.Detail = changed.String()
		p.change(update, action.Call3((*quay).PutTeam, team.Name, string(role), team.Description))
	}
	return have
}

func demotes(team api.Team, have *model.Team) bool {
	return team.Role != "" && teamRank[team.Role] < teamRank[api.TeamRole(have.Role)]
}

// opening returns when people may join a team: not while it still has more rights than the spec gives it.
func (p *planner) opening(team api.Team, have *model.Team) (action.Stage, []item.Key) {
	if demotes(team, have) {
		return action.StageRepositories, []item.Key{item.Team(team.Name)}
	}
	return action.StageMembers, p.created(item.Team(team.Name))
}

func (p *planner) members(team api.Team, have *model.Team, synced bool) {
	stage, ready := p.opening(team, have)
	for _, username := range team.Members {
		key, membership := item.Member(team.Name, username), have.Members[username]
		grantee := item.GranteeOf(p.Desired.Name, username)
		if p.denies(grantee) || !p.declare(key) {
			continue
		}
		if membership.Joined || membership.Invitations == 0 {
			p.Intent.Edit(key, func(r *inventory.Record) { r.Unmailed = false }) // It was about an invitation that is gone.
		}
		switch {
		case membership.Joined && !p.kept[grantee.Key()]:
		case membership.Invitations > 0:
			p.pendingInvitation(key)
		case synced && !api.IsRobot(username):
			p.raise(key, problem.Stall(api.ReasonConflict, "the team takes its users from a directory group").Advise("add the user there, or turn the sync off in Quay"))
		case demotes(team, have) && team.Name == p.anchor.protected:
			p.warn(key, "not added, because the team has to stay an admin team")
		case p.present(grantee, key):
			needs := slices.Concat(ready, p.created(grantee.Key()), unsyncOf(team.Name, have, username))
			p.change(action.Change{Verb: item.Add, Key: key, Stage: stage, Needs: needs, Routine: !p.Inventory.Has(key)}, action.AddMember(key, p.Observed))
		}
	}
	for _, username := range sortedKeys(have.Members) {
		if !p.declared[item.Member(team.Name, username)] && !p.denies(item.GranteeOf(p.Desired.Name, username)) {
			p.undeclaredMember(team, have, username, synced)
		}
	}
	p.invitedAddresses(team, have)
}

func (p *planner) undeclaredMember(team api.Team, have *model.Team, username string, synced bool) {
	key := item.Member(team.Name, username)
	r := proposal{Change: action.Change{Key: key, Needs: unsyncOf(team.Name, have, username)}, on: removal.LeftSpec | removal.Undeclared, grantee: item.GranteeOf(p.Desired.Name, username).Key()}
	if p.Desired.MayMean(api.KindMember, team.Name, item.GranteeOf(p.Desired.Name, username)) || p.Desired.MayBeListed(key) {
		p.spare(key)
		return
	}
	invited := have.Members[username].Invitations > 0
	if !have.Members[username].Joined {
		r.Detail = "invited"
	}
	if len(r.Needs) > 0 {
		r.Stage = action.StageDissolve
	}
	self, exact := username == p.Observed.Self, team.Members != nil
	if exact {
		r.on = removal.Unlisted
	}
	// Users go with the sync that brought them. Once that has ended, only the inventory shows it.
	if have.IsSynced && !synced && !self && !api.IsRobot(username) && p.deleting[item.Team(team.Name)] == nil {
		r.on = removal.Unlisted
		p.Intent.Items[key] = p.Inventory.Items[key]
	}
	// Quay refuses to remove a user from a synced team, but allows it until the sync is set up.
	fromDirectory := synced && !api.IsRobot(username) && (have.IsSynced || !p.Inventory.Has(key) && !invited)
	switch {
	case p.deleting[item.Team(team.Name)] != nil:
	case self && (fromDirectory || !exact && (!p.Inventory.Has(key) || team.Name == p.anchor.protected)):
		return
	case fromDirectory && !have.Members[username].Joined:
		p.report(key, "invited, and Quay withdraws no such invitation from a synced team")
		return
	case fromDirectory && p.declared[item.Scope(api.KindTeamSync, team.Name)]:
		return
	case fromDirectory:
		p.report(key, "the team is synced with a directory group")
		return
	case self:
		r.obstacle = p.handOver(team.Name, &r.Change)
	}
	p.remove(r, action.RemoveMember(key, have.Members[username]))
}
