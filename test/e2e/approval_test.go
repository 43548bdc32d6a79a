package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// plannedCode returns the approval code that kubectl quay plan prints, which must be the same with the cluster and with --previous.
func (s *space) plannedCode(previous, next string) string {
	s.Helper()
	file := filepath.Join(s.TempDir(), "previous.yaml")
	require.NoError(s, os.WriteFile(file, []byte(strings.ReplaceAll(previous, "$org", s.name)), 0o600))
	_, live := s.pluginPlan(next)
	_, fromFiles := s.pluginPlan(next, "--previous", file)
	require.True(s, live.ApprovalRequired, "%+v", live)
	require.NotEmpty(s, live.ApprovalCode)
	require.Equal(s, live.ApprovalCode, fromFiles.ApprovalCode, "with the cluster: %+v\nwith --previous: %+v", live.Changes, fromFiles.Changes)
	return live.ApprovalCode
}

func TestThePluginsCodeApproves(t *testing.T) {
	const guarded = `safeguards: {maxRemovals: 2}, `
	before := pluginOrganization(guarded + robotsWithSecrets(3) + `quayTeams: [{name: devs, members: [alice, bob]}, {name: ops, members: [carol]}],
		quayRepositories: [{name: web, perms: [{name: bot2, type: robot}, {name: bob}]}, {name: old}], quayDefaultPerms: [{name: devs, type: team}]`)
	after := pluginOrganization(guarded + `quayRobots: [{name: bot0}], quayTeams: [{name: devs, members: [alice]}], quayRepositories: [{name: web}]`)
	before = strings.ReplaceAll(before, "\t", " ")

	for name, approve := range map[string]func(s *space, code string){
		"removals that wait": func(s *space, code string) {
			s.requireNoWrite(func() {
				s.apply(after)
				assert.Equal(s, code, await(s, s.org(), api.ReasonApprovalRequired).Status.ApprovalCode)
				assert.Equal(s, code, s.plannedCode(before, after), "planned again during the wait")
				s.approve("wrong")
				s.resync(api.ReasonApprovalRequired)
			})
			s.approve(code)
		},
		"in the same commit as the change": func(s *space, code string) {
			s.apply(strings.Replace(after, "name: $org", "name: $org, annotations: {"+api.ApproveAnnotation+": "+code+"}", 1))
			await(s, s.org(), api.ReasonConverged)
			assert.Empty(s, s.events(api.ReasonApprovalRequired))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			s.apply(before)
			await(s, s.org(), api.ReasonConverged)
			code := s.plannedCode(before, after)

			approve(s, code)

			assert.Empty(t, await(s, s.org(), api.ReasonConverged).Status.ApprovalCode)
			s.assertKept("bot1")
			s.assertKept("bot2")
			assert.Empty(t, s.pullSecrets())
			assert.Equal(t, []string{"alice"}, s.members("devs"))
			assert.NotContains(t, s.teams(), "ops")
			assert.NotContains(t, s.repositories(), "old")
			s.awaitEvent(status.ReasonApproved, code)
			s.awaitEvent(status.ReasonSecretDeleted, `"pull0"`)

			s.apply(before)
			await(s, s.org(), api.ReasonConverged)
			s.approve(code)
			s.apply(after)
			assert.NotEqual(t, code, await(s, s.org(), api.ReasonApprovalRequired).Status.ApprovalCode, "a code works once")
			assert.Len(t, s.pullSecrets(), 3)
		})
	}
}

func TestThePluginsCodeApprovesWhatARevertCouldNotUndo(t *testing.T) {
	s := newSpace(t)
	before := pluginOrganization(`quayApplications: [{name: portal}], quayRepositories: [{name: web}]`)
	after := pluginOrganization(`quayTagExpiration: 1d, quayRepositories: [{name: web, prune: [{method: tags, value: 5}]}]`)
	s.apply(before)
	await(s, s.org(), api.ReasonConverged)
	s.byHand(s.quay.PushTag(t.Context(), s.name, "web", imageTag))

	s.apply(strings.Replace(after, "name: $org", "name: $org, annotations: {"+api.ApproveAnnotation+": "+s.plannedCode(before, after)+"}", 1))

	await(s, s.org(), api.ReasonConverged)
	assert.Empty(t, s.events(api.ReasonApprovalRequired))
	assert.Empty(t, s.applications())
	assert.Len(t, s.prunePolicies("web"), 1)
}

func TestThePluginsCodeApprovesABaselinesPrunePolicyOnTheConnection(t *testing.T) {
	s := newSpace(t)
	s.offer(``)
	tenant := s.customer()
	settle(tenant, tenant.org(), s.through()+`quayRepositories: [{name: web}]`, api.ReasonConverged)
	s.byHand(s.quay.PushTag(t.Context(), tenant.name, "web", imageTag))
	const baseline = `baseline: {` + baselinePrune + `}`
	code := s.pluginConnection(pluginManifest("QuayConnection", "$org", offeredFields+baseline)).ApprovalCode
	require.NotEmpty(t, code)

	s.offer(baseline)
	assert.Equal(t, code, await(s, s.quayConnection(), api.ReasonApprovalRequired).Status.ApprovalCode)
	assert.Empty(t, tenant.prunePolicies(""))

	s.approveOn(s.quayConnection(), code)
	s.awaitFleet(0)
	assert.Len(t, tenant.prunePolicies(""), 1)
}

func TestDeletingAnOrganizationWaitsForTheCodeThatThePluginPrints(t *testing.T) {
	s := newSpace(t)
	manifest := pluginOrganization(`safeguards: {maxRemovals: 1}, ` + robotsWithSecrets(2) + `quayTeams: [{name: devs}], quayApplications: [{name: portal}]`)
	s.apply(manifest)
	await(s, s.org(), api.ReasonConverged)
	secrets := s.pullSecrets()
	previous := filepath.Join(t.TempDir(), "previous.yaml")
	require.NoError(t, os.WriteFile(previous, []byte(strings.ReplaceAll(manifest, "$org", s.name)), 0o600))
	_, report := s.pluginPlan("", "--previous", previous)

	s.delete(s.org())

	waiting := await(s, s.org(), api.ReasonApprovalRequired).Status
	assert.ElementsMatch(t, []string{`remove application "portal"`, `remove robot "bot0"`, `remove robot "bot1"`, `remove team "devs"`}, waiting.PendingChanges)
	assert.Equal(t, report.ApprovalCode, waiting.ApprovalCode)
	assert.Equal(t, secrets, s.pullSecrets())

	s.approve(waiting.ApprovalCode)
	s.awaitGone(s.org())
	assert.False(t, s.existsInQuay())
}
