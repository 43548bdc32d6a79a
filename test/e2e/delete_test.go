package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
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

func TestAnImageWithoutALiveTagHoldsADeletion(t *testing.T) {
	for name, leaveImage := range map[string]func(*space){
		"pushed by digest": func(s *space) { s.byHand(s.quay.PushByDigest(s.Context(), s.name, "web")) },
		"in the time machine": func(s *space) {
			s.byHand(s.quay.PushTag(s.Context(), s.name, "web", imageTag))
			s.byHand(s.quay.DeleteTag(s.Context(), s.name, "web", imageTag))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpaceIf(t, quay.Config.Features["QUOTA_MANAGEMENT"], quaytest.Options{})
			s.converge(`quayRepositories: [{name: web}]`)
			leaveImage(s)
			require.False(t, s.repositories()["web"].HasTags)

			s.requireNoWrite(func() {
				assert.Contains(t, fmt.Sprint(s.converge(``).Status.Unmanaged), `repository "web"`)
				s.delete(s.org())
				assert.Contains(t, ready(await(s, s.org(), api.ReasonHasImages)).Message, `"web"`)
			})
		})
	}
}

func TestAnOrganizationWithoutImagesIsNotEmptyWhileItHoldsWhatIsNotTheSpecs(t *testing.T) {
	for says, add := range map[string]func(*space){
		`token of robot "manual"`: func(s *space) { got(s.quay.Client.CreateRobot(s.Context(), s.name, "manual", "", nil))(s) },
		`client secret of application "manual"`: func(s *space) {
			got(s.quay.Client.CreateApplication(s.Context(), s.name, quayclient.Application{Name: "manual"}))(s)
		},
		`repository "spared"`: func(s *space) {
			s.remove(settle(s, s.quayRepository("spared"), s.ref()+`deletionPolicy: Orphan`, api.ReasonConverged))
		},
	} {
		t.Run(says, func(t *testing.T) {
			s := newSpace(t)
			s.converge(`quayRobots: [{name: ci}], quayApplications: [{name: portal}]`)
			add(s)

			s.delete(s.org())
			org := await(s, s.org(), api.ReasonApprovalRequired)
			assert.Contains(t, ready(org).Message, says)
			assert.Len(t, org.Status.PendingChanges, 1)
			assert.True(t, s.existsInQuay())

			s.approve(org.Status.ApprovalCode)
			s.awaitGone(s.org())
			assert.False(t, s.existsInQuay())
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
