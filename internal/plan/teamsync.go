package plan

import (
	"cmp"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// teamSync plans a team's sync, and reports whether the directory will decide its users.
func (p *planner) teamSync(team api.Team, have *model.Team) bool {
	key := item.Scope(api.KindTeamSync, team.Name)
	unsync := action.Call1((*quay).UnsyncTeam, team.Name)
	switch {
	case team.Sync == nil && !have.IsSynced:
		return false
	case !p.available(key, team.Sync != nil):
		return have.IsSynced
	case team.Sync == nil:
		return p.remove(proposal{Change: action.Change{Key: key}, on: removal.LeftSpec}, unsync) != goes
	}
	want, directory := quayclient.TeamSync(*team.Sync), "LDAP"
	if want.GroupName != "" {
		directory = "OIDC"
	}
	change := action.Change{Verb: item.Add, Key: key, Detail: cmp.Or(want.GroupDN, want.GroupName)}
	change.Stage, change.Needs = p.opening(team, have)
	if have.IsSynced {
		change.Verb = item.Update
	}
	// Quay removes no user from a synced team, so a removal that has failed gets its next try first.
	for _, username := range sortedKeys(have.Members) {
		if !api.IsRobot(username) {
			change.Prefers = append(change.Prefers, item.Member(team.Name, username))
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
		p.raise(key, problem.Stall(api.ReasonForbidden, "Quay does not show which directory group this team is synced with").Advise("that needs a superuser with the scope super:user"))
	case p.handOver(team.Name, &change) == nil:
		// Once the team is synced, Quay no longer lets the operator's user leave it.
		if change.Stage == action.StageHandover {
			change.Stage = action.StageRepositories
		}
		p.declare(key)
		op := action.Call2((*quay).SyncTeam, team.Name, want)
		if have.IsSynced {
			op = action.Replace(unsync, op, action.Call2((*quay).SyncTeam, team.Name, ptr.Deref(have.Sync, quayclient.TeamSync{})))
		}
		p.change(change, action.ExplainGroup(op, change.Verb, team.Name, want.GroupDN))
	default:
		p.warn(key, lastAdminTeam)
		return have.IsSynced
	}
	return true
}

// unsyncOf returns the sync that must have ended before a member of a team can be changed.
func unsyncOf(team string, have *model.Team, username string) []item.Key {
	if have.IsSynced && !api.IsRobot(username) {
		return []item.Key{item.Scope(api.KindTeamSync, team)}
	}
	return nil
}
