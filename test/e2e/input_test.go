package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
)

func TestAnyCaseAndQuotedNumbersMeanTheCleanSpec(t *testing.T) {
	s := newSpace(t)
	s.converge(`safeguards: {maxRemovals: "5"}, deletionPolicy: delete, quayTeams: [{name: devs, role: Creator}],
		quayRepositories: [{name: web, visibility: PUBLIC, perms: [{name: devs, type: Team, role: Write}], prune: [{method: Tags, value: "5"}],
			notifications: [{title: pushes, event: REPO_PUSH, method: Quay_Notification, target: {kind: Team, name: devs}}]}]`)
	assert.Equal(t, "creator", s.teams()["devs"].Role)
	assert.True(t, s.repositories()["web"].Public)
	s.requireNoWrite(func() {
		org := s.converge(`safeguards: {maxRemovals: 5}, deletionPolicy: Delete, quayTeams: [{name: devs, role: creator}],
			quayRepositories: [{name: web, visibility: public, perms: [{name: devs, type: team, role: write}], prune: [{method: tags, value: 5}],
				notifications: [{title: pushes, event: repo_push, method: quay_notification, target: {kind: team, name: devs}}]}]`)
		assert.Equal(t, new(api.Count(5)), org.Status.Safeguards.MaxRemovals)
	})
}

func TestATenantLearnsWithoutCredentialsWhatWouldBeRefused(t *testing.T) {
	s := newSpace(t)
	s.offer("")
	n := s.tenant("edit")
	kubeconfig := got(s.cluster.UserKubeconfig(n.name))(s)
	public := pluginManifest("QuayOrganization", "$org", s.through()+"quayRepositories: [{name: web, visibility: public}]")
	const needs = "spec.quayRepositories[0].visibility: needs PublicRepositories"

	_, report := n.pluginPlan(public+pluginManifest("QuayRepository", "web", "organizationRef: {name: $org}"), "--kubeconfig", kubeconfig)
	require.Len(t, report.Errors, 2)
	assert.Equal(t, api.ReasonConflict, report.Errors[0].Reason)
	assert.Equal(t, preview.ReasonChangesUnknown, report.Errors[1].Reason)
	assert.Contains(t, report.Notes[len(report.Notes)-1], needs, "the connection cannot be read")

	s.apply("---\n" + `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $org},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quay-config-operator-viewer}, subjects: [{kind: User, name: ` + n.name + `}]}`)
	s.eventually(func(c *assert.CollectT) {
		_, report = n.pluginPlan(public, "--kubeconfig", kubeconfig)
		require.Len(c, report.Errors, 2)
		assert.Equal(c, api.ReasonNotAllowed, report.Errors[0].Reason)
		assert.Contains(c, report.Errors[0].Message, needs)
	})
}
