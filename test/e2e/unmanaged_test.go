package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestUndeclaredAccessIsReportedAndOnRequestRemoved(t *testing.T) {
	s := newSpace(t)
	const contents = `quayRobots: [{name: ci}], quayTeams: [{name: devs}], quayRepositories: [{name: web, perms: [{name: devs, type: team}]}]`
	s.converge(contents)
	ctx, c := t.Context(), s.quay.Client
	s.byHand(c.CreateRepository(ctx, s.name, "leak", "", true))
	s.byHand(c.PutTeam(ctx, s.name, "backdoor", "admin", nil))
	got(c.CreateRobot(ctx, s.name, "stray", "", nil))(s)
	got(c.AddTeamMember(ctx, s.name, "devs", "bob"))(s)
	s.byHand(c.SetUserPermission(ctx, s.name, "web", "carol", "write"))
	got(c.CreateDefaultPermission(ctx, s.name, quayclient.DefaultPermission{Kind: "user", Name: "alice", Role: "read"}))(s)
	got(c.CreatePrunePolicy(ctx, s.name, "", quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: "9", TagPatternMatches: true}))(s)
	got(c.CreateApplication(ctx, s.name, quayclient.Application{Name: "portal"}))(s)
	s.byHand(c.SetRobotFederations(ctx, s.name, "ci", []quayclient.Federation{{Issuer: "https://issuer.example.test", Subject: "stranger"}}))
	assertReported := func(org *api.QuayOrganization, patterns ...string) {
		t.Helper()
		assert.EqualValues(t, len(patterns), org.Status.UnmanagedCount)
		if assert.Len(t, org.Status.Unmanaged, len(patterns)) {
			for i, pattern := range patterns {
				assert.Regexp(t, "^"+pattern, org.Status.Unmanaged[i])
			}
		}
	}

	assert.Empty(t, s.resync(api.ReasonConverged).Writes())
	assertReported(await(s, s.org(), api.ReasonConverged), `application "portal"`, `default permission.*alice`, `federation.*stranger" of robot "ci"`, `grant.*carol.*"web"`,
		`member "bob" of team "devs"`, `prune policy`, `repository "leak"`, `robot "stray"`, `team "backdoor"`)

	assertReported(s.converge(`unmanagedAccess: Remove, `+contents), `application "portal"`, `prune policy`, `repository "leak"`)
	assert.ElementsMatch(t, []string{"devs", api.OwnersTeam, api.MarkerTeam}, slices.Collect(maps.Keys(s.teams())))
	assert.Equal(t, []string{s.quay.Username}, s.members(api.OwnersTeam))
	assert.Empty(t, s.members("devs"))
	s.assertKept("stray")
	assert.Empty(t, got(c.GetRobotFederations(ctx, s.name, "ci"))(s))
	assert.Empty(t, got(c.ListDefaultPermissions(ctx, s.name))(s))
	assert.Equal(t, map[string]string{s.quay.Username: "admin"}, s.userGrants("web"))
	assert.Equal(t, map[string]string{"devs": "read"}, s.teamGrants("web"))
	assert.True(t, s.repositories()["leak"].Public)
	assert.Len(t, s.prunePolicies(""), 1)
	s.requireIdle()
}

func TestTheUnmanagedListIsCappedAndItsCountIsNot(t *testing.T) {
	s := newSimulatedSpace(t, quaytest.Options{})
	s.converge(``)
	const strays = api.MaxListed + 5
	for i := range strays {
		s.byHand(s.quay.Client.CreateRepository(t.Context(), s.name, fmt.Sprintf("public%d", i), "", true))
	}

	s.resync(api.ReasonConverged)

	status := await(s, s.org(), api.ReasonConverged).Status
	assert.Len(t, status.Unmanaged, api.MaxListed)
	assert.EqualValues(t, strays, status.UnmanagedCount)
	s.awaitSeries(manager, "quay_operator_unmanaged_items", map[string]string{"namespace": s.name}, strays)
	s.requireIdle()
}
