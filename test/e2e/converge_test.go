package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func TestTheTeamOrganizationStaysWithinItsRequestBudget(t *testing.T) {
	s := newSpace(t)
	manifest := strings.ReplaceAll(schematest.TeamOrg, "teamorg", "$org")

	first := s.during(func() {
		s.apply(manifest)
		await(s, s.org(), api.ReasonConverged)
	})
	idle := s.resync(api.ReasonConverged)
	edited := s.during(func() {
		s.apply(strings.Replace(manifest, "Application 7", "Changed", 1))
		await(s, s.org(), api.ReasonConverged)
	})

	invitationLists := 0
	if s.quay.Config.Features["MAILING"] {
		invitationLists = len(s.teams()) - 1 // The marker's is not read.
	}
	assert.LessOrEqual(t, len(first), 135)
	// This manager does not read the log, so the annotation has it ask each robot for its federations.
	assert.Len(t, idle, 23+invitationLists)
	assert.Empty(t, idle.Writes())
	assert.Len(t, edited, 19+invitationLists)
	assert.Len(t, edited.Writes(), 1)
}

func TestOneResyncRepairsDriftAndSaysSo(t *testing.T) {
	s := newSpace(t)
	before := s.converge(`quayTeams: [{name: devs, members: [alice]}],
		quayRepositories: [{name: web, visibility: private, perms: [{name: devs, type: team, role: write}]}]`)
	s.byHand(s.quay.Client.SetRepositoryVisibility(t.Context(), s.name, "web", true))
	s.byHand(s.quay.Client.DeleteTeam(t.Context(), s.name, "devs"))

	writes := s.resync(api.ReasonConverged).Writes()

	assert.Contains(t, writes[0].Path, "changevisibility", "making it private comes first")
	assert.False(t, s.repositories()["web"].Public)
	assert.Equal(t, []string{"alice"}, s.members("devs"))
	assert.Equal(t, map[string]string{"devs": "write"}, s.teamGrants("web"))
	notes := s.events("DriftRepaired")
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "4 changes")
	assert.Len(t, s.events("Applied"), 1)
	assert.Equal(t, before.Status.Conditions, await(s, s.org(), api.ReasonConverged).Status.Conditions, "Ready does not flicker")
	s.requireIdle()
}

func TestDriftRepairedNamesThePersonWhoMadeARepositoryPublic(t *testing.T) {
	s := newDatabaseSpace(t)
	person, password := s.name+"-pat", rig.UniqueName("password")
	s.byHand(s.quay.EnsureUsers(t.Context(), person))
	s.byHand(s.quay.Client.UpdateUser(t.Context(), person, quayclient.UserUpdate{Password: password}))
	s.converge(`quayRepositories: [{name: web, visibility: private, perms: [{name: $org-pat, role: admin}]}]`)
	asPerson := got(quayclient.New(quayclient.Options{URL: s.quay.URL, Username: person, Password: password}))(s)
	s.byHand(asPerson.SetRepositoryVisibility(t.Context(), s.name, "web", true))

	s.resync(api.ReasonConverged)

	assert.False(t, s.repositories()["web"].Public)
	notes := s.events("DriftRepaired")
	require.Len(t, notes, 1)
	assert.Regexp(t, `"`+person+`" changed visibility of repository "web" at 2\d{3}-\d\d-\d\d \d\d:\d\d:\d\d$`, notes[0])
	t.Log(notes[0])
}

