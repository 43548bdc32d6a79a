package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// withoutDenied returns the organization as it will be once the connection has removed its denied users.
func (e *exporter) withoutDenied(whole *model.Observed) *model.Observed {
	if len(e.denied) == 0 {
		return whole
	}
	found := map[string]bool{}
	denies := func(kind api.GranteeType, name string) bool {
		if !e.denied.Bars(item.Grantee{Type: kind, Name: name}, whole.Self) {
			return false
		}
		found[name] = true
		return true
	}

	rest := *whole
	rest.Teams, rest.Repositories = map[string]*model.Team{}, map[string]*model.Repository{}
	for name, have := range whole.Teams {
		team := *have
		team.Members, team.InvitedAddresses = maps.Clone(have.Members), maps.Clone(have.InvitedAddresses)
		maps.DeleteFunc(team.Members, func(member string, _ model.Membership) bool { return denies(api.GranteeUser, member) })
		maps.DeleteFunc(team.InvitedAddresses, func(email string, _ int) bool { return denies(api.GranteeUser, email) })
		rest.Teams[name] = &team
	}
	for name, have := range whole.Repositories {
		repo := *have
		repo.Grants = maps.Clone(have.Grants)
		maps.DeleteFunc(repo.Grants, func(grantee item.Grantee, _ api.Role) bool { return denies(grantee.Type, grantee.Name) })
		rest.Repositories[name] = &repo
	}
	rest.DefaultPermissions = slices.DeleteFunc(slices.Clone(whole.DefaultPermissions), func(have quayclient.DefaultPermission) bool {
		return denies(api.GranteeType(have.Kind), have.Name) || denies(api.GranteeUser, have.Creator)
	})
	for _, name := range sortedKeys(found) {
		e.leaveOut(item.User(name), "the connection denies this user, who loses all access once the resource is applied")
	}
	return &rest
}

// leaveToBaseline takes out what the connection's baseline supplies, and what an organization may not declare beside it.
func (e *exporter) leaveToBaseline(contents *api.Contents) {
	baseline, before := e.baseline, countEntries(contents)
	contents.QuayTeams = slices.DeleteFunc(contents.QuayTeams, func(team api.Team) bool {
		return slices.ContainsFunc(baseline.QuayTeams, func(theirs api.Team) bool { return theirs.Name == team.Name })
	})
	contents.QuayDefaultPerms = slices.DeleteFunc(contents.QuayDefaultPerms, func(own api.DefaultPermission) bool {
		return slices.ContainsFunc(baseline.QuayDefaultPerms, func(theirs api.DefaultPermission) bool {
			// One for a certain creator may equal the general one, and is refused only if it is lower.
			lower := theirs.Creator == "" && theirs.Role != roleOf(own.Permission)
			return (theirs.Creator == own.Creator || lower) && covers(theirs.Permission, own.Permission)
		})
	})
	// A default permission explains a grant on any repository, since Quay has copied it there.
	rules := slices.Clone(baseline.QuayRepositoryPerms)
	for _, grant := range baseline.QuayDefaultPerms {
		rules = append(rules, api.RepositoryPermission{Permission: grant.Permission, Repositories: "*"})
	}
	for _, rule := range rules {
		matches := spelling.Globs(rule.Repositories)
		for i := range contents.QuayRepositories {
			if repo := &contents.QuayRepositories[i]; matches(repo.Name) {
				repo.Perms = slices.DeleteFunc(repo.Perms, func(own api.Permission) bool { return covers(rule.Permission, own) })
			}
		}
	}
	// A given list is exact, so one policy of the organization's own keeps them all in it.
	var supplied []item.Key
	for _, policy := range baseline.QuayPrune {
		supplied = append(supplied, item.PrunePolicy("", item.DeclaredPrunePolicy(policy)))
	}
	if !slices.ContainsFunc(e.observed.Prune, func(have quayclient.PrunePolicy) bool { return !slices.Contains(supplied, item.PrunePolicy("", have)) }) {
		contents.QuayPrune = nil
	}
	if left := before - countEntries(contents); left > 0 {
		e.note("left out what the connection's baseline supplies (teams, grants and policies: %d)", left)
	}
}

func countEntries(contents *api.Contents) int {
	count := len(contents.QuayTeams) + len(contents.QuayDefaultPerms) + len(contents.QuayPrune)
	for i := range contents.QuayRepositories {
		count += len(contents.QuayRepositories[i].Perms)
	}
	return count
}

func roleOf(exported api.Permission) api.Role { return cmp.Or(exported.Role, api.RoleRead) }

// covers reports whether one of the baseline's grants gives all that an exported one does.
func covers(theirs, exported api.Permission) bool {
	// Accounts and teams are in lower case, which a baseline's spelling of a person need not be.
	return theirs.Type == cmp.Or(exported.Type, api.GranteeUser) && strings.EqualFold(theirs.Name, exported.Name) && item.Covers(theirs.Role, roleOf(exported))
}

// planUnder plans a resource under a connection. What that does not allow is for noteNeeds to say.
func planUnder(connection *api.QuayConnection, resource *api.QuayOrganization, observed *model.Observed) *plan.Plan {
	union := tenancy.Merge(&snapshot.Snapshot{Time: time.Now(), Organization: resource, Connection: connection})
	return plan.Build(plan.Input{Desired: union.Desired, Observed: observed, Marker: ownership.Marker{Adopted: true}})
}

// leaveToDefaultQuota drops a quota that equals the connection's default, if the connection does not allow declaring one.
func (e *exporter) leaveToDefaultQuota(connection *api.QuayConnection, resource *api.QuayOrganization) {
	if resource.Spec.QuayQuota == nil || connection.Spec.DefaultQuota == nil || slices.Contains(connection.Spec.Allow, api.AllowQuota) {
		return
	}
	without := *resource
	without.Spec.QuayQuota = nil
	if !slices.ContainsFunc(planUnder(connection, &without, e.observed).Changes, func(change *action.Change) bool {
		return change.Key.Kind == api.KindQuota || change.Key.Kind == api.KindQuotaLimit
	}) {
		resource.Spec.QuayQuota = nil
		e.leaveOut(item.Key{Kind: api.KindQuota}, "it is the connection's defaultQuota")
	}
}

// confirmUnder checks that the baseline refuses no entry, and says what the connection itself will change.
func (e *exporter) confirmUnder(connection *api.QuayConnection, resource *api.QuayOrganization, whole *model.Observed) error {
	planned := planUnder(connection, resource, whole)
	if len(planned.Refusals) > 0 {
		return fmt.Errorf("not exported, because the connection would refuse %w", planned.Refusals[0])
	}
	changes := slices.DeleteFunc(slices.Concat(planned.Changes, planned.Waiting), func(change *action.Change) bool { return change.Key.Kind == api.KindMarker })
	if len(changes) > 0 {
		e.note("the organization differs from what its connection imposes, so applying it will %s; kubectl quay plan lists all changes (%d)", changes[0], len(changes))
	}
	return nil
}
