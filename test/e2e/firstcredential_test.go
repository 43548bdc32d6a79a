package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// sharedImages is an organization's contents: one robot pushes, and every namespace may ask for the other.
const sharedImages = `quayRobots: [{name: ci, secret: {name: push}}, {name: pull, shareWith: {}}],
	quayRepositories: [{name: base, perms: [{name: ci, type: robot, role: write}, {name: pull, type: robot, role: read}]}]`

// newEmptySpace is a namespace without a Secret, for a Quay that only this test uses.
func newEmptySpace(t *testing.T, registry *rig.Quay, through *rig.Proxy) *space {
	t.Log("against", registry)
	t.Cleanup(func() { assert.NoError(t, registry.Stop(context.WithoutCancel(t.Context()))) })
	s := &space{T: t, cluster: cluster, quay: registry, proxy: through, name: rig.UniqueName("e2e")}
	require.NoError(t, cluster.CreateNamespace(t.Context(), s.name, map[string]string{"quay": s.name}))
	return s
}

// asksForPull applies the QuayPullSecret images, for the robot pull of another space's organization.
func (s *space) asksForPull(owner *space) *api.QuayPullSecret {
	return specify(s, named(s, "images", &api.QuayPullSecret{}), owner.ref()+`robot: pull`)
}

// loginForImages returns the entry of a pull Secret that a kubelet would take for the name that Quay gives its images.
func (s *space) loginForImages(secret string) registryLogin {
	s.Helper()
	var config struct{ Auths map[string]registryLogin }
	require.NoError(s, json.Unmarshal(s.storedSecret(secret).Data[corev1.DockerConfigJsonKey], &config))
	require.Contains(s, config.Auths, s.quay.Config.ServerHostname)
	return config.Auths[s.quay.Config.ServerHostname]
}

func TestManifestsAloneLeadFromAnEmptyQuayToAPulledImage(t *testing.T) {
	t.Parallel()
	empty, err := rig.StartEmptyQuay(t.Context())
	require.NoError(t, err)
	s := newEmptySpace(t, empty, empty.NewServiceProxy())
	consumer, credentials := s.customer(), s.proxy.Credentials()

	pullSecret := consumer.asksForPull(s)
	s.apply(fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {quayHost: %q, quayUser: %q, quayPassword: %q, quayRegistryHosts: %q}}`,
		secretName, credentials["quayHost"], credentials["quayUser"], credentials["quayPassword"], empty.Config.ServerHostname))
	s.offer(`firstUser: {email: admin@example.test}`)
	org := settle(s, s.org(), s.through()+sharedImages, api.ReasonConverged)

	assert.Empty(t, org.Status.Warnings)
	assert.Empty(t, s.events(api.ReasonInvalidCredentials), "it waited for the first user")
	assert.Equal(t, "admin", await(s, s.quayConnection(), api.ReasonConverged).Status.Identity)
	await(consumer, pullSecret, api.ReasonConverged)
	assert.True(t, s.pulls(consumer.loginForImages("images"), s.push(s.loginForImages("push"), "base")))

	s.patch(named(s, secretName, &corev1.Secret{}), `{"stringData": {"quayUser": "second", "quayRegistryHosts": ""}}`)
	assert.Contains(t, ready(await(s, s.quayConnection(), api.ReasonInvalidCredentials)).Message, "Quay already has a user")
	assert.False(t, got(empty.Client.UserExists(t.Context(), "second"))(s))

	s.patch(named(s, secretName, &corev1.Secret{}), `{"stringData": {"quayUser": "admin"}}`)
	s.resync(api.ReasonConverged)
	assert.Contains(t, ready(await(s, s.org(), api.ReasonConverged)).Message, "Quay calls itself "+empty.Config.ServerHostname)
}

func TestTheTokenThatQuayWroteWorksAndSoDoesItsSuccessor(t *testing.T) {
	t.Parallel()
	registry, err := rig.StartBootstrappedQuay(t.Context())
	require.NoError(t, err)
	s := newEmptySpace(t, registry.Quay, registry.Proxy)
	writeAsQuayDoes := func() {
		s.patch(named(s, secretName, &corev1.Secret{}), fmt.Sprintf(`{"stringData": {"token.json": %q}}`, registry.TokenFile))
	}
	require.NoError(t, cluster.CreateSecret(t.Context(), s.key(secretName), map[string]string{"quayHost": s.proxy.URL}))
	assert.Contains(t, ready(await(s, s.offer(``), api.ReasonInvalidSecret)).Message, "token.json")

	writeAsQuayDoes()
	settle(s, s.org(), s.through()+`quayTeams: [{name: devs}]`, api.ReasonConverged)
	await(s, s.quayConnection(), api.ReasonConverged)

	require.NoError(t, registry.Renew(t.Context()))
	message := ready(settle(s, s.org(), s.through()+`quayTeams: [{name: devs}, {name: ops}]`, api.ReasonInvalidCredentials)).Message
	assert.Contains(t, message, "BOOTSTRAP_TOKEN_EXPIRATION")

	writeAsQuayDoes()
	await(s, s.org(), api.ReasonConverged)
	assert.Contains(t, s.teams(), "ops")
}
