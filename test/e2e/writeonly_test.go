package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func (s *space) createValues(name string, data map[string]string) *corev1.Secret {
	s.Helper()
	require.NoError(s, s.cluster.CreateSecret(s.Context(), s.key(name), data))
	return named(s, name, &corev1.Secret{})
}

func TestWriteOnlyValuesReorderedMembersAndRetypedNumbersCauseNoWrite(t *testing.T) {
	s := newDatabaseSpace(t)
	s.createValues("svc", map[string]string{"password": "from-a-secret\n"})
	s.createValues("hub", map[string]string{"username": "puller", "password": "upstream-password"})
	const values = `quayUsers: [{username: $org-a, email: $org-a@example.test, password: in-the-spec},
			{username: $org-b, email: $org-b@example.test, passwordSecretRef: {name: svc, key: password}}],
		quayProxyCache: {registry: ` + upstreamRegistry + `, credentialsSecretRef: {name: hub}}, `
	s.converge(values + `quayTeams: [{name: devs, members: [alice, bob]}], quayPrune: [{method: tags, value: 5}]`)

	s.requireNoWrite(func() {
		s.converge(values + `quayTeams: [{name: devs, members: [bob, alice]}], quayPrune: [{method: tags, value: "5"}]`)
		for range 3 {
			s.requireIdle()
		}
	})

	assert.True(t, s.signsIn(registryLogin{Username: s.name + "-a", Password: "in-the-spec"}))
	assert.True(t, s.signsIn(registryLogin{Username: s.name + "-b", Password: "from-a-secret"}))
}

// Only the simulator shows the values that Quay was given.
func TestAReferencedSecretIsWatchedAndSentOnlyWhenItsValueChanges(t *testing.T) {
	const (
		ref    = `credentialsSecretRef: {name: values}`
		second = "https://hooks.example.test/second"
	)
	for name, tc := range map[string]struct {
		fields string
		inQuay func(*space, quaytest.Organization) string
	}{
		"a user's password": {
			`quayUsers: [{username: svc, email: svc@example.test, passwordSecretRef: {name: values, key: password}}]`,
			func(s *space, _ quaytest.Organization) string { return s.quay.Simulator.Users()["svc"].Password },
		},
		"a proxy cache's credentials": {
			`quayProxyCache: {registry: ` + upstreamRegistry + `, ` + ref + `}`,
			func(_ *space, org quaytest.Organization) string { return org.ProxyCache.Password },
		},
		"a repository mirror's credentials": {
			`quayRobots: [{name: sync}], quayRepositories: [{name: web, mirror: {source: ` + upstreamRegistry + `/web, tags: [latest], robot: sync, ` + ref + `}}]`,
			func(_ *space, org quaytest.Organization) string { return org.Repositories["web"].Mirror.Password },
		},
		"the organization mirror's credentials": {
			`quayRobots: [{name: sync}], quayMirror: {type: quay, url: "https://` + upstreamRegistry + `", namespace: base, robot: sync, ` + ref + `}`,
			func(_ *space, org quaytest.Organization) string { return org.Mirror.Password },
		},
		"a notification's URL": {
			`quayRepositories: [{name: web, notifications: [{title: pushes, event: repo_push, method: webhook, urlSecretRef: {name: values, key: password}}]}]`,
			func(_ *space, org quaytest.Organization) string {
				return org.Repositories["web"].Notifications[0].Config
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSimulatedSpace(t, quaytest.Options{})
			inQuay := func() string {
				org, _ := s.quay.Simulator.Snapshot(s.name)
				return tc.inQuay(s, org)
			}
			s.declare(tc.fields)
			assert.Contains(t, ready(await(s, s.org(), api.ReasonSecretMissing)).Message, `Secret "values"`)

			secret := s.createValues("values", map[string]string{"username": "puller", "password": "https://hooks.example.test/first"})
			await(s, s.org(), api.ReasonConverged)
			assert.Contains(t, inQuay(), "/first")

			s.requireNoWrite(func() {
				s.patch(secret, `{"stringData": {"unrelated": "x", "password": "https://hooks.example.test/first\n"}}`)
				s.resync(api.ReasonConverged)
			})

			before := len(s.proxy.Requests().Writes())
			s.patch(secret, `{"stringData": {"password": "`+second+`"}}`)
			s.eventually(func(c *assert.CollectT) {
				assert.Greater(c, len(s.proxy.Requests().Writes()), before, "no resync is needed")
			})
			s.resync(api.ReasonConverged)
			assert.Contains(t, inQuay(), second)
			s.requireIdle()
		})
	}
}
