package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// These need the simulator: a real Quay cannot be made to age a session, and would lock its administrator out.

func (s *space) usePassword(password string) {
	s.Helper()
	s.patch(named(s, secretName, &corev1.Secret{}), fmt.Sprintf(`{"data": {"quayToken": null}, "stringData": {"quayUser": "admin", "quayPassword": %q}}`, password))
}

func (s *space) signInAttempts() int {
	return len(s.proxy.Requests().Where(func(r quaytest.Request) bool { return r.Path == "/api/v1/signin" }))
}

func TestOneSessionServesAnIdentityAndIsRenewedWhenQuayAsks(t *testing.T) {
	s := newSimulatedSpace(t, quaytest.Options{})
	other := s.neighbour()
	for _, each := range []*space{s, other} {
		each.usePassword(quaytest.Password("admin"))
		each.converge(`quayTeams: [{name: devs, members: [alice]}], quayRepositories: [{name: web}]`)
	}
	assert.Equal(t, 1, s.signInAttempts())

	s.quay.Simulator.ExpireSessions()
	s.requireIdle()
	other.requireIdle()
	assert.Equal(t, 2, s.signInAttempts(), "an expired session is renewed, and not taken for an empty organization")

	s.quay.Simulator.MakeSessionsStale()
	s.remove(s.org())
	assert.False(t, s.existsInQuay())
	assert.Equal(t, 3, s.signInAttempts(), "deleting an organization takes a fresh sign-in")
}

func TestAWrongPasswordCausesNoStormOfSignIns(t *testing.T) {
	s := newSimulatedSpace(t, quaytest.Options{})
	s.usePassword("not-the-password")
	const organizations = 20
	var orgs []*api.QuayOrganization
	for i := range organizations {
		orgs = append(orgs, specify(s, named(s, fmt.Sprint("org", i), &api.QuayOrganization{}), `quaySecret: {name: `+secretName+`}`))
	}
	for _, org := range orgs {
		await(s, org, api.ReasonInvalidCredentials)
	}

	// The pause doubles from two seconds, so an eighth attempt would come later than the test's patience ends.
	assert.Less(t, s.signInAttempts(), 8)
	require.Empty(t, s.proxy.Requests().Writes())

	s.quay.Simulator.Advance(time.Hour)
	s.usePassword(quaytest.Password("admin"))
	for _, org := range orgs {
		await(s, org, api.ReasonConverged)
	}
}
