package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// InvitationPending is the warning about a member who has yet to accept.
const InvitationPending = "invited, and has not accepted yet"

var teamRank = map[api.TeamRole]int{api.TeamMember: 0, api.TeamCreator: 1, api.TeamAdmin: 2}

// MemberKey identifies a member of a team.
func MemberKey(team, username string) Key { return Key{api.KindMember, team, username} }

func declaredMembers(contents *api.Contents, add func(Declared)) {
	for _, team := range contents.QuayTeams {
		for _, username := range team.Members {
			org, _, _ := strings.Cut(username, "+")
			add(Declared{Key: MemberKey(team.Name, username), Names: GranteeOf(org, username)})
		}
		if team.Sync != nil {
			add(Declared{Key: Scope(api.KindTeamSync, team.Name)})
		}
	}
}

func (p *planner) teams() {
	p.anchor = p.findAnchor()
	for _, team := range p.Desired.QuayTeams {
		have := p.team(team)
		p.members(team, have, p.teamSync(team, have))
	}
	for _, name := range sortedKeys(p.Observed.Teams) {
		key, have := TeamKey(name), p.Observed.Teams[name]
		if p.declared[key] || p.Desired.frozen(key) {
			continue
		}
		if name != api.OwnersTeam && name != api.MarkerTeam {
			r := removal{Change: Change{Key: key}, on: leftSpec | undeclared}
			r.obstacle = p.handOver(name, &r.Change)
			p.remove(r, call1((*quay).DeleteTeam, name))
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
		p.change(Change{Verb: Add, Key: key, Detail: string(role), Stage: StagePrincipals}, call3((*quay).PutTeam, team.Name, string(role), team.Description))
		return &Team{}
	}
	was := api.TeamRole(have.Role)
	role := cmp.Or(team.Role, was)
	update := Change{Verb: Update, Key: key, Stage: StagePrincipals}
	if teamRank[role] < teamRank[was] {
		update.Stage = StageRevoke
		if p.handOver(team.Name, &update) != nil {
			p.warn(key, lastAdminTeam)
			role = was
		}
	}
	var changed differences
	if role != was {
		changed = append(changed, transition(was, role))
	}
	if descriptionDiffers(team.Description, have.Description) {
		changed = append(changed, "description")
	}
	if len(changed) > 0 {
		update.Detail = changed.String()
		p.change(update, call3((*quay).PutTeam, team.Name, string(role), team.Description))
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
		case !p.declare(key), membership.Joined && !p.kept[grantee.key()]:
		case membership.Invitations > 0:
			p.warn(key, InvitationPending)
		case synced && !api.IsRobot(username):
			p.raise(key, problem.Stall(api.ReasonConflict, "the team takes its users from a directory group").Advise("add the user there, or turn the sync off in Quay"))
		case demotes(team, have) && team.Name == p.anchor.protected:
			p.warn(key, "not added, because the team has to stay an admin team")
		case p.present(grantee, key):
			needs := slices.Concat(ready, p.created(grantee.key()), unsyncOf(team.Name, have, username))
			p.change(Change{Verb: Add, Key: key, Stage: stage, Needs: needs}, p.withUsers(addMember(key), username))
		}
	}
	for _, username := range sortedKeys(have.Members) {
		if !p.declared[MemberKey(team.Name, username)] {
			p.undeclaredMember(team, have, username, synced)
		}
	}
}

func (p *planner) undeclaredMember(team api.Team, have *Team, username string, synced bool) {
	key := MemberKey(team.Name, username)
	r := removal{Change: Change{Key: key, Needs: unsyncOf(team.Name, have, username)}, on: leftSpec | undeclared, grantee: GranteeOf(p.Desired.Name, username).key()}
	if len(r.Needs) > 0 {
		r.Stage = StageDissolve
	}
	self, exact := username == p.Observed.Self, team.Members != nil
	if exact {
		r.on = unlisted
	}
	// Quay refuses to remove a user from a synced team, but allows it until the sync is set up.
	fromDirectory := synced && !api.IsRobot(username) && (have.IsSynced || !p.Inventory.Has(key))
	switch {
	case p.deleting[TeamKey(team.Name)] != nil:
	case self && (fromDirectory || !exact && (!p.Inventory.Has(key) || team.Name == p.anchor.protected)):
		return
	case fromDirectory:
		p.report(key, "the team is synced with a directory group")
		return
	case self:
		r.obstacle = p.handOver(team.Name, &r.Change)
	}
	p.remove(r, removeMember(key, have.Members[username]))
}

