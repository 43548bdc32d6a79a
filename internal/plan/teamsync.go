package plan

import (
	"cmp"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	// SyncTeam has a team follow a directory group. Replace first ends the sync that it has.
	SyncTeam struct {
		op
		Team    string
		Group   quayclient.TeamSync
		Replace bool
	}
	// UnsyncTeam ends a team's sync.
	UnsyncTeam struct {
		op
		Team string
	}
)

// teamSync plans a team's sync, and reports whether the directory will decide its users.
func (p *planner) teamSync(team api.Team, have *Team) bool {
	key := Scope(api.KindTeamSync, team.Name)
	switch {
	case team.Sync == nil && !have.IsSynced:
		return false
	case !p.available(key, team.Sync != nil):
		return have.IsSynced
	case team.Sync == nil:
		return !p.leftover(Change{Key: key, Op: UnsyncTeam{Team: team.Name}})
	}
	want, directory := quayclient.TeamSync(*team.Sync), "LDAP"
	if want.GroupName != "" {
		directory = "OIDC"
	}
	change := Change{
		Verb: Add, Key: key, Detail: cmp.Or(want.GroupDN, want.GroupName), Op: SyncTeam{Team: team.Name, Group: want, Replace: have.IsSynced},
	}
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
		p.problem(key, api.ReasonUnsupported, "this kind of group needs AUTHENTICATION_TYPE %s, and this Quay has %s", directory, p.Observed.Config.AuthenticationType)
		return have.IsSynced
	case have.Sync != nil && *have.Sync == want:
		p.declare(key)
	case have.Sync != nil && *have.Sync == quayclient.TeamSync{}:
		p.problem(key, api.ReasonForbidden, "Quay does not show which group it follows; that needs a superuser with the scope super:user")
	case p.keepsOwnAccess(team.Name, &change):
		// Once the team is synced, Quay no longer lets the operator's user leave it.
		if change.Stage == StageHandover {
			change.Stage = StageRepositories
		}
		p.declare(key)
		p.change(change)
	default:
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
