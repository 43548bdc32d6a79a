package quiet

import (
	"cmp"
	"context"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// probe reads one thing again, and reports whether it is as it was. A failed read is not.
type probe func(ctx context.Context, client *quayclient.Client, org string) bool

func probeOf[T any](was T, sum func(T) digest, read func(*quayclient.Client, context.Context, string) (T, error)) probe {
	want := sum(was)
	return func(ctx context.Context, client *quayclient.Client, org string) bool {
		now, err := read(client, ctx, org)
		return err == nil && sum(now) == want
	}
}

// probesOfPeople covers a person who is removed from the organization, deleted, renamed, or moved by a directory.
// A team's member who goes needs none, since the summary counts members.
func probesOfPeople(desired *model.Desired, observed *model.Observed) (probes []probe) {
	var members, collaborators []quayclient.Member
	for _, person := range observed.Listed.People {
		if len(person.Teams) == 0 {
			collaborators = append(collaborators, person)
		} else {
			members = append(members, person)
		}
	}
	if len(collaborators) > 0 {
		probes = append(probes, probeOf(collaborators, digestOfPeople, (*quayclient.Client).ListCollaborators))
	}
	// One member can take another's place, which matters in a synced team only if somebody is denied.
	swaps := observed.Config.Features["USER_RENAME"]
	for _, team := range observed.Teams {
		swaps = swaps || team.IsSynced && len(desired.Denied) > 0
	}
	// Someone who is removed from the organization loses their grants, and a sync then puts them back in the team.
	for _, person := range members {
		synced := slices.ContainsFunc(person.Teams, func(name string) bool { return observed.Teams[name] != nil && observed.Teams[name].IsSynced })
		swaps = swaps || synced && len(person.Repositories) > 0
	}
	// A probe outlasts the memory budget, so there is none for an item that only Quay names.
	for i := range desired.QuayTeams {
		name := desired.QuayTeams[i].Name
		if invited := invitationsOf(cmp.Or(observed.Teams[name], &model.Team{})); len(invited) > 0 {
			probes = append(probes, probeOf(invited, digestOfSet, func(client *quayclient.Client, ctx context.Context, org string) ([]string, error) {
				all, err := client.GetTeamMembers(ctx, org, name)
				now := &model.Team{}
				observe.KeepMembers(now, all)
				return invitationsOf(now), err
			}))
		}
	}
	if swaps {
		probes = append(probes, probeOf(members, digestOfPeople, (*quayclient.Client).ListMembers))
	}
	if slices.ContainsFunc(observed.DefaultPermissions, namesPerson) {
		probes = append(probes, probeOf(observed.Listed.DefaultPermissions, digestOfSet, (*quayclient.Client).ListDefaultPermissions))
	}
	return probes
}

func digestOfPeople(people []quayclient.Member) digest {
	sorted := make([]quayclient.Member, len(people))
	for i, person := range people {
		sorted[i] = quayclient.Member{Name: person.Name, Teams: slices.Sorted(slices.Values(person.Teams)), Repositories: slices.Sorted(slices.Values(person.Repositories))}
	}
	return digestOfSet(sorted)
}

func invitationsOf(team *model.Team) (invited []string) {
	for username, membership := range team.Members {
		if membership.Invitations > 0 {
			invited = append(invited, username)
		}
	}
	return invited
}

func namesPerson(permission quayclient.DefaultPermission) bool {
	return permission.Kind == string(api.GranteeUser) && !api.IsRobot(permission.Name) || permission.Creator != "" && !api.IsRobot(permission.Creator)
}

// probesOfUsers covers the spec's users, whose changes Quay logs under their own names.
func probesOfUsers(observed *model.Observed) (probes []probe) {
	for name, was := range observed.Users {
		withEmail, email := was.Email != "", digestOf(was.Email)
		probes = append(probes, func(ctx context.Context, client *quayclient.Client, _ string) bool {
			if !withEmail {
				exists, err := client.UserExists(ctx, name)
				return err == nil && exists
			}
			now, err := client.GetUser(ctx, name)
			return err == nil && digestOf(now.Email) == email
		})
	}
	return probes
}

func isMirror(repo *model.Repository) bool {
	return repo.Mirror != nil || repo.State == string(api.StateMirror)
}

// probesOfMirrorReaders covers a robot that may only read a mirror, declared or not. Quay lets it write once someone
// makes it the mirror's robot, however briefly, and only the robot's own list shows that.
func probesOfMirrorReaders(desired *model.Desired, observed *model.Observed) (probes []probe) {
	for i := range desired.QuayRobots {
		name, mirrors := desired.QuayRobots[i].Name, map[string]bool{}
		for _, listed := range cmp.Or(observed.Robots[name], &model.Robot{}).Repositories {
			if repo := observed.Repositories[listed]; repo != nil && isMirror(repo) && repo.Grants[item.Grantee{Type: api.GranteeRobot, Name: name}] == api.RoleRead {
				mirrors[listed] = true
			}
		}
		if len(mirrors) == 0 {
			continue
		}
		probes = append(probes, func(ctx context.Context, client *quayclient.Client, org string) bool {
			grants, err := client.ListRobotPermissions(ctx, org, name)
			return err == nil && !slices.ContainsFunc(grants, func(grant quayclient.RepositoryRole) bool {
				return mirrors[grant.Repository] && grant.Role != string(api.RoleRead)
			})
		})
	}
	return probes
}

// probesOfMirrors covers a repository's mirror that gets another robot. Quay logs neither that, nor the grant that it gives the robot.
// The list of robots shows such a grant, so a mirror is read itself only if another robot has one already.
func probesOfMirrors(org string, observed *model.Observed) (probes []probe) {
	mirrors := false
	for name, repo := range observed.Repositories {
		if mirrors = mirrors || isMirror(repo); repo.Mirror == nil {
			continue
		}
		robot := repo.Mirror.Robot
		if slices.ContainsFunc(slices.Collect(maps.Keys(repo.Grants)), func(other item.Grantee) bool { return other.Type == api.GranteeRobot && other.QuayName(org) != robot }) {
			probes = append(probes, func(ctx context.Context, client *quayclient.Client, org string) bool {
				now, err := client.GetRepositoryMirror(ctx, org, name)
				return err == nil && now != nil && now.Robot == robot
			})
		}
	}
	if !mirrors {
		return nil
	}
	var robots []quayclient.Member
	for name, robot := range observed.Robots {
		robots = append(robots, quayclient.Member{Name: name, Repositories: robot.Repositories})
	}
	for _, twin := range observed.Twins {
		robots = append(robots, quayclient.Member{Name: twin.Name, Repositories: twin.Repositories})
	}
	return append(probes, probeOf(robots, digestOfPeople, func(client *quayclient.Client, ctx context.Context, org string) (now []quayclient.Member, err error) {
		listed, _, err := client.ListRobots(ctx, org)
		for _, robot := range listed {
			now = append(now, quayclient.Member{Name: robot.Name, Repositories: robot.Repositories})
		}
		return now, err
	}))
}
