package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestAnOrganizationMadeByHandIsNeitherChangedNorDeleted(t *testing.T) {
	s := newSpace(t)
	s.byHand(s.quay.Client.CreateOrganization(t.Context(), s.name, ""))

	s.declare(`deletionPolicy: Delete, quayTeams: [{name: devs}]`)
	assert.Contains(t, ready(await(s, s.org(), api.ReasonAlreadyExists)).Message, "adoptionPolicy: Adopt")
	s.remove(s.org())

	assert.Empty(t, s.proxy.Requests().Writes())
	assert.True(t, s.existsInQuay())
}

func TestASecondResourceForOneOrganizationNeverWrites(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayTeams: [{name: devs}]`)
	later := s.neighbour()

	requests := s.during(func() {
		later.declare(`quayOrgName: ` + s.name + `, adoptionPolicy: Adopt, deletionPolicy: Delete`)
		assert.Contains(t, ready(await(later, later.org(), api.ReasonOwnedElsewhere)).Message, "/"+s.name+"/"+s.name)
		later.remove(later.org())
	})

	assert.Empty(t, requests.Writes())
	assert.Contains(t, s.teams(), "devs")
}

func TestImagesHoldADeletionUntilThePolicySaysOtherwise(t *testing.T) {
	for policy, stays := range map[api.DeletionPolicy]bool{api.DeletionDelete: false, api.DeletionOrphan: true} {
		t.Run(string(policy), func(t *testing.T) {
			s := newSpace(t)
			s.converge(`quayRepositories: [{name: web}]`)
			s.byHand(s.quay.PushTag(t.Context(), s.name, "web", "v1"))

			s.delete(s.org())
			assert.Regexp(t, `"web".*Delete.*Orphan`, ready(await(s, s.org(), api.ReasonHasImages)).Message)
			assert.True(t, s.repositories()["web"].HasTags)

			s.patch(s.org(), `{"spec": {"deletionPolicy": "`+string(policy)+`"}}`)
			s.awaitGone(s.org())
			assert.Equal(t, stays, s.existsInQuay())
		})
	}
}

func TestAResourceWhoseTokenNeverWorkedGoesAtOnce(t *testing.T) {
	s := newSpace(t)
	s.patch(named(s, secretName, &corev1.Secret{}), `{"stringData": {"quayToken": "DEADDEADDEADDEADDEADDEADDEADDEADDEADDEAD"}}`)
	s.declare(`deletionPolicy: Delete`)
	await(s, s.org(), api.ReasonInvalidCredentials)

	s.remove(s.org())

	assert.Empty(t, s.proxy.Requests().Writes())
}

func TestOrphanLeavesTheMarkerAndNeedsNoCredentials(t *testing.T) {
	s := newSpace(t)
	s.converge(`deletionPolicy: Orphan`)
	s.remove(named(s, secretName, &corev1.Secret{}))
	await(s, s.org(), api.ReasonSecretMissing)

	s.remove(s.org())

	assert.NotEmpty(t, s.marker().Owner)
	assert.False(t, s.marker().Released)
}