func addMember(member Key) Op {
	return func(ctx context.Context, run *Run) error {
		invited, err := run.Quay.AddTeamMember(ctx, run.Org, member.Of, member.Name)
		if invited {
			run.Update(func(o *Outcome) { o.Warnings = append(o.Warnings, Finding{member, InvitationPending}) })
		}
		return err
	}
}

// removeMember may take several requests, since Quay withdraws one invitation with each.
func removeMember(member Key, membership Membership) Op {
	requests := membership.Invitations
	if membership.Joined {
		requests++
	}
	return func(ctx context.Context, run *Run) (err error) {
		for i := 0; i < requests && err == nil; i++ {
			err = run.Quay.RemoveTeamMember(ctx, run.Org, member.Of, member.Name)
		}
		return err
	}
}

// teamSync plans a team's sync, and reports whether the directory will decide its users.
func (p *planner) teamSync(team api.Team, have *Team) bool {
	key := Scope(api.KindTeamSync, team.Name)
	unsync := call1((*quay).UnsyncTeam, team.Name)
	switch {
	case team.Sync == nil && !have.IsSynced:
		return false
	case !p.available(key, team.Sync != nil):
		return have.IsSynced
	case team.Sync == nil:
		return p.remove(removal{Change: Change{Key: key}, on: leftSpec}, unsync) != goes
	}
	want, directory := quayclient.TeamSync(*team.Sync), "LDAP"
	if want.GroupName != "" {
		directory = "OIDC"
	}
	change := Change{Verb: Add, Key: key, Detail: cmp.Or(want.GroupDN, want.GroupName)}
	change.Stage, change.Needs = p.opening(team, have)
	if have.IsSynced {
		change.Verb = Update
	}
	// Quay removes no user from a synced team, so a removal that has failed gets its next try first.
	for _, username := range sortedKeys(have.Members) {
		if !api.IsRobot(username) {
			change.Prefers = append(change.Prefers, MemberKey(team.Name, username))
		}
	}
	p.retain(key)
	switch {
	case p.Observed.Config.AuthenticationType != directory:
		p.raise(key, problem.Stall(api.ReasonUnsupported, "this kind of group needs AUTHENTICATION_TYPE %s, and this Quay has %s", directory, p.Observed.Config.AuthenticationType))
		return have.IsSynced
	case have.Sync != nil && *have.Sync == want:
		p.declare(key)
	case have.Sync != nil && *have.Sync == quayclient.TeamSync{}:
		p.raise(key, problem.Stall(api.ReasonForbidden, "Quay does not show which group it follows").Advise("that needs a superuser with the scope super:user"))
	case p.handOver(team.Name, &change) == nil:
		// Once the team is synced, Quay no longer lets the operator's user leave it.
		if change.Stage == StageHandover {
			change.Stage = StageRepositories
		}
		p.declare(key)
		op := call2((*quay).SyncTeam, team.Name, want)
		if have.IsSynced {
			op = replace(unsync, op, call2((*quay).SyncTeam, team.Name, ptr.Deref(have.Sync, quayclient.TeamSync{})))
		}
		p.change(change, op)
	default:
		p.warn(key, lastAdminTeam)
		return have.IsSynced
	}
	return true
}

// unsyncOf returns the sync that must have ended before a member of a team can be changed.
func unsyncOf(team string, have *Team, username string) []Key {
	if have.IsSynced && !api.IsRobot(username) {
		return []Key{Scope(api.KindTeamSync, team)}
	}
	return nil
}
