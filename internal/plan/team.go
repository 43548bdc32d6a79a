package plan

import (
	"cmp"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

type (
	// PutTeam creates or changes a team. A nil description is left as it is.
	PutTeam struct {
		op
		Name        string
		Role        api.TeamRole
		Description *string
	}
	// DeleteTeam deletes a team.
	DeleteTeam struct {
		op
		Name string
	}
	// AddMember adds a user or robot to a team.
	AddMember struct {
		op
		Team, Username string
	}
	// RemoveMember removes a member. Quay withdraws one invitation a request, so it may take several.
	RemoveMember struct {
		op
		Team, Username string
		Requests       int
	}
)

// InvitationPending is the warning about a member who has yet to accept.
const InvitationPending = "invited, and has not accepted yet"

var teamRank = map[api.TeamRole]int{api.TeamMember: 0, api.TeamCreator: 1, api.TeamAdmin: 2}

// MemberKey identifies a member of a team.
func MemberKey(team, username string) Key { return Key{api.KindMember, team, username} }

func (p *planner) teams(named map[Key]bool) {
	p.anchor = p.findAnchor(named)
	for _, team := range p.Desired.QuayTeams {
		have := p.team(team)
		p.members(team, have, p.teamSync(team, have))
	}
	for _, name := range sortedKeys(p.Observed.Teams) {
		key, have := TeamKey(name), p.Observed.Teams[name]
		if p.declared[key] || p.Desired.leftAlone(key) {
			continue
		}
		if name != api.OwnersTeam && name != api.MarkerTeam && p.doomed(key, named) {
			deletion := Change{Key: key, Op: DeleteTeam{Name: name}}
			if p.keepsOwnAccess(name, &deletion) {
				p.deleting[key] = p.remove(deletion)
			} else {
				p.retain(key)
			}
		}
		p.members(api.Team{Name: name}, have, p.teamSync(api.Team{Name: name}, have))
	}
}

// team plans the team's own settings, and returns the team as its members will find it.
func (p *planner) team(team api.Team) *Team {
	key, have := TeamKey(team.Name), p.Observed.Teams[team.Name]
	p.declare(key)
	if have == nil {
		p.adding[key] = true
		role := cmp.Or(team.Role, api.TeamMember)
		p.change(Change{Verb: Add, Key: key, Detail: string(role), Op: PutTeam{Name: team.Name, Role: role, Description: team.Description}, Stage: StagePrincipals})
		return &Team{}
	}
	was := api.TeamRole(have.Role)
	role, description := cmp.Or(team.Role, was), have.Description
	update := Change{Verb: Update, Key: key, Stage: StagePrincipals}
	if teamRank[role] < teamRank[was] {
		if update.Stage = StageRevoke; !p.keepsOwnAccess(team.Name, &update) {
			role = was
		}
	}
	var changed differences
	if role != was {
		changed = append(changed, transition(was, role))
	}
	if manage(&changed, "description", &description, team.Description); len(changed) > 0 {
		update.Detail, update.Op = changed.String(), PutTeam{Name: team.Name, Role: role, Description: team.Description}
		p.change(update)
	}
	return have
}

func demotes(team api.Team, have *Team) bool {
	return team.Role != "" && teamRank[team.Role] < teamRank[api.TeamRole(have.Role)]
}

// opening returns when people may join a team: not while it still has more rights than the spec gives it.
func (p *planner) opening(team api.Team, have *Team) (Stage, []Key) {
	if demotes(team, have) {
		return StageRepositories, []Key{TeamKey(team.Name)}
	}
	return StageMembers, p.created(TeamKey(team.Name))
}

func (p *planner) members(team api.Team, have *Team, synced bool) {
	stage, ready := p.opening(team, have)
	for _, username := range team.Members {
		key, membership := MemberKey(team.Name, username), have.Members[username]
		grantee := GranteeOf(p.Desired.Name, username)
		switch {
		case !p.declare(key), membership.Joined:
		case membership.Invitations > 0:
			p.warn(key, InvitationPending)
		case synced && !api.IsRobot(username):
			p.problem(key, api.ReasonConflict, "the team takes its users from a directory group; add the user there, or turn the sync off in Quay")
		case demotes(team, have) && team.Name == p.anchor.protected:
			p.warn(key, "not added, because the team has to stay an admin team")
		case p.present(grantee, key):
			p.change(Change{
				Verb: Add, Key: key, Op: AddMember{Team: team.Name, Username: username}, Stage: stage,
				Needs: slices.Concat(ready, p.created(grantee.key()), unsyncOf(team.Name, have, username)),
			})
		}
	}
	for _, username := range sortedKeys(have.Members) {
		if !p.declared[MemberKey(team.Name, username)] {
			p.undeclaredMember(team, have, username, synced)
		}
	}
}

func (p *planner) undeclaredMember(team api.Team, have *Team, username string, synced bool) {
	key, membership := MemberKey(team.Name, username), have.Members[username]
	requests := membership.Invitations
	if membership.Joined {
		requests++
	}
	removal := Change{Key: key, Op: RemoveMember{Team: team.Name, Username: username, Requests: requests}}
	if removal.Needs = unsyncOf(team.Name, have, username); len(removal.Needs) > 0 {
		removal.Stage = StageDissolve
	}
	robot := GranteeOf(p.Desired.Name, username).key()
	self, exact := username == p.Observed.Self, team.Members != nil
	// Quay refuses to remove a user from a synced team, but allows it until the sync is set up.
	fromDirectory := synced && !api.IsRobot(username) && (have.IsSynced || !p.Inventory.Has(key))
	switch {
	case p.deleting[TeamKey(team.Name)] != nil:
		p.leftover(removal)
	case self && (fromDirectory || !exact && (!p.Inventory.Has(key) || team.Name == p.anchor.protected)):
	case fromDirectory:
		p.report(key, "the team is synced with a directory group")
	case self && !p.keepsOwnAccess(team.Name, &removal):
		p.retain(key)
	case exact:
		p.remove(removal)
	default:
		p.stray(removal, robot)
	}
}
