package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func TestAnAnsibleResourceGivesWhatTheRoleGaveAndIsDeletedWithItsOrganization(t *testing.T) {
	s := newDatabaseSpace(t)
	// Addresses must be unique too, on a real Quay.
	unique := strings.NewReplacer("payments", s.name, "dana@", s.name+"-dana@", "erik@", s.name+"-erik@")
	want, wantUsers, err := specs.BlogStyleResult(unique)
	require.NoError(t, err)

	s.apply(unique.Replace(schematest.BlogStyle))
	org := await(s, s.org(), api.ReasonConverged)

	have := s.snapshot()
	assert.Contains(t, have.Teams, api.MarkerTeam)
	delete(have.Teams, api.MarkerTeam)
	assert.Equal(t, unordered(t, want), unordered(t, have))
	for name, user := range wantUsers {
		assert.Equal(t, quayclient.User{Username: name, Email: user.Email, Enabled: true}, got(s.quay.Client.GetUser(t.Context(), name))(s))
	}
	assert.Empty(t, org.Status.Unmanaged)
	s.requireIdle()

	s.remove(s.org())
	assert.False(t, s.existsInQuay())
}

// snapshot reads all that the Ansible role manages. The operator's user is called admin in it.
func (s *space) snapshot() quaytest.Organization {
	ctx, c := s.Context(), s.quay.Client
	prune := func(repo string) (policies []quaytest.PrunePolicy) {
		for _, p := range s.prunePolicies(repo) {
			policies = append(policies, quaytest.PrunePolicy{Method: p.Method, Value: p.Value, TagPattern: p.TagPattern, TagPatternMatches: p.TagPatternMatches})
		}
		return policies
	}
	settings := got(c.GetOrganization(ctx, s.name))(s)
	org := quaytest.Organization{
		Email: settings.Email, TagExpirationSeconds: int(settings.TagExpirationSeconds), Prune: prune(""),
		Teams: map[string]quaytest.Team{}, Robots: map[string]quaytest.Robot{}, Repositories: map[string]quaytest.Repository{},
	}
	for name, team := range s.teams() {
		members := s.members(name)
		if name == api.OwnersTeam && assert.Equal(s, []string{s.quay.Username}, members) {
			members = []string{"admin"}
		}
		org.Teams[name] = quaytest.Team{Role: team.Role, Description: team.Description, Members: members}
	}
	for name, robot := range s.robots() {
		seen := quaytest.Robot{Description: robot.Description}
		for _, federation := range got(c.GetRobotFederations(ctx, s.name, name))(s) {
			seen.Federations = append(seen.Federations, quaytest.Federation(federation))
		}
		org.Robots[name] = seen
	}
	for name, repo := range s.repositories() {
		users := s.userGrants(name)
		own := users[s.quay.Username]
		delete(users, s.quay.Username)
		users["admin"] = own
		org.Repositories[name] = quaytest.Repository{
			Description: repo.Description, Public: repo.Public, State: repo.State, TeamGrants: s.teamGrants(name), UserGrants: users, Prune: prune(name),
		}
	}
	for _, p := range got(c.ListDefaultPermissions(ctx, s.name))(s) {
		org.DefaultPermissions = append(org.DefaultPermissions, quaytest.DefaultPermission{Kind: p.Kind, Name: p.Name, Role: p.Role, Creator: p.Creator})
	}
	for _, app := range got(c.ListApplications(ctx, s.name))(s) {
		org.Applications = append(org.Applications, quaytest.Application{
			Name: app.Name, Description: app.Description, ApplicationURI: app.ApplicationURI, RedirectURI: app.RedirectURI, AvatarEmail: app.AvatarEmail,
		})
	}
	return org
}

// unordered flattens an organization to one line for each value, so that neither the order of a list nor
// the difference between nil and empty matters. An item of a list stays on one line.
func unordered(t *testing.T, org quaytest.Organization) map[string]int {
	lines := map[string]int{}
	var walk func(path string, value json.RawMessage)
	walk = func(path string, value json.RawMessage) {
		var fields map[string]json.RawMessage
		var items []json.RawMessage
		switch {
		case json.Unmarshal(value, &fields) == nil:
			for name, field := range fields {
				walk(path+"."+name, field)
			}
		case json.Unmarshal(value, &items) == nil:
			for _, item := range items {
				lines[path+" has "+string(item)]++
			}
		default:
			lines[path+" is "+string(value)]++
		}
	}
	whole, err := json.Marshal(org)
	require.NoError(t, err)
	walk("", whole)
	return lines
}
