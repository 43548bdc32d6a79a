package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// assertKept checks that a robot is kept: it is still in Quay, and has no access there.
func (s *space) assertKept(name string) {
	s.Helper()
	org := s.org()
	require.NoError(s, s.cluster.Client.Get(s.Context(), s.key(s.name), org))
	assert.True(s, slices.ContainsFunc(org.Status.KeptRobots, func(kept api.KeptRobot) bool { return kept.Name == name }), "%q among %v", name, org.Status.KeptRobots)
	robot, exists := s.robots()[name]
	assert.True(s, exists, name)
	assert.Empty(s, robot.Teams, name)
	// Quay goes on listing a deleted repository, under another name.
	for repository := range s.repositories() {
		assert.NotContains(s, robot.Repositories, repository, name)
	}
}

func TestAKeptRobotCannotPullUntilItIsDeclaredAgain(t *testing.T) {
	s := newSpace(t)
	const with = `quayRobots: [{name: ci, secret: {name: pull}, federations: [{issuer: "https://ci.example.test", subject: main}]}],
			quayTeams: [{name: devs, members: [$org+ci]}], quayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}, {name: devs, type: team}]}]`
	s.converge(with)
	login := s.deliveredLogin("pull")
	pushed := s.push(login, "web")
	require.True(t, s.pulls(login, pushed))

	kept := s.converge(`quayTeams: [{name: devs}], quayRepositories: [{name: web, perms: [{name: devs, type: team}]}]`).Status.KeptRobots

	require.Len(t, kept, 1)
	assert.Equal(t, "ci", kept[0].Name)
	assert.Equal(t, login.Password, s.tokens()["ci"])
	assert.False(t, s.pulls(login, pushed))
	assert.Empty(t, s.pullSecrets())
	assert.Empty(t, got(s.quay.Client.GetRobotFederations(t.Context(), s.name, "ci"))(s))
	s.awaitEvent(status.ReasonSecretDeleted, `"pull"`)
	s.awaitGauge("quay_operator_kept_robots", 1)
	s.requireIdle()

	assert.Empty(t, s.converge(with).Status.KeptRobots)
	assert.Equal(t, login, s.deliveredLogin("pull"))
	assert.True(t, s.pulls(login, pushed))
	assert.Len(t, got(s.quay.Client.GetRobotFederations(t.Context(), s.name, "ci"))(s), 1)
	s.awaitGauge("quay_operator_kept_robots", 0)
}

func TestAKeptRobotIsDeletedWithoutAResyncWhenItsTimeIsOver(t *testing.T) {
	s := newSpace(t)
	const keep = `safeguards: {keepRobotsFor: 3s}, `
	s.converge(keep + robotsWithSecrets(1))

	s.converge(keep)

	s.awaitEvent(status.ReasonApplied, "loses its access now")
	s.eventually(func(c *assert.CollectT) {
		assert.Empty(c, s.robots())
		assert.Empty(c, await(s, s.org(), api.ReasonConverged).Status.KeptRobots)
	})
	assert.Empty(t, s.events(status.ReasonDriftRepaired))
	s.requireIdle()
}

func TestAKeptRobotHasItsOldTokenOnlyForItsOwnNamespace(t *testing.T) {
	s := newSpace(t)
	guest := s.customer()
	const guestsMayAdopt = `allowAttachments: {namespaceSelector: {matchLabels: {quay: $org}}, adoptionPolicy: Adopt}, `
	s.converge(guestsMayAdopt + robotsWithSecrets(2))
	first, second := s.deliveredLogin("pull0"), s.deliveredLogin("pull1")
	s.converge(guestsMayAdopt)

	settle(s, s.quayRobot("bot0"), s.ref()+`secret: {name: moved}`, api.ReasonConverged)
	settle(s, guest.quayRobot("bot1"), s.ref()+`secret: {name: theirs}`, api.ReasonConverged)

	assert.Equal(t, first, s.deliveredLogin("moved"))
	assert.True(t, s.signsIn(guest.deliveredLogin("theirs")))
	assert.False(t, s.signsIn(second))
}
