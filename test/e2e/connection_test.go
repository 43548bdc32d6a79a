package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestAConnectionShowsItsQuayOrWhyItCannotConnect(t *testing.T) {
	s := newSpace(t)
	s.remove(named(s, secretName, &corev1.Secret{}))
	down := quay.NewProxy()
	down.Close()
	customer := s.customer()
	org := settle(customer, customer.org(), s.through(), api.ReasonConnectionMissing)
	connection := s.offer(``)
	bothShow := func(reason, cause string) {
		status := await(s, connection, reason).Status
		assert.Contains(t, status.Condition(api.ConditionReady).Message, cause)
		assert.Empty(t, status.Identity)
		await(customer, org, reason)
	}
	bothShow(api.ReasonSecretMissing, secretName)

	secret := s.createValues(secretName, map[string]string{"quayToken": "DEADDEADDEADDEADDEADDEADDEADDEADDEADDEAD"})
	bothShow(api.ReasonInvalidSecret, "quayHost")
	s.patch(secret, `{"stringData": {"quayHost": "`+down.URL+`"}}`)
	bothShow(api.ReasonQuayUnavailable, "connection refused")
	s.patch(secret, `{"stringData": {"quayHost": "`+s.proxy.URL+`"}}`)
	bothShow(api.ReasonInvalidCredentials, "does not accept")
	assert.Empty(t, s.proxy.Requests().Writes())

	secret.Data, secret.StringData = nil, s.proxy.Credentials()
	require.NoError(t, cluster.Client.Update(t.Context(), secret))
	status, config := await(s, connection, api.ReasonConverged).Status, s.quayConfig()
	assert.Equal(t, s.proxy.URL, "http://"+status.Host)
	assert.Equal(t, s.quay.Username, status.Identity)
	assert.Equal(t, config.Version, status.Version)
	for _, flag := range []string{"AUTO_PRUNE", "ORG_MIRROR", "QUOTA_MANAGEMENT", "SUPERUSERS_FULL_ACCESS"} {
		assert.Equal(t, config.Features[flag], slices.Contains(status.Features, flag), flag)
	}
	await(customer, org, api.ReasonConverged)

	specify(s, connection, `secretRef: {namespace: $org, name: `+secretName+`}, namespaceSelector: {matchExpressions: [{key: quay, operator: In}]}`)
	assert.Contains(t, ready(await(s, connection, api.ReasonInvalidSpec)).Message, "spec.namespaceSelector")
	await(customer, org, api.ReasonNotAllowed)
}

func TestAConnectionAndItsSecretAreHeldWhileAnOrganizationNeedsThem(t *testing.T) {
	s := newSpace(t)
	connection, secret := await(s, s.offer(``), api.ReasonConverged), named(s, secretName, &corev1.Secret{})
	customer, latecomer := s.customer(), s.customer()
	settle(customer, customer.org(), s.through(), api.ReasonConverged)

	s.delete(connection)
	s.delete(secret)
	assert.Contains(t, ready(await(s, connection, api.ReasonInUse)).Message, customer.name+"/"+customer.name)
	settle(customer, customer.org(), s.through()+`quayTeams: [{name: devs}]`, api.ReasonConverged)
	assert.Contains(t, customer.teams(), "devs")
	settle(latecomer, latecomer.org(), s.through(), api.ReasonConnectionMissing)

	customer.remove(customer.org())
	assert.False(t, customer.existsInQuay())
	s.awaitGone(connection)
	s.awaitGone(secret)
	assert.False(t, latecomer.existsInQuay())
}

func TestTighteningAConnectionStopsWritesAndDeletesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		tighten func(platform, customer *space)
		names   string
	}{
		"a shorter allow list":   {func(platform, _ *space) { platform.offer(``) }, "PublicRepositories"},
		"a namespace unlabelled": {func(_, customer *space) { customer.setQuayLabel("") }, "namespaceSelector"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			const allow = `allow: [PublicRepositories]`
			s.offer(allow)
			customer := s.customer()
			org := settle(customer, customer.org(), s.through()+`deletionPolicy: Delete, quayRepositories: [{name: web, visibility: public}]`, api.ReasonConverged)
			robot := settle(customer, customer.quayRobot("ci"), customer.ref()+`secret: {name: pull}`, api.ReasonConverged)
			refused := func() {
				tc.tighten(s, customer)
				assert.Contains(t, ready(await(customer, org, api.ReasonNotAllowed)).Message, tc.names)
				await(customer, robot, api.ReasonNotAllowed)
			}

			s.requireNoWrite(func() {
				refused()
				settle(customer, customer.quayTeam("devs"), customer.ref(), api.ReasonNotAllowed)
				assert.True(t, customer.signsIn(customer.deliveredLogin("pull")))
			})

			s.offer(allow)
			customer.setQuayLabel(s.name)
			await(customer, customer.quayTeam("devs"), api.ReasonConverged)

			s.requireNoWrite(func() {
				refused()
				customer.remove(robot)
				customer.remove(org)
			})
			assert.Contains(t, customer.robots(), "ci")
			assert.Contains(t, customer.repositories(), "web")
		})
	}
}

func TestAnOrganizationMovesBetweenItsSecretAndAConnectionWithNoWrite(t *testing.T) {
	s := newSpace(t)
	const contents = `quayRobots: [{name: ci, secret: {name: pull}}], quayTeams: [{name: devs, members: [alice]}], quayRepositories: [{name: web}]`
	platform := s.neighbour()
	platform.offer(``)
	s.setQuayLabel(platform.name)
	s.converge(contents)
	delivered := s.storedSecret("pull")

	s.requireNoWrite(func() {
		settle(s, s.org(), platform.through()+contents, api.ReasonConverged)
		s.remove(named(s, secretName, &corev1.Secret{}))
		s.requireIdle()

		s.createValues(secretName, s.proxy.Credentials())
		s.converge(contents)
		platform.remove(platform.quayConnection())
		platform.remove(named(platform, secretName, &corev1.Secret{}))
		s.requireIdle()
	})

	assert.Equal(t, delivered, s.storedSecret("pull"))
}

func TestTheDefaultQuotaAppliesUntilAnOrganizationMayDeclareItsOwn(t *testing.T) {
	s := newSpace(t)
	connection := s.offer(`defaultQuota: {limit: 50Gi}`)
	customer := s.customer()
	settle(customer, customer.org(), s.through(), api.ReasonConverged)
	assert.Equal(t, customer.plainQuota(50<<30), customer.storage())

	s.offer(`defaultQuota: {limit: 60Gi, rejectPercent: 100}`)
	want, reason := storage{bytes: 60 << 30, reject: 100}, api.ReasonConverged
	if s.refusesQuotaLimits() {
		want.reject, reason = 0, api.ReasonUnsupported
		assert.Regexp(t, "spec.defaultQuota.*FEATURE_SUPERUSERS_FULL_ACCESS", ready(await(s, connection, reason)).Message)
	}
	customer.resync(reason)
	assert.Equal(t, want, customer.storage())

	s.offer(`defaultQuota: {limit: 60Gi}, allow: [Quota]`)
	settle(customer, customer.org(), s.through()+`quayQuota: {limit: 1Ti}`, api.ReasonConverged)
	assert.Equal(t, customer.plainQuota(1<<40), customer.storage())
}
