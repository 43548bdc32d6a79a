package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// credentialsKind says how an organization reaches Quay.
type credentialsKind string

const (
	withOwnSecret  credentialsKind = "a Secret"
	withConnection credentialsKind = "a connection"
)

const (
	openToGuests  = `allowAttachments: {namespaceSelector: {matchLabels: {quay: $org}}}, `
	lastingFields = openToGuests + `adoptionPolicy: Adopt,
		quayUsers: [{username: $org-dana, email: $org-dana@example.test, passwordSecretRef: {name: values, key: password}}], `
	fieldsAsReleased = lastingFields + `
		quayRobots: [{name: ci, rotateEvery: 30d, secret: {name: push, serviceAccounts: [builder]}}, {name: old, secret: {name: old, serviceAccounts: [builder]}}],
		quayTeams: [{name: devs, members: [alice, $org+ci]}, {name: temps}],
		quayApplications: [{name: portal, secret: {name: oauth}}],
		quayRepositories: [{name: web, perms: [{name: devs, type: team}], notifications: [
			{title: pushes, event: repo_push, method: webhook, urlSecretRef: {name: values, key: url}}]}]`
	trimmedFields = lastingFields + `
		quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}], quayTeams: [{name: devs}], quayRepositories: [{name: web}]`
	ownSecret = "quaySecret: {name: " + secretName + "}, "
)

func (u *upgrade) prepareOrganization(origin api.Ownership, credentials credentialsKind) {
	platform := u.newSpace()
	s, source := platform, ownSecret
	if credentials == withConnection {
		await(platform, platform.offer(`allow: [Adoption, Users, OutboundConnections]`), api.ReasonConverged)
		s, source = platform.customer(), platform.through()
	}
	if origin == api.OwnershipAdopted {
		s.byHand(s.quay.Client.CreateOrganization(s.Context(), s.name, ""))
		s.byHand(s.quay.EnsureUsers(s.Context(), s.name+"-dana"))
	}
	require.Equal(u, origin, s.settleAsReleased(source).Status.Ownership)
	s.askForRotation(s.org(), "ci@1")
	await(s, s.org(), api.ReasonConverged)
	require.Equal(u, 1, s.rotations())

	name := fmt.Sprintf("%s with %s", origin, credentials)
	u.expectNoChange(name, slices.Compact([]*space{s, platform})...)
	u.expect(name+"/it can be edited", s, func(s *space) {
		specify(s, s.org(), source+trimmedFields)
		s.assertTrimmed()
		s.askForRotation(s.org(), "ci@2")
		await(s, s.org(), api.ReasonConverged)
		assert.Equal(s, 2, s.rotations())
		assert.True(s, s.signsIn(s.deliveredLogin("push")))
	})
	u.expect(name+"/it can be deleted", s, func(s *space) {
		s.remove(s.org())
		assert.Equal(s, origin == api.OwnershipAdopted, s.existsInQuay(), "only an adopted organization stays")
		if origin == api.OwnershipAdopted {
			assert.True(s, s.signsIn(s.deliveredLogin("push")))
			s.awaitLinks("builder", "own", "push")
		} else {
			s.awaitGone(named(s, "push", &corev1.Secret{}))
			s.awaitLinks("builder", "own")
		}
		if credentials == withConnection {
			s.remove(platform.quayConnection())
		}
		s.remove(named(platform, secretName, &corev1.Secret{}))
	})
}

func (s *space) settleAsReleased(source string) *api.QuayOrganization {
	s.createValues("values", map[string]string{"password": "from-a-secret", "url": "https://" + upstreamRegistry + "/hook"})
	s.createAccount("builder", "own")
	return settle(s, s.org(), source+fieldsAsReleased, api.ReasonConverged)
}

// assertTrimmed checks that all is gone that trimmedFields leaves out, once the application's removal has been approved.
func (s *space) assertTrimmed() {
	s.approveWhatWaits()
	assert.NotContains(s, s.teams(), "temps")
	s.assertKept("old")
	assert.Empty(s, s.members("devs"))
	assert.Empty(s, s.teamGrants("web"))
	assert.Empty(s, s.applications())
	assert.Empty(s, got(s.quay.Client.ListNotifications(s.Context(), s.name, "web"))(s))
	s.awaitGone(named(s, "old", &corev1.Secret{}))
	s.awaitGone(named(s, "oauth", &corev1.Secret{}))
	s.awaitLinks("builder", "own", "push")
}

