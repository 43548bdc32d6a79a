package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestRespellingASpecWithAPasswordCausesNoWrite(t *testing.T) {
	s := newDatabaseSpace(t)
	const user = `quayUsers: [{username: $org-svc, email: $org-svc@example.test, password: $org-throwaway}], `
	s.converge(user + `quayTeams: [{name: devs, members: [alice, bob, $org-svc]}], quayPrune: [{method: tags, value: 5}]`)
	before := len(s.proxy.Requests())

	s.converge(user + `quayTeams: [{name: devs, members: [$org-svc, bob, alice]}], quayPrune: [{method: tags, value: "5"}]`)
	for range 3 {
		s.requireIdle()
	}

	assert.Empty(t, s.proxy.Requests()[before:].Writes())
}

func TestAQuayWithoutFederationsMattersOnlyToARobotThatHasSome(t *testing.T) {
	s := newSimulatedSpace(t, quaytest.Options{AbsentRoutes: []string{"federation"}})
	s.converge(`quayRobots: [{name: ci}]`)
	s.requireIdle()

	s.declare(`quayRobots: [{name: ci, federations: [{issuer: "https://issuer.example.test", subject: ci}]}],
		quayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}]}]`)

	assert.Regexp(t, `federation.*robot "ci".*3\.13`, ready(await(s, s.org(), api.ReasonUnsupported)).Message)
	assert.Equal(t, "write", s.userGrants("web")[s.name+"+ci"])
	s.converge(`quayRobots: [{name: ci}]`)
}

func TestAPrivateCAIsNamedAsTheCauseUntilTheSecretSettlesIt(t *testing.T) {
	for _, key := range []string{"ca.crt", "quayValidateCerts"} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			s := newSpaceIn(t, cluster, quay, quay.NewTLSProxy())
			value := map[string]string{"ca.crt": s.proxy.CACertificate(), "quayValidateCerts": "false"}[key]
			secret := named(s, secretName, &corev1.Secret{})
			trust := func() { s.patch(secret, fmt.Sprintf(`{"stringData": {%q: %q}}`, key, value)) }
			awaitDistrust := func() {
				assert.Regexp(t, `unknown authority.*ca\.crt.*quayValidateCerts`, ready(await(s, s.org(), api.ReasonQuayUnavailable)).Message)
			}

			s.declare(`quayTeams: [{name: devs}]`)
			awaitDistrust()
			assert.Empty(t, s.proxy.Requests())
			trust()
			await(s, s.org(), api.ReasonConverged)

			s.patch(secret, fmt.Sprintf(`{"data": {%q: null}}`, key))
			s.delete(s.org())
			awaitDistrust()
			assert.True(t, s.existsInQuay())
			trust()
			s.awaitGone(s.org())
			assert.False(t, s.existsInQuay())
		})
	}
}

func TestA429HoldsBackEveryResourceOnItsHostAndFailsNone(t *testing.T) {
	s := newSpace(t)
	other := s.neighbour()
	s.converge(``)
	other.converge(``)
	var refused atomic.Bool
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		if refused.Swap(true) {
			quay.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "3")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	before := len(s.proxy.Requests())

	s.declare(`quayTeams: [{name: devs}]`)
	s.eventually(func(c *assert.CollectT) { assert.True(c, refused.Load()) })
	other.converge(`quayTeams: [{name: devs}]`)
	await(s, s.org(), api.ReasonConverged)

	requests := s.proxy.Requests()[before:].Strings()
	assert.Equal(t, requests[0], requests[1], "nothing overtakes the request that is waiting to be repeated")
	assert.Contains(t, s.teams(), "devs")
	assert.Empty(t, s.events(api.ReasonQuayUnavailable))
}

func TestAHungHostDelaysNoResourceOnAnother(t *testing.T) {
	s := newSpace(t)
	hung := newSpaceIn(t, cluster, quay, quay.NewProxy())
	hung.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
		w.WriteHeader(http.StatusGatewayTimeout)
	})
	for i := range 5 * connection.DefaultConcurrency {
		org := &api.QuayOrganization{Spec: api.QuayOrganizationSpec{QuaySecret: &api.LocalReference{Name: secretName}}}
		require.NoError(t, cluster.Client.Create(t.Context(), named(hung, fmt.Sprintf("%s-%d", hung.name, i), org)))
	}
	s.eventually(func(c *assert.CollectT) { assert.NotEmpty(c, hung.proxy.Requests()) })

	s.converge(`quayTeams: [{name: devs}]`)

	var earlier api.QuayOrganizationList
	require.NoError(t, cluster.Client.List(t.Context(), &earlier, client.InNamespace(hung.name)))
	unanswered := slices.DeleteFunc(earlier.Items, func(org api.QuayOrganization) bool { return org.Status.ObservedGeneration > 0 })
	assert.Greater(t, len(unanswered), connection.DefaultConcurrency, "it overtook resources that are still in line")
	require.NoError(t, cluster.Client.DeleteAllOf(t.Context(), &api.QuayOrganization{}, client.InNamespace(hung.name)))
}
