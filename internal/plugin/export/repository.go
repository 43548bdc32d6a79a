package export

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (e *exporter) repositories() []api.Repository {
	var repositories []api.Repository
	for _, name := range sortedKeys(e.observed.Repositories) {
		have := e.observed.Repositories[name]
		repo := api.Repository{Name: name, RepositorySettings: api.RepositorySettings{
			Visibility:    publicOrOmitted(have.Public),
			Description:   unlessZero(have.Description),
			RepoState:     unless(api.RepositoryState(have.State), api.StateNormal),
			Prune:         e.prune(name, have.Prune),
			Immutability:  e.immutability(name, have.Immutability),
			Notifications: e.notifications(name, have.Notifications),
			Mirror:        e.repositoryMirror(have),
		}}
		for _, grantee := range slices.SortedFunc(maps.Keys(have.Grants), compareGrantees) {
			// Quay gives this one to whoever creates a repository, and declaring it costs a request on each resync. Check sees no user's role.
			if role := have.Grants[grantee]; cmp.Or(role, api.RoleAdmin) != api.RoleAdmin || grantee != (item.Grantee{Type: api.GranteeUser, Name: e.observed.Self}) {
				repo.Perms = append(repo.Perms, permission(grantee, role))
			}
		}
		repositories = append(repositories, repo)
	}
	return repositories
}

func publicOrOmitted(public bool) api.Visibility {
	if public {
		return api.VisibilityPublic
	}
	return ""
}

// prune returns all the policies or none, since a given list is exact.
func (e *exporter) prune(repo string, have []quayclient.PrunePolicy) []api.PrunePolicy {
	var policies []api.PrunePolicy
	for _, policy := range slices.SortedFunc(slices.Values(have), func(a, b quayclient.PrunePolicy) int {
		return cmp.Or(cmp.Compare(a.TagPattern, b.TagPattern), cmp.Compare(a.Method, b.Method), cmp.Compare(a.Value, b.Value),
			cmp.Compare(strconv.FormatBool(a.TagPatternMatches), strconv.FormatBool(b.TagPatternMatches)))
	}) {
		if padded(policy.TagPattern) || strings.Contains(policy.Value, " ") {
			e.leaveOut(item.Scope(api.KindPrunePolicy, repo), "the operator would drop white space from one of them")
			return nil
		}
		declared := api.PrunePolicy{Method: api.PruneByDate, Value: api.PruneValueOf(policy.Value), TagPattern: unlessZero(policy.TagPattern)}
		if policy.Method == quayclient.PruneByTagCount {
			declared.Method = api.PruneByTags
		}
		if policy.TagPattern != "" {
			declared.TagPatternMatches = unlessTrue(policy.TagPatternMatches)
		}
		policies = append(policies, declared)
	}
	return policies
}

func (e *exporter) immutability(repo string, have []quayclient.ImmutabilityPolicy) []api.ImmutabilityPolicy {
	var policies []api.ImmutabilityPolicy
	byPattern := item.GroupBy(have, func(policy quayclient.ImmutabilityPolicy) string { return policy.TagPattern })
	for _, pattern := range sortedKeys(byPattern) {
		switch key := (item.Key{Kind: api.KindImmutabilityPolicy, Of: repo, Name: pattern}); {
		case padded(pattern):
			e.leaveOut(key, whyPadded)
		case len(byPattern[pattern]) > 1:
			e.leaveOut(key, "several have this pattern")
		default:
			policies = append(policies, api.ImmutabilityPolicy{TagPattern: pattern, TagPatternMatches: unlessTrue(byPattern[pattern][0].TagPatternMatches)})
		}
	}
	return policies
}

const whyInexpressible = "it has settings that a resource cannot express"

func (e *exporter) notifications(parent string, all []quayclient.Notification) []api.Notification {
	var notifications []api.Notification
	byTitle := item.GroupBy(all, func(notification quayclient.Notification) string { return notification.Title })
	for _, title := range sortedKeys(byTitle) {
		key, have := item.Notification(parent, title), byTitle[title][0]
		declared := notification(have)
		same := item.DeclaredNotification(declared, "")
		same.ID, same.Failures = have.ID, have.Failures
		switch {
		case len(byTitle[title]) > 1:
			e.leaveOut(key, "several have this title, and the operator would keep only one")
		case e.denied.Bars(item.Grantee{Type: api.GranteeType(have.Config.Target.Kind), Name: have.Config.Target.Name}, e.observed.Self):
			e.leaveOut(key, "the connection denies the user that it notifies")
		case have.Config.URL != "":
			e.leaveOut(key, "its URL is a secret; declare it with urlSecretRef")
		case have != same:
			e.leaveOut(key, whyInexpressible)
		case have.Failures >= item.FailuresToSwitchOff:
			e.leaveOut(key, "Quay has switched it off, and the operator would switch it on")
		default:
			notifications = append(notifications, declared)
		}
	}
	return notifications
}

func notification(have quayclient.Notification) api.Notification {
	declared := api.Notification{
		Title: have.Title, Event: have.Event, Method: api.NotificationMethod(have.Method), Email: have.Config.Email,
		Target: unlessZero(api.NotificationTarget(have.Config.Target)), Days: api.Days(have.EventConfig.Days), RefRegex: have.EventConfig.RefRegex,
	}
	if level, err := strconv.ParseInt(have.EventConfig.Level, 10, 32); err == nil {
		declared.Level = new(api.Severity(level))
	}
	return declared
}
