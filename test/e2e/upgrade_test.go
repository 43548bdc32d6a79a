package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// One control plane goes from the Ansible operator's CRD to ours, and then to none.
func TestFromTheAnsibleOperatorToUninstalling(t *testing.T) {
	own := startOwnCluster(t, rig.ClusterOptions{WithoutCRDs: true})
	for _, args := range [][]string{
		{"create", "--filename=testdata/permissive-crd.yaml"},
		{"wait", "--for=jsonpath={.status.acceptedNames.kind}=QuayOrganization", "--filename=testdata/permissive-crd.yaml"},
		{"wait", "--for=condition=Established", "--filename=testdata/permissive-crd.yaml"},
	} {
		_, err := own.Kubectl(t.Context(), args...)
		require.NoError(t, err)
	}
	good := leftByAnsible(t, own, `quayTeams: [{name: devs, members: [alice]}], quayRobots: [{name: $org+ci}],
		quayRepositories: [{name: web, auto_prune_method: tags, auto_prune_value: 7, prune: [{method: date, value: 2 w, tag_pattern: ^pr-, tag_pattern_matches: false}]}]`)
	withIgnoredKeys := leftByAnsible(t, own, `quayTeams: [{name: devs, state: present, append: true, description: null}], quayRobots: null`)
	toMend := leftByAnsible(t, own, `quayTeams: [{name: devs, members: alice}]`)
	toDelete := leftByAnsible(t, own, `quayTeams: [{name: devs, members: alice}], quayRobots: {name: ci}`)
	refused := leftByAnsible(t, own, `quayTeams: [{name: devs, role: owner}]`)
	againstARule := leftByAnsible(t, own, `quayPrune: [{method: tags, value: 0}]`)
	toMendForARule := leftByAnsible(t, own, `quayPrune: [{method: tags, value: 2w}]`)
	terminating := leftByAnsible(t, own, `quayTeams: [{name: devs}]`)
	terminating.delete(terminating.org())

	require.NoError(t, own.InstallCRDs())
	watchForLeaks(t, own)
	startOwnManager(t, own)

	t.Run("a good resource is adopted and Ready", func(t *testing.T) {
		s := good.within(t)
		s.assertTakenOver()
		assert.Equal(t, []string{"alice"}, s.members("devs"))
		assert.Contains(t, s.robots(), "ci")
		assert.ElementsMatch(t, []quayclient.PrunePolicy{
			{Method: quayclient.PruneByTagCount, Value: "7", TagPatternMatches: true},
			{Method: "creation_date", Value: "2w", TagPattern: "^pr-"},
		}, s.prunePolicies("web"))
		s.requireIdle()
		withIgnoredKeys.within(t).assertTakenOver()
	})
	t.Run("a malformed one stalls alone, and can be mended", func(t *testing.T) {
		s := toMend.within(t)
		s.assertStalledOn("members")
		s.patch(s.org(), `{"spec": {"quayTeams": [{"name": "devs", "members": ["alice"]}]}}`)
		s.assertTakenOver()
		assert.Equal(t, []string{"alice"}, s.members("devs"))
	})
	t.Run("a malformed one can be deleted", func(t *testing.T) {
		s := toDelete.within(t)
		s.assertStalledOn("quayRobots")
		s.remove(s.org())
		assert.Empty(t, s.proxy.Requests())
	})
	t.Run("a value that our schema refuses never reaches Quay", func(t *testing.T) {
		s := refused.within(t)
		s.assertStalledOn(`spec.quayTeams[0].role`)
		s.remove(s.org())
		assert.Empty(t, s.proxy.Requests())
	})
	// Before 1.33, Kubernetes refuses any status while the spec breaks a CEL rule, so only an Event can tell.
	t.Run("one that breaks a rule says so in an Event, and can be deleted or mended", func(t *testing.T) {
		s := againstARule.within(t)
		s.awaitEvent(api.ReasonInvalidSpec, "spec.quayPrune[0].value")
		s.remove(s.org())
		assert.Empty(t, s.proxy.Requests())

		s = toMendForARule.within(t)
		s.awaitEvent(api.ReasonInvalidSpec, "method tags takes a number")
		assert.Empty(t, s.proxy.Requests())
		s.patch(s.org(), `{"spec": {"quayPrune": [{"method": "date", "value": "2w"}]}}`)
		s.assertTakenOver()
	})
	t.Run("one that was terminating goes, and its organization stays", func(t *testing.T) {
		s := terminating.within(t)
		s.awaitGone(s.org())
		assert.Empty(t, s.proxy.Requests().Writes())
		assert.True(t, s.existsInQuay())
	})
	t.Run("deleting the CRDs orphans all kinds, frees the credentials and leaves the pull Secrets", func(t *testing.T) { uninstall(t, own) })
}

// ansibleStatus is what the Ansible operator writes after a run that worked.
const ansibleStatus = `{"status": {"conditions": [
	{"type": "Failure", "status": "False", "reason": "", "message": "", "lastTransitionTime": "2026-01-05T10:00:00Z"},
	{"type": "Running", "status": "True", "reason": "Successful", "message": "Awaiting next reconciliation", "lastTransitionTime": "2026-01-05T10:00:00Z",
	 "ansibleResult": {"changed": 0, "completion": "2026-01-05T10:00:30.123456", "failures": 0, "ok": 12, "skipped": 3}},
	{"type": "Successful", "status": "True", "reason": "", "message": "", "lastTransitionTime": "2026-01-05T10:00:30Z"}]}}`

