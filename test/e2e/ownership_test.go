package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// adoptedBy returns the marker of an owner in the space's namespace.
func (s *space) adoptedBy(owner string) ownership.Marker {
	return ownership.Marker{Owner: owner, Adopted: true, ClusterUID: s.uidOf("kube-system"), NamespaceUID: s.uidOf(s.name)}
}

func (s *space) uidOf(name string) string {
	var namespace corev1.Namespace
	require.NoError(s, s.cluster.Client.Get(s.Context(), types.NamespacedName{Name: name}, &namespace))
	return string(namespace.UID)
}

func TestARestoredResourceResumesWithoutAWrite(t *testing.T) {
	s := newSpace(t)
	const contents = `quayRobots: [{name: ci}], quayTeams: [{name: devs, members: [alice, $org+ci]}], quayApplications: [{name: portal}],
		quayDefaultPerms: [{name: devs, type: team}], quayPrune: [{method: tags, value: 5}],
		quayRepositories: [{name: web, perms: [{name: ci, type: robot}], prune: [{method: date, value: 2w}]}]`
	first := s.converge(`deletionPolicy: Orphan, ` + contents)
	token := s.robots()["ci"].Token
	require.NotEmpty(t, token)
	s.remove(s.org())

	var restored *api.QuayOrganization
	requests := s.during(func() { restored = s.converge(contents) })

	assert.NotEqual(t, first.UID, restored.UID)
	assert.Empty(t, requests.Writes().Strings())
	assert.Equal(t, token, s.robots()["ci"].Token)
	assert.Equal(t, api.OwnershipCreated, restored.Status.Ownership)
	assert.Equal(t, first.Status.Inventory, restored.Status.Inventory)
}

func TestAnAdoptedOrganizationIsDeletedOnlyWhenThePolicySaysSo(t *testing.T) {
	for name, c := range map[string]struct {
		policy string
		stays  bool
	}{"by default": {"", true}, "DeleteIfEmpty": {"deletionPolicy: DeleteIfEmpty", false}} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			s.byHand(s.quay.Client.CreateOrganization(t.Context(), s.name, ""))
			s.byHand(s.quay.Client.PutTeam(t.Context(), s.name, "veterans", "member", nil))

			org := s.converge(`adoptionPolicy: Adopt, quayTeams: [{name: devs}], ` + c.policy)

			assert.Equal(t, api.OwnershipAdopted, org.Status.Ownership)
			assert.True(t, s.marker().Adopted)
			assert.Contains(t, s.teams(), "devs")
			assert.Contains(t, s.teams(), "veterans")
			assert.Equal(t, []string{`team "veterans"`}, org.Status.Unmanaged)

			s.remove(s.org())
			assert.Equal(t, c.stays, s.existsInQuay())
		})
	}
}

func TestTakeOverFromMovesAnOrganizationAndItsFormerOwnerStandsDown(t *testing.T) {
	s := newSpace(t)
	s.converge(`deletionPolicy: Delete, quayTeams: [{name: devs, members: [alice]}]`)
	former, heir := s.marker().Owner, s.neighbour()
	claim := `quayOrgName: ` + s.name + `, quayTeams: [{name: devs, members: [bob]}], takeOverFrom: `

	assert.Empty(t, s.during(func() {
		heir.declare(claim + former + "-not")
		assert.Contains(t, ready(await(heir, heir.org(), api.ReasonOwnedElsewhere)).Message, former)
	}).Writes())

	assert.Equal(t, api.OwnershipAdopted, heir.converge(claim+former).Status.Ownership)
	assert.Equal(t, heir.adoptedBy(strings.ReplaceAll(former, s.name, heir.name)), s.marker())

	assert.Empty(t, s.resync(api.ReasonOwnedElsewhere).Writes())
	stoodDown := await(s, s.org(), api.ReasonOwnedElsewhere)
	assert.Contains(t, ready(stoodDown).Message, heir.name)
	assert.Empty(t, stoodDown.Status.Ownership)
	assert.Empty(t, stoodDown.Status.Inventory)
	assert.Empty(t, s.during(func() { s.remove(s.org()) }).Writes())
	assert.Equal(t, []string{"bob"}, s.members("devs"))
}

func TestAFormerOwnerThatHasNotNoticedATakeOverDeletesNothing(t *testing.T) {
	s := newSpace(t)
	s.converge(`deletionPolicy: Delete`)
	s.neighbour().converge(`quayOrgName: ` + s.name + `, takeOverFrom: ` + s.marker().Owner)

	assert.Empty(t, s.during(func() { s.remove(s.org()) }).Writes())

	assert.True(t, s.existsInQuay())
}