// prepareAttachments attaches resources of every kind, from the organization's namespace and from a guest's.
func (u *upgrade) prepareAttachments() {
	s := u.newSpace()
	guest := s.customer()
	s.createAccount("builder", "own")
	guest.createAccount("builder", "own")
	specify(s, s.org(), ownSecret+openToGuests)
	near, far := s.attachEachKind(s), s.attachEachKind(guest)
	for _, resource := range slices.Concat(near, far) {
		await(s, resource, api.ReasonConverged)
	}
	s.askForRotation(guest.quayRobot(guest.name), "1")
	await(s, guest.quayRobot(guest.name), api.ReasonConverged)
	require.Equal(u, 1, s.rotations())

	u.expectNoChange("attachments", s, guest)
	u.expect("attachments/they can be edited", guest, func(guest *space) {
		for _, resource := range []api.Resource{
			specify(guest, guest.quayTeam(guest.name), s.ref()+`members: [carol]`),
			specify(guest, guest.quayRobot(guest.name), s.ref()+`secret: {name: pull}`),
			specify(guest, guest.quayRepository(guest.name), s.ref()),
		} {
			await(guest, resource, api.ReasonConverged)
		}
		assert.Equal(guest, []string{"carol"}, s.within(guest.T).members(guest.name))
		assert.Empty(guest, s.within(guest.T).teamGrants(guest.name))
		guest.awaitLinks("builder", "own")
	})
	u.expect("attachments/they can be deleted", s, func(s *space) {
		for _, resource := range slices.Concat(near, far) {
			s.delete(resource)
		}
		s.assertDetached(s, near)
		s.assertDetached(guest, far)
	})
}

// attachEachKind adds a team, a robot and a repository to the space's organization, all named after their namespace.
func (s *space) attachEachKind(from *space) []api.Resource {
	return []api.Resource{
		specify(from, from.quayTeam(from.name), s.ref()+`members: [bob]`),
		specify(from, from.quayRobot(from.name), s.ref()+`secret: {name: pull, serviceAccounts: [builder]}`),
		specify(from, from.quayRepository(from.name), s.ref()+`perms: [{name: `+from.name+`, type: team}]`),
	}
}

// assertDetached checks that only the kept robot is left of attachEachKind's resources, once they are deleted.
func (s *space) assertDetached(from *space, resources []api.Resource) {
	for _, resource := range resources {
		s.awaitGone(resource)
	}
	assert.NotContains(s, s.teams(), from.name)
	s.assertKept(from.name)
	assert.NotContains(s, s.repositories(), from.name)
	s.awaitGone(named(from, "pull", &corev1.Secret{}))
	from.within(s.T).awaitLinks("builder", "own")
}

// prepareChangesInBetween edits and deletes while no manager runs. The current one then has no chance
// to make records of its own first, and must understand the release's.
func (u *upgrade) prepareChangesInBetween() {
	s, doomed := u.newSpace(), u.newSpace()
	guest := s.customer()
	guest.createAccount("builder", "own")
	s.settleAsReleased(ownSecret)
	doomed.settleAsReleased(ownSecret)
	attached := s.attachEachKind(guest)
	for _, resource := range attached {
		await(s, resource, api.ReasonConverged)
	}

	u.whileStopped = append(u.whileStopped, func() {
		specify(s, s.org(), ownSecret+trimmedFields)
		for _, resource := range append(attached, doomed.org()) {
			s.delete(resource)
		}
	})
	u.expect("during the upgrade/a spec is edited", s, (*space).assertTrimmed)
	u.expect("during the upgrade/attachments are deleted", s, func(s *space) { s.assertDetached(guest, attached) })
	u.expect("during the upgrade/an organization is deleted", doomed, func(s *space) {
		s.awaitGone(s.org())
		assert.False(s, s.existsInQuay())
		s.awaitGone(named(s, "push", &corev1.Secret{}))
		s.awaitLinks("builder", "own")
	})
}

func (u *upgrade) preparePendingRotation() {
	s := u.newSpace()
	s.converge(`quayRobots: [{name: ci, secret: {name: pull}}]`)
	before := s.deliveredLogin("pull")
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/regenerate") {
			http.Error(w, "not now", http.StatusServiceUnavailable)
			return
		}
		quay.ServeHTTP(w, r)
	})
	s.askForRotation(s.org(), "ci")
	require.True(u, await(s, s.org(), api.ReasonPartiallyApplied).Status.Robots[0].RotationPending)

	var refused int
	u.whileStopped = append(u.whileStopped, func() {
		s.proxy.Intercept(nil)
		refused = s.rotations()
	})
	u.expect("a pending rotation happens once", s, func(s *space) {
		await(s, s.org(), api.ReasonConverged)
		s.requireIdle()
		assert.Equal(s, refused+1, s.rotations())
		assert.NotEqual(s, before, s.deliveredLogin("pull"))
	})
}