func TestAChangedPrunePolicyReplacesTheOldOneAndARemovedOneGoes(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayPrune: [{method: tags, value: 5}], quayRepositories: [{name: web, prune: [{method: tags, value: 5}]}]`)

	s.converge(`quayPrune: [{method: tags, value: 50}], quayRepositories: [{name: web, prune: [{method: tags, value: "50"}]}]`)
	fifty := []quayclient.PrunePolicy{{Method: quayclient.PruneByTagCount, Value: "50", TagPatternMatches: true}}
	assert.Equal(t, fifty, s.prunePolicies(""))
	assert.Equal(t, fifty, s.prunePolicies("web"))

	s.converge(`quayRepositories: [{name: web}]`)
	assert.Empty(t, s.prunePolicies(""))
	assert.Empty(t, s.prunePolicies("web"))
	s.requireIdle()
}

func TestAnUnknownMemberBlocksNothingElse(t *testing.T) {
	s := newDatabaseSpace(t)
	s.declare(`quayTeams: [{name: devs, members: [$org-nobody, alice]}], quayRepositories: [{name: web, perms: [{name: devs, type: team}]}]`)

	org := await(s, s.org(), api.ReasonPartiallyApplied)

	assert.Contains(t, ready(org).Message, s.name+"-nobody")
	assert.Equal(t, "True", string(org.Status.Condition(api.ConditionStalled).Status))
	assert.Equal(t, []string{"alice"}, s.members("devs"))
	assert.Equal(t, map[string]string{"devs": "read"}, s.teamGrants("web"))

	s.byHand(s.quay.EnsureUsers(t.Context(), s.name+"-nobody"))
	s.resync(api.ReasonConverged)
	assert.Len(t, s.members("devs"), 2)
}

func TestOmittedMembersAreLeftAloneAndAnEmptyListEmptiesTheTeam(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayTeams: [{name: devs}]`)
	assert.Empty(t, s.members("devs"))
	got(s.quay.Client.AddTeamMember(t.Context(), s.name, "devs", "bob"))(s)

	assert.Empty(t, s.resync(api.ReasonConverged).Writes())
	assert.Equal(t, []string{"bob"}, s.members("devs"))

	org := s.converge(`quayTeams: [{name: devs, members: []}]`)
	assert.Empty(t, s.members("devs"))
	assert.NotNil(t, org.Spec.QuayTeams[0].Members, "the operator's patches keep the empty list")
}

func TestWhatLeavesTheSpecLeavesQuayButImagesStay(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRobots: [{name: ci}], quayTeams: [{name: devs}, {name: ops}], quayApplications: [{name: portal}],
		quayDefaultPerms: [{name: alice}],
		quayRepositories: [{name: empty}, {name: web, perms: [{name: ops, type: team}], prune: [{method: tags, value: 1}]}]`)
	s.byHand(s.quay.PushTag(t.Context(), s.name, "web", "v1"))

	s.declare(`quayTeams: [{name: ops}]`)
	s.approveWhatWaits()

	org := await(s, s.org(), api.ReasonConverged)
	s.assertKept("ci")
	assert.NotContains(t, s.teams(), "devs")
	assert.Empty(t, s.applications())
	assert.Empty(t, got(s.quay.Client.ListDefaultPermissions(t.Context(), s.name))(s))
	assert.NotContains(t, s.repositories(), "empty")
	assert.True(t, s.repositories()["web"].HasTags)
	assert.Empty(t, s.teamGrants("web"))
	assert.Empty(t, s.prunePolicies("web"))
	assert.Contains(t, org.Status.Unmanaged, `repository "web": it has left the spec, and is kept while it holds tags`)
	s.requireIdle()
}

func TestBadRobotNamesAreRefusedByFieldBeforeAnyWrite(t *testing.T) {
	s := newSpace(t)
	for _, name := range []string{"ci__bot", "CI"} {
		_, err := cluster.Apply(t.Context(), "---\n{apiVersion: "+api.GroupVersion.String()+", kind: QuayOrganization, metadata: {name: acme}, "+
			"spec: {quaySecret: {name: quay-secret}, quayRobots: [{name: "+name+"}]}}", "--namespace="+s.name)
		require.ErrorContains(t, err, "spec.quayRobots[0].name")
	}
	for robots, field := range map[string]string{`[{name: other+ci}]`: "spec.quayRobots[0].name", `[{name: ci}, {name: $org+ci}]`: "spec.quayRobots[1].name"} {
		s.declare("quayRobots: " + robots)
		assert.Contains(t, ready(await(s, s.org(), api.ReasonInvalidSpec)).Message, field)
	}
	assert.Empty(t, s.proxy.Requests())
}

func TestAPruneKeyThatALaxClientWouldDropStopsTheResource(t *testing.T) {
	s := newSpace(t)
	for _, key := range []string{"tagPatern: ^pr-", "tagPattern: null", `tagPattern: ""`} {
		s.declare("quayPrune: [{method: tags, value: 1, " + key + "}]")
		assert.Contains(t, ready(await(s, s.org(), api.ReasonInvalidSpec)).Message, "spec.quayPrune[0]", key)
	}
	assert.Empty(t, s.proxy.Requests())
}

func TestASuspendedResourceIsLeftAloneAndOrphansWhenDeleted(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayTeams: [{name: devs}]`)

	requests := s.during(func() {
		s.declare(`suspend: true`)
		s.remove(s.org())
	})

	assert.Empty(t, requests)
	assert.Contains(t, s.teams(), "devs")
}
