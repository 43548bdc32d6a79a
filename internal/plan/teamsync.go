package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// teamSync plans a team's sync, and reports whether the directory will decide its users.
func (p *planner) teamSync(team api.Team, have *model.Team) bool {
	key := item.Scope(api.KindTeamSync, team.Name)
	unsync := call1((*quay).UnsyncTeam, team.Name)
	switch {
	case team.Sync == nil && !have.IsSynced:
		return false
	case !p.available(key, team.Sync != nil):
		return have.IsSynced
	case team.Sync == nil:
		return p.remove(proposal{Change: Change{Key: key}, on: removal.LeftSpec}, unsync) != goes
	}
	want, directory := quayclient.TeamSync(*team.Sync), "LDAP"
	if want.GroupName != "" {
		directory = "OIDC"
	}
	change := Change{Verb: item.Add, Key: key, Detail: cmp.Or(want.GroupDN, want.GroupName)}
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
		if change.Stage == StageHandover {
			change.Stage = StageRepositories
		}
		p.declare(key)
		op := call2((*quay).SyncTeam, team.Name, want)
		if have.IsSynced {
			op = replace(unsync, op, call2((*quay).SyncTeam, team.Name, ptr.Deref(have.Sync, quayclient.TeamSync{})))
		}
		p.change(change, explainGroup(op, change.Verb, team.Name, want.GroupDN))
	default:
		p.warn(key, lastAdminTeam)
		return have.IsSynced
	}
	return true
}

// explainGroup says what to write when LDAP finds no group, since Quay gives one answer for every cause.
func explainGroup(sync Op, verb item.Verb, team, groupDN string) Op {
	return func(ctx context.Context, run *Run) error {
		err := sync(ctx, run)
		if !errors.Is(err, quayclient.ErrUnknownGroup) {
			return err
		}
		// The base DN only improves the advice, so failing to read it changes nothing else.
		members, _ := run.Quay.GetTeamMembers(ctx, run.Org, team)
		refusal := problem.Stall(api.ReasonPartiallyApplied, "Quay refused to %s it (%v)", verb, err).Advise(groupAdvice(groupDN, members.BaseDN))
		if _, futile := errors.AsType[Futile](err); futile {
			return Futile{refusal}
		}
		return refusal
	}
}

func groupAdvice(groupDN, baseDN string) problem.Advice {
	if baseDN == "" {
		return "Quay wants groupDN relative to the base DN, and a group that has members"
	}
	parts, base := strings.Split(groupDN, ","), strings.Split(baseDN, ",")
	relative := len(parts) - len(base)
	if relative > 0 && slices.EqualFunc(parts[relative:], base, func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }) {
		return problem.Advice(fmt.Sprintf("Quay wants groupDN relative to the base DN %q, so write %q", baseDN, strings.Join(parts[:relative], ",")))
	}
	return problem.Advice(fmt.Sprintf("Quay wants groupDN relative to the base DN %.255q, and a group that has members", baseDN))
}

// unsyncOf returns the sync that must have ended before a member of a team can be changed.
func unsyncOf(team string, have *model.Team, username string) []item.Key {
	if have.IsSynced && !api.IsRobot(username) {
		return []item.Key{item.Scope(api.KindTeamSync, team)}
	}
	return nil
}
