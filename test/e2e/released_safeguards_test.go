package e2e

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// approveWhatWaits approves with the code that the running manager shows, and waits until all is done.
func (s *space) approveWhatWaits() {
	s.Helper()
	s.approve(await(s, s.org(), api.ReasonApprovalRequired).Status.ApprovalCode)
	await(s, s.org(), api.ReasonConverged)
}

func (u *upgrade) prepareKeptRobot() {
	const keep = `safeguards: {keepRobotsFor: 30d}, `
	s := u.newSpace()
	s.converge(keep + robotsWithSecrets(1))
	login := s.deliveredLogin("pull0")
	require.Len(u, s.converge(keep).Status.KeptRobots, 1)

	u.expectNoChange("a kept robot", s)
	u.expect("a kept robot/it comes back with its token", s, func(s *space) {
		assert.Empty(s, s.converge(keep+robotsWithSecrets(1)).Status.KeptRobots)
		assert.Equal(s, login, s.deliveredLogin("pull0"))
	})
}

// prepareWaitingRemoval leaves one removal that is within the limit by itself. It waits only because status
// remembers the recent ones, and that the code in the annotation has been used.
func (u *upgrade) prepareWaitingRemoval() {
	const limit = ownSecret + `safeguards: {maxRemovals: 1}, `
	s := u.newSpace()
	settle(s, s.org(), limit+`quayTeams: [{name: devs}, {name: ops}]`, api.ReasonConverged)
	specify(s, s.org(), limit)
	s.approveWhatWaits()
	settle(s, s.org(), limit+`quayTeams: [{name: devs}]`, api.ReasonConverged)
	require.Len(u, settle(s, s.org(), limit, api.ReasonApprovalRequired).Status.Safeguards.UsedApprovals, 1)

	u.expectNoChange("a removal that waits", s)
	u.expect("a removal that waits/it can be approved", s, func(s *space) {
		assert.Contains(s, s.teams(), "devs")
		s.approveWhatWaits()
		assert.NotContains(s, s.teams(), "devs")
	})
}

// prepareWaitingSecret leaves a Secret whose QuayRobot is gone, while the removal of its robot waits.
func (u *upgrade) prepareWaitingSecret() {
	s := u.newSpace()
	s.createAccount("builder", "own")
	s.converge(`safeguards: {maxRemovals: 0}`)
	settle(s, s.quayRobot("ci"), s.ref()+`secret: {name: pull, serviceAccounts: [builder]}`, api.ReasonConverged)
	s.remove(s.quayRobot("ci"))
	await(s, s.org(), api.ReasonApprovalRequired)

	u.expectNoChange("a Secret that outlives its resource", s)
	u.expect("a Secret that outlives its resource/it goes with its robot", s, func(s *space) {
		assert.True(s, s.signsIn(s.deliveredLogin("pull")))
		s.approveWhatWaits()
		s.awaitGone(named(s, "pull", &corev1.Secret{}))
		s.awaitLinks("builder", "own")
	})
}

func (u *upgrade) prepareWaitingPrunePolicy() {
	const fields = ownSecret + `safeguards: {maxRemovals: 0}, quayRepositories: `
	s := u.newSpace()
	settle(s, s.org(), fields+`[{name: web, prune: [{method: tags, value: 1, tagPattern: "^pr-"}]}]`, api.ReasonConverged)
	s.byHand(s.quay.PushTag(s.Context(), s.name, "web", imageTag))
	settle(s, s.org(), fields+`[{name: web, prune: [{method: tags, value: 1}]}]`, api.ReasonApprovalRequired)

	u.expectNoChange("a prune policy that lost its pattern", s)
	u.expect("a prune policy that lost its pattern/it waits until it is approved", s, func(s *space) {
		assert.Empty(s, s.prunePolicies("web"))
		s.approveWhatWaits()
		assert.Len(s, s.prunePolicies("web"), 1)
	})
}
