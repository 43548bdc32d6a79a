package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// robotsWithSecrets declares the robots bot0, bot1 and so on, with the Secrets pull0, pull1 and so on.
func robotsWithSecrets(count int) string {
	robots := make([]string, count)
	for i := range robots {
		robots[i] = fmt.Sprintf("{name: bot%d, secret: {name: pull%[1]d}}", i)
	}
	return "quayRobots: [" + strings.Join(robots, ", ") + "], "
}

func (s *space) tokens() map[string]string {
	s.Helper()
	tokens := map[string]string{}
	for name, robot := range s.robots() {
		require.NotEmpty(s, robot.Token)
		tokens[name] = robot.Token
	}
	return tokens
}

// secretIdentity differs if a Secret was deleted and made again, even with the same content.
type secretIdentity struct {
	uid    types.UID
	config string
}

func (s *space) pullSecrets() map[string]secretIdentity {
	s.Helper()
	var list corev1.SecretList
	require.NoError(s, s.cluster.Client.List(s.Context(), &list, client.InNamespace(s.name), client.MatchingFields{"type": string(corev1.SecretTypeDockerConfigJson)}))
	secrets := map[string]secretIdentity{}
	for _, secret := range list.Items {
		secrets[secret.Name] = secretIdentity{secret.UID, string(secret.Data[corev1.DockerConfigJsonKey])}
	}
	return secrets
}

func (s *space) approve(code string) {
	s.Helper()
	s.approveOn(s.org(), code)
}

func (s *space) approveOn(resource api.Resource, code string) {
	s.Helper()
	s.patch(resource, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, api.ApproveAnnotation, code))
}

func (s *space) awaitEvent(reason, part string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, strings.Join(s.events(reason), "\n"), part) })
}

func (s *space) awaitGauge(name string, want float64) {
	s.Helper()
	s.awaitSeries(manager, name, map[string]string{"namespace": s.name}, want)
}

func TestUnderMaxRemovalsAFileThatIsCutOffChangesNothing(t *testing.T) {
	s := newSpace(t)
	const robots = 12
	whole := `safeguards: {maxRemovals: 5}, ` + robotsWithSecrets(robots) +
		`quayRepositories: [{name: web, perms: [{name: bot0, type: robot, role: write}, {name: bot1, type: robot}, {name: alice}]}]`
	s.converge(whole)
	tokens, secrets, reader := s.tokens(), s.pullSecrets(), s.deliveredLogin("pull1")
	require.Len(t, secrets, robots)
	pushed := s.push(s.deliveredLogin("pull0"), "web")

	s.requireNoWrite(func() {
		s.declare(``)
		org := await(s, s.org(), api.ReasonApprovalRequired)
		require.NotEmpty(t, org.Status.ApprovalCode)
		assert.Regexp(t, "Revert.*"+api.ApproveAnnotation+"="+org.Status.ApprovalCode, ready(org).Message)
		for name := range tokens {
			assert.Contains(t, org.Status.PendingChanges, fmt.Sprintf("remove robot %q", name))
		}
		assert.Len(t, org.Status.PendingChanges, int(org.Status.PendingChangesCount))
		s.awaitEvent(api.ReasonApprovalRequired, org.Status.ApprovalCode)
		s.awaitGauge("quay_operator_waiting_removals", float64(org.Status.PendingChangesCount))

		s.resync(api.ReasonApprovalRequired)
		assert.Equal(t, org.Status.ApprovalCode, await(s, s.org(), api.ReasonApprovalRequired).Status.ApprovalCode)
		assert.Equal(t, secrets, s.pullSecrets())
		assert.True(t, s.pulls(reader, pushed))

		reverted := s.converge(whole).Status
		assert.Empty(t, reverted.PendingChanges)
		assert.Empty(t, reverted.ApprovalCode)
	})

	assert.Equal(t, tokens, s.tokens())
	assert.Equal(t, secrets, s.pullSecrets())
	assert.True(t, s.pulls(s.deliveredLogin("pull1"), pushed))
	assert.Empty(t, s.events(status.ReasonSecretDeleted))
	s.awaitGauge("quay_operator_waiting_removals", 0)
	s.requireIdle()
}

