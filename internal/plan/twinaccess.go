package plan

import (
	"context"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// extent is how much of a robot's access one of its two accounts must have. Each includes the ones before it.
type extent int

const (
	declaredAccess extent = iota
	creatorsGrants
	allAccess
)

// sharing gives one account what only the other has. The rest of the plan has seen the two as one robot, and changes both.
type sharing struct {
	*planner
	robot   item.Grantee
	account string
	holds   *model.Holdings
	extent  extent
	// planned holds the changes that the rest of the plan makes to the robot's access.
	planned map[item.Key]*action.Change
	// awaited are the items whose changes bring the account to that extent.
	awaited []item.Key
}

// share plans for one of a robot's accounts, and returns the items to wait for before that account is relied on.
func (p *planner) share(robot string, twin *model.Twin, account string, extent extent) []item.Key {
	s := &sharing{
		planner: p, robot: item.Grantee{Type: api.GranteeRobot, Name: robot}, account: account,
		holds: twin.Holdings[account], extent: extent, planned: map[item.Key]*action.Change{},
	}
	for _, change := range p.Changes {
		if change.Stage != action.StageTwins && (p.granteeIn(change.Key) == s.robot || change.Key == item.Scope(api.KindFederation, robot)) {
			if s.planned[change.Key] = change; !change.Revokes() {
				s.awaited = append(s.awaited, change.Key)
			}
		}
	}
	s.memberships()
	s.grants()
	s.federations()
	s.defaultPermissions()
	return s.awaited
}

func (s *sharing) username() string { return api.RobotUsername(s.Desired.Name, s.account) }

func (s *sharing) give(key item.Key, op action.Op) {
	change := action.Change{Verb: item.Update, Key: key, Detail: "also for " + s.username(), Stage: action.StageTwins, Routine: s.extent != declaredAccess}
	if change.Needs = s.created(spareLogin(s.robot.Name)); s.deleting[key.Root()] == nil {
		s.change(change, op)
		s.awaited = append(s.awaited, key)
	}
}

// giveUnlessPlanned leaves an item to the change that it gets anyway. One that only reduces it comes too early for a new twin.
func (s *sharing) giveUnlessPlanned(key item.Key, op action.Op) {
	if change := s.planned[key]; change == nil {
		s.give(key, op)
	} else if change.Verb == item.Update && change.Stage == action.StageRevoke && s.adding[spareLogin(s.robot.Name)] {
		s.give(key, change.Op)
	}
}

func (s *sharing) memberships() {
	own := s.robot.QuayName(s.Desired.Name)
	for name, team := range s.Observed.Teams {
		key := item.Member(name, own)
		if team.Members[own].Joined && !s.holds.Teams[name] && name != api.MarkerTeam && (s.declared[key] || s.extent == allAccess) {
			s.giveUnlessPlanned(key, func(ctx context.Context, run *action.Run) error {
				_, err := run.Quay.AddTeamMember(ctx, run.Org, name, s.username())
				return err
			})
		}
	}
}

func (s *sharing) grants() {
	for name, repo := range s.Observed.Repositories {
		key, role := item.Grant(name, s.robot), repo.Grants[s.robot]
		if role == s.holds.Grants[name] || !quayclient.RoutableRepository(name) {
			continue
		}
		if whole := s.declared[key] || s.extent == allAccess || s.extent == creatorsGrants && role == api.RoleAdmin; !whole {
			role = s.rulingsOn(name)[s.robot].due
		}
		if item.Rank(role) > item.Rank(s.holds.Grants[name]) {
			s.giveUnlessPlanned(key, action.Call3((*quay).SetUserPermission, name, s.username(), string(role)))
		}
	}
}

func (s *sharing) federations() {
	next := slices.Clone(s.holds.Federations)
	for _, federation := range s.Observed.Robots[s.robot.Name].Federations {
		if !slices.Contains(next, federation) && (s.declared[federationKey(s.robot.Name, federation)] || s.extent == allAccess) {
			next = append(next, federation)
		}
	}
	if len(next) > len(s.holds.Federations) {
		s.giveUnlessPlanned(item.Scope(api.KindFederation, s.robot.Name), action.Call2((*quay).SetRobotFederations, s.account, next))
	}
}

// defaultPermissions covers those for the robot, and those for the repositories that it creates.
func (s *sharing) defaultPermissions() {
	own := s.robot.QuayName(s.Desired.Name)
	for _, shown := range s.Observed.DefaultPermissions {
		grantee := item.DefaultGrantee(s.Desired.Name, shown)
		key := item.DefaultPermission(grantee, shown.Creator)
		if shown.Name != own && shown.Creator != own || !s.declared[key] && s.extent != allAccess || s.deleting[grantee.Key()] != nil || s.denies(grantee) {
			continue
		}
		if slices.ContainsFunc(s.Changes, func(c *action.Change) bool { return c.Key == key && c.Verb == item.Remove }) {
			continue
		}
		want, copies := shown, s.Observed.CopiesOf(shown)
		if s.planned[key] != nil && s.declared[key] {
			want.Role = string(s.Intent.Items[key].Role)
		}
		if shown.Name == own {
			want.Name = s.username()
		}
		if shown.Creator == own {
			want.Creator = s.username()
		}
		switch at := slices.IndexFunc(copies, func(c quayclient.DefaultPermission) bool { return c.Name == want.Name && c.Creator == want.Creator }); {
		case at < 0:
			s.give(key, func(ctx context.Context, run *action.Run) error {
				return action.DropID(run.Quay.CreateDefaultPermission(ctx, run.Org, want))
			})
		case copies[at].Role != want.Role && s.planned[key] == nil:
			s.give(key, action.Call2((*quay).SetDefaultPermissionRole, copies[at].ID, want.Role))
		}
	}
}
