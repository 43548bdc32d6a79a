package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// demand says how much of an organization to read.
type demand struct {
	everything bool
	// accessOnly narrows everything to teams, robots, repositories and grants.
	accessOnly bool
	// kinds widens that again.
	kinds []api.ItemKind
	// proceed, if set, may end the observation before the reads for each repository.
	proceed func(*model.Observed) *problem.Problem

	// union may be nil when everything is read.
	union   *tenancy.Union
	owner   string
	scopes  map[item.Key]bool
	settled Settled
}

func (n demand) has(scope item.Key) bool {
	return n.everything && !n.accessOnly || n.scopes[scope] || slices.Contains(n.kinds, scope.Kind)
}

// contents reads by team and by robot, not by repository, since each request costs Quay a password hash.
func (o *observer) contents(ctx context.Context, n demand) error {
	lists := &batch{observer: o}
	if !n.everything {
		lists.users(n)
	}
	if !o.seen.Exists {
		return lists.run(ctx)
	}
	lists.defaultPermissions()
	if err := lists.runWithCore(ctx, n.union); err != nil {
		return err
	}
	details := &batch{observer: o}
	if !n.everything {
		o.skips = n.settled.skips(n.union, o.seen)
		maps.Copy(n.scopes, needs.ScopesAfterCore(n.union.Desired, o.seen, n.union.Managed))
		n.findFederations()
		details.timeMachines(needs.MustBeEmpty(n.union.Desired, o.seen, n.union.Managed))
	}
	details.teams(n)
	details.robots(n)
	if n.proceed != nil {
		if err := details.run(ctx); err != nil {
			return err
		} else if refusal := n.proceed(o.seen); refusal != nil {
			return refusal
		}
		details.reads = nil
	}
	details.twinGrants() // After proceed, which would count them beside their robot's.
	details.repositories(n)
	details.scopes(n)
	if err := details.run(ctx); err != nil || n.everything {
		return err
	}
	if err := o.inPlaceOfGrants(ctx, n.union.Desired); err != nil {
		return err
	}
	o.seen.Assume(n.union.Managed)
	return nil
}

// inPlaceOfGrants asks the repositories for the declared roles of a team or robot whose own list is unknown, since the spec may have lowered them.
func (o *observer) inPlaceOfGrants(ctx context.Context, desired *model.Desired) error {
	b := &batch{observer: o}
	for i := range desired.QuayRepositories {
		want, unread := &desired.QuayRepositories[i], map[api.GranteeType]bool{}
		for _, grant := range want.Perms {
			if o.seen.Unknown[model.GrantsOf(item.GranteeIn(grant))] != nil && o.seen.Repositories[want.Name] != nil {
				unread[grant.Type] = true
			}
		}
		if unread[api.GranteeTeam] {
			b.teamRoles(want.Name)
		}
		if unread[api.GranteeRobot] {
			b.userRoles(want.Name)
		}
	}
	return b.run(ctx)
}

func (b *batch) defaultPermissions() {
	read(b, item.Scope(api.KindDefaultPermission, ""), b.client.ListDefaultPermissions, func(all []quayclient.DefaultPermission) { b.seen.DefaultPermissions = all })
}

// runWithCore runs the batch together with the lists of repositories, robots and people. union may be nil if no failure is tolerated.
func (b *batch) runWithCore(ctx context.Context, union *tenancy.Union) error {
	var people []quayclient.Member
	addPeople := func(more []quayclient.Member) { people = append(people, more...) }
	read(b, model.PeopleList, b.client.ListMembers, addPeople)
	read(b, model.PeopleList, b.client.ListCollaborators, addPeople)
	read(b, model.RepositoryList, func(ctx context.Context, _ string) ([]quayclient.Repository, error) {
		return b.listRepositories(ctx)
	}, func(listed []quayclient.Repository) {
		for _, repo := range listed {
			b.seen.Repositories[repo.Name] = &model.Repository{Repository: repo, Grants: map[item.Grantee]api.Role{}}
		}
	})
	if err := b.run(ctx); err != nil {
		return err
	}
	// The two lists arrive in either order.
	slices.SortStableFunc(people, func(a, b quayclient.Member) int { return cmp.Compare(a.Name, b.Name) })
	b.seen.Listed.People = people
	for _, person := range people {
		if err := cmp.Or(b.join(ctx, person.Name, person.Teams), chargeKeys(ctx, person.Name, int64(len(person.Repositories)))); err != nil {
			return err
		}
		for _, repo := range person.Repositories {
			b.grant(repo, item.Grantee{Type: api.GranteeUser, Name: person.Name}, "")
		}
	}
	if err := b.checkSelfIsAdmin(); err != nil {
		return err
	}
	// Dead credentials get an empty list of repositories, but fail on this one, which therefore comes second.
	if err := b.attempt(ctx, listRead{model.RobotList, b.listRobots}); err != nil {
		return err
	}
	if fault := b.seen.Unknown[model.RobotList]; fault != nil && len(b.seen.Repositories) == 0 {
		b.seen.Unknown[model.RepositoryList] = cmp.Or(b.seen.Unknown[model.RepositoryList], fault)
	}
	if union == nil {
		return b.pairTwins(ctx, nil)
	} else if err := b.inPlaceOfLists(ctx, union); err != nil {
		return err
	}
	return b.pairTwins(ctx, union.Managed.Tokens)
}