func TestAConnectionsSafeguardsHoldWhereTheyAreStricter(t *testing.T) {
	s := newSpace(t)
	s.offer(`safeguards: {maxRemovals: 1, keepRobotsFor: 7d}`)
	tenant := s.customer()
	own := s.through() + `safeguards: {maxRemovals: 100, keepRobotsFor: 1s}, `
	settle(tenant, tenant.org(), own+robotsWithSecrets(3), api.ReasonConverged)
	tokens := tenant.tokens()

	org := settle(tenant, tenant.org(), own+robotsWithSecrets(1), api.ReasonApprovalRequired)
	assert.Equal(t, api.Safeguards{MaxRemovals: new(api.Count(1)), KeepRobotsFor: "7d"}, org.Status.Safeguards.Safeguards)
	assert.Len(t, tenant.pullSecrets(), 3)

	tenant.approve(org.Status.ApprovalCode)
	assert.Len(t, await(tenant, tenant.org(), api.ReasonConverged).Status.KeptRobots, 2)
	assert.Len(t, tenant.pullSecrets(), 1)
	assert.Equal(t, tokens, tenant.tokens())
}

func TestADeletedQuayRobotGoesAtOnceWhileItsRobotAndSecretWait(t *testing.T) {
	for _, cascade := range []string{"background", "foreground"} {
		t.Run(cascade, func(t *testing.T) {
			s := newSpace(t)
			spec := s.ref() + `secret: {name: pull, serviceAccounts: [default]}`
			s.converge(`safeguards: {maxRemovals: 0}`)
			settle(s, s.quayRobot("ci"), spec, api.ReasonConverged)
			login := s.deliveredLogin("pull")
			s.awaitLinks("default", "pull")
			witness := s.dependentOf(await(s, s.quayRobot("ci"), api.ReasonConverged))

			s.requireNoWrite(func() {
				got(s.cluster.Kubectl(t.Context(), "delete", "quayrobot/ci", "--namespace="+s.name, "--cascade="+cascade, "--wait=false"))(s)
				s.awaitGone(s.quayRobot("ci"))
				s.awaitGone(witness)
				assert.Equal(t, []string{`remove robot "ci"`}, await(s, s.org(), api.ReasonApprovalRequired).Status.PendingChanges)
				assert.Equal(t, login, s.deliveredLogin("pull"))
				s.resync(api.ReasonApprovalRequired)
				assert.Equal(t, login, s.deliveredLogin("pull"))
				s.awaitLinks("default", "pull")

				settle(s, s.quayRobot("ci"), spec, api.ReasonConverged)
				assert.Empty(t, await(s, s.org(), api.ReasonConverged).Status.PendingChanges)
			})
			assert.Equal(t, login, s.deliveredLogin("pull"))

			s.remove(s.quayRobot("ci"))
			s.approve(await(s, s.org(), api.ReasonApprovalRequired).Status.ApprovalCode)
			await(s, s.org(), api.ReasonConverged)
			s.awaitGone(named(s, "pull", &corev1.Secret{}))
			s.awaitLinks("default")
			s.assertKept("ci")
		})
	}
}

// dependentOf creates an object whose end shows that the garbage collector has dealt with the deletion of its owner.
func (s *space) dependentOf(owner client.Object) client.Object {
	s.Helper()
	dependent := named(s, "witness", &corev1.ConfigMap{})
	require.NoError(s, controllerutil.SetOwnerReference(owner, dependent, s.cluster.Client.Scheme()))
	require.NoError(s, s.cluster.Client.Create(s.Context(), dependent))
	return dependent
}
