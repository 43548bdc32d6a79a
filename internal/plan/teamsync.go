package plan

import (
	"cmp"
	"context"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func syncedTeams(contents *api.Contents) (names []string) {
	for _, team := range contents.QuayTeams {
		if team.Sync != nil {
			names = append(names, team.Name)
		}
	}
	return names
}

// teamSync plans a team's sync, and reports whether the directory will decide its users.
func (p *planner) teamSync(team api.Team, have *Team) bool {
	key := Scope(api.KindTeamSync, team.Name)
	unsync := func(ctx context.Context, run *Run) error { return run.Quay.UnsyncTeam(ctx, run.Org, team.Name) }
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
		p.change(change, replace(have.IsSynced, unsync, func(ctx context.Context, run *Run) error { return run.Quay.SyncTeam(ctx, run.Org, team.Name, want) }))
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