func (o *observer) listRobots(ctx context.Context) error {
	robots, foreign, err := o.client.ListRobots(ctx, o.org)
	for _, robot := range robots {
		err = cmp.Or(err, o.join(ctx, api.RobotUsername(o.org, robot.Name), robot.Teams))
	}
	if err != nil {
		return err
	}
	for _, robot := range robots {
		o.seen.Robots[robot.Name] = &model.Robot{Robot: robot}
	}
	o.seen.ForeignRobots = foreign
	return nil
}

// inPlaceOfLists reads one by one what the resources name, where a list is unknown, as far as revoking access takes that.
func (o *observer) inPlaceOfLists(ctx context.Context, union *tenancy.Union) error {
	if !o.seen.Faulted(api.KindRobot, api.KindRepository) {
		return nil
	}
	o.seen.Assume(union.Managed)
	named, b := item.Roots(&union.Desired.Contents), &batch{observer: o}
	for key := range union.Managed.Items {
		named[key.Root()] = true
	}
	for _, kept := range union.Managed.KeptRobots() {
		named[item.Robot(kept.Name)] = true
	}
	for _, token := range union.Managed.Tokens {
		if token.Twin != "" {
			named[item.Robot(token.Twin)] = true
		}
	}
	for key := range named {
		if key.Kind == api.KindRobot && o.seen.IsUnknown(key) {
			readIfThere(b, key, o.client.GetRobot, key.Name, func(robot quayclient.Robot) { o.seen.Robots[key.Name] = &model.Robot{Robot: robot} })
		}
	}
	for i := range union.Desired.QuayRepositories {
		want := &union.Desired.QuayRepositories[i]
		if have, key := o.seen.Repositories[want.Name], item.Repository(want.Name); have != nil && want.Visibility == api.VisibilityPrivate && o.seen.IsUnknown(key) {
			readIfThere(b, key, o.client.GetRepository, want.Name, func(repo quayclient.Repository) { have.Public = repo.Public })
		}
	}
	return b.run(ctx)
}

// checkSelfIsAdmin refuses a superuser, who with FEATURE_SUPERUSERS_FULL_ACCESS passes for an admin, but gets only part of some lists.
func (o *observer) checkSelfIsAdmin() error {
	if len(o.seen.OwnAdminTeams()) == 0 && !o.seen.IsUnknown(model.PeopleList) {
		return problem.Stall(api.ReasonForbidden, "user %q is in no admin team of organization %q, and Quay shows even a superuser only part of it", o.seen.Self, o.org).
			Advise("add the user to an admin team")
	}
	return nil
}

// listRepositories believes an empty list only if it sees it twice, since that is also what Quay
// answers when it fails to recognize the credentials.
func (o *observer) listRepositories(ctx context.Context) ([]quayclient.Repository, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, ListingTime, errListingTime)
	defer cancel()
	options := quayclient.ListOptions{LastModified: true}
	listed, err := o.client.ListRepositories(ctx, o.org, options)
	if err != nil || len(listed) > 0 {
		return listed, err
	}
	return o.client.ListRepositories(ctx, o.org, options)
}

func (o *observer) join(ctx context.Context, username string, teams []string) error {
	for _, name := range teams {
		if team := o.seen.Teams[name]; team != nil {
			team.Members[username] = model.Membership{Joined: true}
		}
	}
	return chargeKeys(ctx, username, int64(len(teams)))
}

// grant ignores the grants that linger on deleted repositories.
func (o *observer) grant(repository string, grantee item.Grantee, role string) {
	o.seen.AssumeRepository(repository)
	if repo := o.seen.Repositories[repository]; repo != nil {
		repo.Grants[grantee] = api.Role(role)
	}
}

func (o *observer) grantAll(grantee item.Grantee) func([]quayclient.RepositoryRole) {
	return func(grants []quayclient.RepositoryRole) {
		for _, grant := range grants {
			o.grant(grant.Repository, grantee, grant.Role)
		}
	}
}

