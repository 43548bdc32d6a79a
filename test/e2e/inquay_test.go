package e2e

import (
	"errors"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// These read the space's organization straight from Quay, by other routes than the operator's where there are any.

// got unwraps a client call's result: got(s.quay.Client.Get(...))(s).
func got[T any](value T, err error) func(*space) T {
	return func(s *space) T {
		s.Helper()
		require.NoError(s, err)
		return value
	}
}

// byHand requires an edit that was made past the operator to have worked.
func (s *space) byHand(err error) {
	s.Helper()
	require.NoError(s, err)
}

func (s *space) existsInQuay() bool {
	s.Helper()
	_, err := s.quay.Client.GetOrganization(s.Context(), s.name)
	if errors.Is(err, quayclient.ErrNotFound) {
		return false
	}
	require.NoError(s, err)
	return true
}

func (s *space) teams() map[string]quayclient.Team {
	s.Helper()
	teams := map[string]quayclient.Team{}
	for _, team := range got(s.quay.Client.GetOrganization(s.Context(), s.name))(s).Teams {
		teams[team.Name] = team
	}
	return teams
}

// marker returns the zero Marker if there is none.
func (s *space) marker() ownership.Marker {
	s.Helper()
	marker, _ := ownership.ParseMarker(s.teams()[api.MarkerTeam].Description)
	return marker
}

func (s *space) members(team string) []string {
	s.Helper()
	var names []string
	for _, member := range got(s.quay.Client.GetTeamMembers(s.Context(), s.name, team))(s).Members {
		names = append(names, member.Name)
	}
	return names
}

func (s *space) robots() map[string]quayclient.Robot {
	s.Helper()
	list, _, err := s.quay.Client.ListRobots(s.Context(), s.name)
	require.NoError(s, err)
	robots := map[string]quayclient.Robot{}
	for _, robot := range list {
		robots[robot.Name] = robot
	}
	return robots
}

func (s *space) repositories() map[string]quayclient.Repository {
	s.Helper()
	repositories := map[string]quayclient.Repository{}
	for _, repo := range got(s.quay.Client.ListRepositories(s.Context(), s.name, quayclient.ListOptions{LastModified: true}))(s) {
		repositories[repo.Name] = repo
	}
	return repositories
}

func (s *space) applications() []quayclient.Application {
	s.Helper()
	return got(s.quay.Client.ListApplications(s.Context(), s.name))(s)
}

func (s *space) teamGrants(repo string) map[string]string {
	s.Helper()
	return rolesOf(got(s.quay.Client.ListRepositoryTeamPermissions(s.Context(), s.name, repo))(s))
}

// userGrants includes robots, and the creator's admin grant.
func (s *space) userGrants(repo string) map[string]string {
	s.Helper()
	return rolesOf(got(s.quay.Client.ListRepositoryUserPermissions(s.Context(), s.name, repo))(s))
}

func rolesOf(grants []quayclient.Permission) map[string]string {
	roles := map[string]string{}
	for _, grant := range grants {
		roles[grant.Name] = grant.Role
	}
	return roles
}

// prunePolicies returns those of a repository, or with "" the organization's, without their ids.
func (s *space) prunePolicies(repo string) []quayclient.PrunePolicy {
	s.Helper()
	policies := got(s.quay.Client.ListPrunePolicies(s.Context(), s.name, repo))(s)
	for i := range policies {
		policies[i].ID = ""
	}
	return policies
}
