package e2e

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

const baselinePrune = `quayPrune: [{method: date, value: 30d, tagPattern: "^pr-"}]`

func (u *upgrade) prepareCopy() {
	s := u.newSpace()
	guest := s.customer()
	guest.createAccount("builder", "own")
	s.converge(`quayRobots: [{name: pull, ` + shareWithCustomers + `}]`)
	settle(guest, guest.quayPullSecret("images"), s.ref()+`robot: pull, serviceAccounts: [builder]`, api.ReasonConverged)
	first := guest.deliveredLogin("images")

	u.expectNoChange("a copy", s, guest)
	u.expect("a copy/it follows a rotation", s, func(s *space) {
		s.askForRotation(s.org(), "pull")
		second := guest.within(s.T).awaitLogin("images", func(login registryLogin) bool { return login != first })
		assert.True(s, s.signsIn(second))
	})
	u.expect("a copy/it goes with its resource", guest, func(guest *space) {
		guest.remove(guest.quayPullSecret("images"))
		guest.awaitGone(named(guest, "images", &corev1.Secret{}))
		guest.awaitLinks("builder", "own")
	})
}

// prepareBaseline gives an organization with an image all that a connection can impose.
func (u *upgrade) prepareBaseline() {
	const baseline = `baseline: {quayTeams: [{name: security, members: [bob]}], quayRepositoryPerms: [{name: security, type: team}],
			quayDefaultPerms: [{name: security, type: team}], ` + baselinePrune + `}`
	// A denial reaches the organizations of the other stories too.
	platform, leaver := u.newSpace(), rig.UniqueName("leaver")
	denial := `deniedUsers: [` + leaver + `], `
	platform.offer(denial + baseline)
	s := platform.customer()
	org := settle(s, s.org(), platform.through()+`quayTeams: [{name: devs, members: [alice, `+leaver+`]}], quayRepositories: [{name: web}]`, api.ReasonConverged)
	require.NotEmpty(u, org.Status.Policy.Digest)
	require.Equal(u, []string{"alice"}, s.members("devs"))
	require.Len(u, s.prunePolicies(""), 1)
	s.byHand(s.quay.PushTag(s.Context(), s.name, "web", imageTag))
	platform.awaitFleet(0)

	u.expectNoChange("a baseline and a denial", s, platform)
	u.expect("a baseline and a denial/the baseline can be dropped, and the denial stays", s, func(s *space) {
		platform.within(s.T).offer(denial)
		s.eventually(func(c *assert.CollectT) {
			assert.NotContains(c, s.teams(), "security")
			assert.Empty(c, s.prunePolicies(""))
		})
		assert.Equal(s, []string{"alice"}, s.members("devs"))
	})
}

// prepareWaitingBaseline leaves an organization with an image that has lost its own prune policy, so that the baseline's waits.
func (u *upgrade) prepareWaitingBaseline() {
	platform := u.newSpace()
	platform.offer(`baseline: {` + baselinePrune + `}`)
	s := platform.customer()
	fields := platform.through() + `quayRepositories: [{name: web}], `
	settle(s, s.org(), fields+`quayPrune: [{method: tags, value: 100}]`, api.ReasonConverged)
	s.byHand(s.quay.PushTag(s.Context(), s.name, "web", imageTag))
	settle(s, s.org(), fields, api.ReasonApprovalRequired)

	u.expectNoChange("a baseline's prune policy", s)
	u.expect("a baseline's prune policy/it waits until it is approved", s, func(s *space) {
		assert.Empty(s, s.prunePolicies(""))
		s.approveWhatWaits()
		assert.Len(s, s.prunePolicies(""), 1)
	})
}