func TestAMarkerDeletedByHandIsRestoredAsAdopted(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayTeams: [{name: devs}]`)
	owner := s.marker().Owner
	s.byHand(s.quay.Client.DeleteTeam(t.Context(), s.name, api.MarkerTeam))

	assert.Len(t, s.resync(api.ReasonConverged).Writes(), 1)

	assert.Equal(t, s.adoptedBy(owner), s.marker())
	s.remove(s.org())
	assert.True(t, s.existsInQuay(), "it might have been made again by someone else")
}

func TestAnOrganizationThatHasLostItsMarkerIsNotDeleted(t *testing.T) {
	s := newSpace(t)
	s.converge(`deletionPolicy: Delete`)
	s.byHand(s.quay.Client.DeleteTeam(t.Context(), s.name, api.MarkerTeam))

	assert.Empty(t, s.during(func() { s.remove(s.org()) }).Writes())

	assert.True(t, s.existsInQuay())
}

func TestAReleasedMarkerCountsAsNoneUntilTheOrganizationIsAdopted(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayTeams: [{name: devs}]`)
	owner := s.marker().Owner
	s.byHand(s.quay.Client.PutTeam(t.Context(), s.name, api.MarkerTeam, "member", new(ownership.Marker{Owner: owner, Released: true}.String())))

	assert.Empty(t, s.resync(api.ReasonAlreadyExists).Writes())

	s.converge(`adoptionPolicy: Adopt, quayTeams: [{name: devs}]`)
	assert.Equal(t, s.adoptedBy(owner), s.marker())
}

func TestNothingIsSentToAnotherHostThanTheOneThatWasClaimed(t *testing.T) {
	s := newSpace(t)
	s.converge(`deletionPolicy: Delete, quayTeams: [{name: devs}]`)
	// It shows the same organization and marker, as a copy of the registry would.
	other := s.quay.NewProxy()
	pointAt := func(url string) {
		s.patch(named(s, secretName, &corev1.Secret{}), fmt.Sprintf(`{"stringData": {"quayHost": %q}}`, url))
	}

	pointAt(other.URL)
	message := ready(await(s, s.org(), api.ReasonHostChanged)).Message
	assert.Regexp(t, strings.ReplaceAll(s.proxy.URL+".*"+other.URL+".*Orphan", "http://", ""), message)

	s.declare(`deletionPolicy: Delete, quayTeams: [{name: ops}]`)
	await(s, s.org(), api.ReasonHostChanged)
	s.delete(s.org())
	await(s, s.org(), api.ReasonHostChanged)
	assert.Contains(t, s.teams(), "devs")

	pointAt(s.proxy.URL)
	s.awaitGone(s.org())
	assert.False(t, s.existsInQuay())
	assert.Empty(t, other.Requests())
}

func TestTheSecretIsHeldForAsLongAsADeletionWouldNeedIt(t *testing.T) {
	s := newSpace(t)
	s.converge(``)
	second := named(s, s.name+"-second", &api.QuayOrganization{Spec: api.QuayOrganizationSpec{QuaySecret: &api.LocalReference{Name: secretName}}})
	require.NoError(t, cluster.Client.Create(t.Context(), second))
	await(s, second, api.ReasonConverged)
	secret := named(s, secretName, &corev1.Secret{})

	s.delete(secret)
	s.resync(api.ReasonConverged)
	assert.Contains(t, ready(await(s, s.org(), api.ReasonConverged)).Message, "is being deleted")

	s.remove(second)
	s.resync(api.ReasonConverged)
	require.NoError(t, cluster.Client.Get(t.Context(), s.key(secretName), secret))
	assert.Equal(t, []string{api.InUseFinalizer}, secret.Finalizers)

	s.remove(s.org())
	s.awaitGone(secret)
	assert.False(t, s.existsInQuay())
}

func TestTheSecretIsFreedOnceThePolicyIsOrphan(t *testing.T) {
	s := newSpace(t)
	s.converge(``)
	secret := named(s, secretName, &corev1.Secret{})
	s.delete(secret)

	s.declare(`deletionPolicy: Orphan`)

	s.awaitGone(secret)
	await(s, s.org(), api.ReasonSecretMissing)
}

// Quay takes "_" for a wildcard when it lists and deletes an organization's robots.
func TestAnotherOrganizationsRobotsAreNeitherRemovedNorDeletedAlong(t *testing.T) {
	s := newSpace(t)
	s.byHand(s.quay.Client.CreateOrganization(t.Context(), s.name, ""))
	got(s.quay.Client.CreateRobot(t.Context(), s.name, "theirs", "", nil))(s)

	org := s.converge(`quayOrgName: ` + strings.ReplaceAll(s.name, "-", "_") + `, deletionPolicy: Delete, unmanagedAccess: Remove, quayRobots: [{name: ours}]`)
	assert.Empty(t, org.Status.Unmanaged)

	s.delete(s.org())
	assert.Contains(t, ready(await(s, s.org(), api.ReasonConflict)).Message, s.name+"+theirs")
	s.patch(s.org(), `{"spec": {"deletionPolicy": "Orphan"}}`)
	s.awaitGone(s.org())

	assert.Empty(t, s.proxy.Requests().Where(func(r quaytest.Request) bool { return r.Method == http.MethodDelete }))
	assert.Contains(t, s.robots(), "theirs")
}
