package model

import (
	"maps"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Expire takes out the entries whose time has come, and what refers to them. It is called once, when the contents are complete.
// refused holds the entries that were last applied for resources that are refused now. Their dates count all the same.
func (d *Desired) Expire(now time.Time, refused map[item.Key]api.Expiry) {
	d.Expired, d.Ends, d.Baseline.QuayTeams = map[item.Key]api.Timestamp{}, map[item.Key]time.Time{}, slices.Clone(d.Baseline.QuayTeams)
	e := expiry{d, now, map[item.Key]bool{}, map[item.Key]bool{}}
	for key, entry := range refused {
		e.recorded(key, entry)
	}
	for _, contents := range []*api.Contents{&d.Contents, &d.Baseline} {
		e.principals(contents)
		e.grants(contents)
	}
	// Several entries may stand for one rule, which lasts as long as any of them.
	maps.DeleteFunc(d.Expired, func(key item.Key, _ api.Timestamp) bool { return e.lasting[key] })
	maps.DeleteFunc(d.Ends, func(key item.Key, _ time.Time) bool { return e.endless[key] })
	if len(d.Expired) > 0 {
		e.referrers()
	}
}

// NextExpiry returns the first end after a time, or the zero time.
func (d *Desired) NextExpiry(now time.Time) (next time.Time) {
	for _, end := range d.Ends {
		if end.After(now) && (next.IsZero() || end.Before(next)) {
			next = end
		}
	}
	return next
}

// expiry changes only the lists of robots, teams and repositories in place. The rest is shared with the declarations.
type expiry struct {
	*Desired
	now time.Time
	// lasting holds the items with an entry that has not expired, and endless those with one that never will.
	lasting, endless map[item.Key]bool
}

// ends reports whether an entry has expired, and notes that or when it will.
func (e expiry) ends(key item.Key, entry api.Expiry) bool {
	if end := entry.End(); end.IsZero() {
		e.endless[key] = true
	} else if end.After(e.Ends[key]) {
		e.Ends[key] = end
	}
	if entry.Expired(e.now) {
		e.Expired[key] = entry.ExpiresAt
		return true
	}
	e.lasting[key] = true
	return false
}

// recorded is ends for an item of the inventory. A rule there stands for an entry of access.
func (e expiry) recorded(key item.Key, entry api.Expiry) {
	if key.Kind != api.KindRepositoryRule {
		e.ends(key, entry)
		return
	}
	rule := item.RuleIn(key)
	e.access(item.GranteeIn(rule.Permission), []api.Access{{Role: rule.Role, Repositories: rule.Repositories, Expiry: entry}})
}

// endsWith is ends for an item that refers to a team or robot.
func (e expiry) endsWith(key item.Key, named item.Grantee) bool {
	_, gone := e.Expired[named.Key()]
	if gone {
		e.Expired[key] = ""
	}
	return gone
}

func (e expiry) principals(contents *api.Contents) {
	contents.QuayRobots = without(contents.QuayRobots, func(robot api.Robot) bool { return e.ends(item.Robot(robot.Name), robot.Expiry) })
	contents.QuayTeams = without(contents.QuayTeams, func(team api.Team) bool { return e.ends(item.Team(team.Name), team.Expiry) })
	for i := range contents.QuayRobots {
		robot := &contents.QuayRobots[i]
		robot.Access = e.access(item.Grantee{Type: api.GranteeRobot, Name: robot.Name}, robot.Access)
	}
	for i := range contents.QuayTeams {
		team := &contents.QuayTeams[i]
		team.Access = e.access(item.Grantee{Type: api.GranteeTeam, Name: team.Name}, team.Access)
	}
}

func (e expiry) access(grantee item.Grantee, entries []api.Access) []api.Access {
	return without(entries, func(access api.Access) bool {
		if byDefault := item.DefaultPermission(grantee, ""); CoversAll(access.Repositories) && e.ends(byDefault, access.Expiry) {
			e.Expired[byDefault] = ""
		}
		return e.ends(item.Rule(grantee, access.Role, access.Repositories), access.Expiry)
	})
}

func (e expiry) grants(contents *api.Contents) {
	ends := func(key item.Key, grant api.Permission) bool {
		return e.endsWith(key, item.GranteeIn(grant)) || e.ends(key, grant.Expiry)
	}
	contents.QuayDefaultPerms = without(contents.QuayDefaultPerms, func(grant api.DefaultPermission) bool {
		return ends(item.DefaultPermission(item.GranteeIn(grant.Permission), grant.Creator), grant.Permission)
	})
	contents.QuayRepositoryPerms = without(contents.QuayRepositoryPerms, func(rule api.RepositoryPermission) bool {
		return ends(item.Rule(item.GranteeIn(rule.Permission), rule.Role, rule.Repositories), rule.Permission)
	})
	for i := range contents.QuayRepositories {
		repo := &contents.QuayRepositories[i]
		repo.Perms = without(repo.Perms, func(grant api.Permission) bool { return ends(item.Grant(repo.Name, item.GranteeIn(grant)), grant) })
	}
}

// referrers takes out the members, notifications and mirrors that name an expired team or robot.
func (e expiry) referrers() {
	notifies := func(repo string, n api.Notification) bool {
		return n.Target != nil && e.endsWith(item.Notification(repo, n.Title), item.Grantee{Type: api.GranteeType(n.Target.Kind), Name: n.Target.Name})
	}
	pushes := func(repo, robot string) bool {
		return e.endsWith(item.Scope(api.KindMirror, repo), item.Grantee{Type: api.GranteeRobot, Name: robot})
	}
	for i := range e.QuayTeams {
		team := &e.QuayTeams[i]
		team.Members = without(team.Members, func(member string) bool {
			return e.endsWith(item.Member(team.Name, member), item.GranteeOf(e.Name, member))
		})
	}
	e.QuayQuotaNotifications = without(e.QuayQuotaNotifications, func(n api.QuotaNotification) bool { return notifies("", n.Notification()) })
	if e.QuayMirror != nil && pushes("", e.QuayMirror.Robot) {
		e.QuayMirror = nil
	}
	for i := range e.QuayRepositories {
		repo := &e.QuayRepositories[i]
		repo.Notifications = without(repo.Notifications, func(n api.Notification) bool { return notifies(repo.Name, n) })
		if repo.Mirror != nil && pushes(repo.Name, repo.Mirror.Robot) {
			repo.Mirror, repo.RepoState = nil, ""
		}
	}
}

// without copies a list if it changes it. One that was given does not become nil, since only a given one is exact.
func without[T any](list []T, gone func(T) bool) []T {
	if !slices.ContainsFunc(list, gone) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), gone)
}