// leftByAnsible returns a space whose resource has the Ansible operator's finalizer and status, and whose organization exists.
func leftByAnsible(t *testing.T, in *rig.Cluster, fields string) *space {
	s := newSpaceIn(t, in, quay, quay.NewProxy())
	s.byHand(s.quay.Client.CreateOrganization(t.Context(), s.name, ""))
	s.apply(fmt.Sprintf("{apiVersion: %s, kind: QuayOrganization, metadata: {name: $org, finalizers: [%s]}, spec: {quaySecret: {name: %s}, %s}}",
		api.GroupVersion, api.AnsibleFinalizer, secretName, fields))
	require.NoError(t, in.Client.Status().Patch(t.Context(), s.org(), client.RawPatch(types.MergePatchType, []byte(ansibleStatus))))
	return s
}

// within returns the same space for use in a subtest.
func (s *space) within(t *testing.T) *space {
	inner := *s
	inner.T = t
	return &inner
}

func (s *space) assertTakenOver() {
	s.Helper()
	org := await(s, s.org(), api.ReasonConverged)
	assert.Equal(s, []string{api.Finalizer}, org.Finalizers)
	assert.Len(s, org.Status.Conditions, 1)
	assert.Equal(s, api.OwnershipAdopted, org.Status.Ownership)
	assert.True(s, s.marker().Adopted)
}

func (s *space) assertStalledOn(field string) {
	s.Helper()
	org := await(s, s.org(), api.ReasonInvalidSpec)
	assert.Contains(s, org.Status.Condition(api.ConditionStalled).Message, field)
	assert.Len(s, org.Status.Conditions, 2)
	assert.Empty(s, s.proxy.Requests())
}

func uninstall(t *testing.T, own *rig.Cluster) {
	direct := newSpaceIn(t, own, quay, quay.NewProxy())
	direct.converge(`deletionPolicy: Delete, quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [default]}}]`)
	s := direct.neighbour()
	s.apply(fmt.Sprintf(`---
{apiVersion: %[1]s, kind: QuayConnection, metadata: {name: $org}, spec: {secretRef: {namespace: $org, name: %[2]s}, namespaceSelector: {}}}
---
{apiVersion: %[1]s, kind: QuayOrganization, metadata: {name: $org}, spec: {connectionRef: {name: $org}, deletionPolicy: Delete}}
---
{apiVersion: %[1]s, kind: QuayTeam, metadata: {name: devs}, spec: {organizationRef: {name: $org}}}
---
{apiVersion: %[1]s, kind: QuayRobot, metadata: {name: ci}, spec: {organizationRef: {name: $org}, secret: {name: push, serviceAccounts: [default]}}}
---
{apiVersion: %[1]s, kind: QuayPullSecret, metadata: {name: images}, spec: {organizationRef: {name: $org}, robot: ci, serviceAccounts: [other]}}
---
{apiVersion: %[1]s, kind: QuayRepository, metadata: {name: web}, spec: {organizationRef: {name: $org}}}`, api.GroupVersion, secretName))
	assert.NotEmpty(t, await(s, &api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: s.name}}, api.ReasonConverged).Finalizers)
	assert.NotEmpty(t, await(s, named(s, "devs", &api.QuayTeam{}), api.ReasonConverged).Finalizers)
	assert.NotEmpty(t, await(s, named(s, "ci", &api.QuayRobot{}), api.ReasonConverged).Finalizers)
	assert.NotEmpty(t, await(s, named(s, "web", &api.QuayRepository{}), api.ReasonConverged).Finalizers)
	assert.NotEmpty(t, await(s, s.org(), api.ReasonConverged).Finalizers)
	awaitSecrets := func(finalizers ...string) {
		s.eventually(func(c *assert.CollectT) {
			for _, holder := range []*space{direct, s} {
				secret := &corev1.Secret{}
				require.NoError(c, own.Client.Get(t.Context(), holder.key(secretName), secret))
				assert.Equal(c, finalizers, secret.Finalizers)
			}
		})
	}
	awaitSecrets(api.InUseFinalizer)
	s.createAccount("other")
	s.awaitLinks("other", "images")
	// The garbage collector takes up to 30 seconds to learn of the new kinds.
	probe := settle(s, s.quayPullSecret("probe"), s.ref()+`robot: absent`, api.ReasonNotAllowed)
	collected := s.dependentOf(probe)
	s.remove(probe)
	s.awaitGone(collected)
	witnesses := []client.Object{direct.dependentOf(await(direct, direct.org(), api.ReasonConverged)), s.dependentOf(await(s, s.quayPullSecret("images"), api.ReasonConverged))}
	delivered := func() []*corev1.Secret {
		return []*corev1.Secret{direct.storedSecret("pull"), s.storedSecret("push"), s.storedSecret("images")}
	}
	secrets := delivered()
	before := len(s.proxy.Requests())

	// One at a time, so that the team goes while its organization is live, and the other two after it.
	for _, plural := range []string{"quayteams", "quaypullsecrets", "quayconnections", "quayorganizations", "quayrobots", "quayrepositories"} {
		s.remove(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: plural + "." + api.Group}})
	}

	awaitSecrets()
	for _, witness := range witnesses {
		s.awaitGone(witness)
	}
	assert.Equal(t, secrets, delivered())
	direct.awaitLinks("default", "pull")
	s.awaitLinks("default", "push")
	s.awaitLinks("other", "images")
	assert.Empty(t, s.proxy.Requests()[before:].Writes())
	assert.True(t, direct.existsInQuay())
	assert.Contains(t, s.teams(), "devs")
	assert.Contains(t, s.robots(), "ci")
	assert.Contains(t, s.repositories(), "web")
}