func (b *batch) teams(n demand) {
	// A member that the spec has, or had, and that the lists lack may have been invited.
	unsure := map[string]bool{}
	expect := func(team, username string) {
		if have := b.seen.Teams[team]; have != nil && !api.IsRobot(username) && !have.Members[username].Joined {
			unsure[team] = true
		}
	}
	if !n.everything {
		for key := range n.union.Managed.Items {
			if key.Kind == api.KindMember {
				expect(key.Of, key.Name)
			}
		}
		for _, team := range n.union.Desired.QuayTeams {
			for _, username := range team.Members {
				expect(team.Name, username)
			}
		}
	}
	for name, team := range b.seen.Teams {
		grantee := item.Grantee{Type: api.GranteeTeam, Name: name}
		// The count may be older than a push, and a rule must not lower what that copied from a default permission.
		if team.RepoCount > 0 || !n.everything && len(b.seen.Repositories) > 0 && model.GrantsByRule(n.union.Desired, grantee) {
			readItem(b, model.GrantsOf(grantee), b.client.ListTeamPermissions, name, b.grantAll(grantee))
		}
		// Nothing but this list shows invitations.
		unsure[name] = unsure[name] || b.seen.Invites() && name != api.MarkerTeam
		if n.everything || unsure[name] || team.MemberCount != len(team.Members) || team.IsSynced && n.has(item.Scope(api.KindTeamSync, name)) {
			b.membersOf(team)
		}
	}
}

func (b *batch) membersOf(team *model.Team) {
	readItem(b, item.Scope(api.KindMember, team.Name), b.client.GetTeamMembers, team.Name, func(all quayclient.TeamMembers) { KeepMembers(team, all) })
}

// KeepMembers stores what Quay lists for a team.
func KeepMembers(team *model.Team, all quayclient.TeamMembers) {
	team.Members, team.Sync = map[string]model.Membership{}, all.Sync
	team.InvitedAddresses = map[string]int{}
	for _, email := range all.InvitedAddresses {
		team.InvitedAddresses[email]++
	}
	for _, member := range all.Members {
		membership := team.Members[member.Name]
		if member.Invited {
			membership.Invitations++
		} else {
			membership.Joined = true
		}
		team.Members[member.Name] = membership
	}
}

func (b *batch) robots(n demand) {
	for name, robot := range b.seen.Robots {
		// Only the list of robots says which have grants.
		if grantee := (item.Grantee{Type: api.GranteeRobot, Name: name}); len(robot.Repositories) > 0 || b.seen.IsUnknown(model.RobotList) {
			readItem(b, model.GrantsOf(grantee), b.client.ListRobotPermissions, name, b.grantAll(grantee))
		}
	}
	if !n.everything {
		b.robotOrigins(n.union, n.owner)
	}
}

// robotOrigins reads the metadata that says whom a robot was created for, where a rule depends on it.
func (b *batch) robotOrigins(union *tenancy.Union, owner string) {
	for _, name := range union.UnprovenRobots(b.seen, owner) {
		readItem(b, item.Robot(name), b.client.GetRobot, name, b.keepMetadata)
	}
}

func (b *batch) repositories(n demand) {
	var withRoles map[string]bool
	if !n.everything {
		withRoles = needs.RepositoriesWithUserRoles(n.union.Desired, b.seen, n.union.Managed)
	}
	for name, repo := range b.seen.Repositories {
		required, wanted := withRoles[name]
		if (wanted || n.everything && len(repo.Grants) > 0) && quayclient.RoutableRepository(name) && (required || !b.skip(model.UserGrantsOn(name))) {
			b.userRoles(name)
		}
	}
}

// timeMachines asks whether these repositories hold deleted tags. One that cannot be asked is taken to.
func (b *batch) timeMachines(names []string) {
	for _, name := range names {
		repo := b.seen.Repositories[name]
		if repo.HasRestorableTags = true; quayclient.RoutableRepository(name) {
			readItem(b, item.Repository(name), b.client.HasRestorableTags, name, func(has bool) { repo.HasRestorableTags = has })
		}
	}
}

func (b *batch) userRoles(repo string) {
	readItem(b, model.UserGrantsOn(repo), b.client.ListRepositoryUserPermissions, repo, func(grants []quayclient.Permission) {
		for _, grant := range grants {
			b.grant(repo, item.GranteeOf(b.org, grant.Name), grant.Role)
		}
	})
}

func (b *batch) teamRoles(repo string) {
	readItem(b, item.Scope(api.KindGrant, repo), b.client.ListRepositoryTeamPermissions, repo, func(grants []quayclient.Permission) {
		for _, grant := range grants {
			b.grant(repo, item.Grantee{Type: api.GranteeTeam, Name: grant.Name}, grant.Role)
		}
	})
}

// users asks as a superuser only where an e-mail address is managed; anyone may ask whether a user exists.
func (b *batch) users(n demand) {
	for _, want := range n.union.Desired.QuayUsers {
		name := want.Username
		b.add(item.User(name), func(ctx context.Context) error {
			user := quayclient.User{Username: name}
			exists, err := b.client.UserExists(ctx, name)
			if exists && want.Email != "" && model.ManagesUser(n.union.Desired, name, n.union.Managed) {
				user, err = b.client.GetUser(ctx, name)
			}
			b.mu.Lock()
			defer b.mu.Unlock()
			if exists && errors.Is(err, quayclient.ErrForbidden) {
				b.seen.Unreadable[item.User(name)] = problem.Stall(api.ReasonForbidden, "managing a user needs a superuser with the scope super:user")
				return nil
			}
			if exists && err == nil {
				b.seen.Users[name] = user
			}
			return err
		})
	}
}
