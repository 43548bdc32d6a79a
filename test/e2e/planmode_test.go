package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestPlanListsExactlyTheChangesThatApplyThenMakes(t *testing.T) {
	s := newSpace(t)
	before := s.converge(`quayTeams: [{name: devs, members: [alice, bob]}]`)
	const edited = `quayRobots: [{name: ci, secret: {name: ci-push}}], quayTeams: [{name: devs, members: [alice]}]`

	var planned *api.QuayOrganization
	requests := s.during(func() {
		s.declare(`mode: Plan, ` + edited)
		planned = await(s, s.org(), api.ReasonChangesPending)
	})

	removal := `remove member "bob" of team "devs"`
	if s.quay.Invites() {
		removal += " (invited)"
	}
	assert.Equal(t, []string{removal, `add robot "ci"`}, planned.Status.PendingChanges)
	assert.EqualValues(t, 2, planned.Status.PendingChangesCount)
	assert.Equal(t, before.Status.Inventory, planned.Status.Inventory)
	assert.NotEmpty(t, requests)
	assert.Empty(t, requests.Writes())
	assert.True(t, apierrors.IsNotFound(cluster.Client.Get(t.Context(), s.key("ci-push"), &corev1.Secret{})))

	assert.Len(t, s.during(func() { assert.Empty(t, s.converge(edited).Status.PendingChanges) }).Writes(), 2)
	assert.Empty(t, s.converge(`mode: Plan, `+edited).Status.PendingChanges)
}

func TestPlanForANewOrganizationClaimsNothingAndCapsItsList(t *testing.T) {
	s := newSpace(t)
	var teams []string
	for i := range api.MaxListed + 20 {
		teams = append(teams, fmt.Sprintf("{name: team%d}", i))
	}

	s.declare(`mode: Plan, quayTeams: [` + strings.Join(teams, ", ") + `]`)
	org := await(s, s.org(), api.ReasonChangesPending)

	require.Len(t, org.Status.PendingChanges, api.MaxListed)
	assert.Contains(t, org.Status.PendingChanges[0], "add organization")
	assert.EqualValues(t, len(teams)+2, org.Status.PendingChangesCount, "the teams, the organization and its marker")
	assert.Empty(t, org.Status.Ownership)
	assert.Empty(t, org.Finalizers)
	s.remove(s.org())
	assert.Empty(t, s.proxy.Requests().Writes())
	assert.False(t, s.existsInQuay())
}

func TestDeletingAResourceInPlanModeOrphans(t *testing.T) {
	s := newSpace(t)
	s.converge(`deletionPolicy: Delete, quayTeams: [{name: devs}]`)

	requests := s.during(func() {
		s.declare(`deletionPolicy: Delete, mode: Plan`)
		await(s, s.org(), api.ReasonChangesPending)
		s.remove(s.org())
	})

	assert.Empty(t, requests.Writes())
	assert.Contains(t, s.teams(), "devs")
}
