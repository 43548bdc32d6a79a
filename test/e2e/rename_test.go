package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func hostOf(proxy *rig.Proxy) string { return strings.TrimPrefix(proxy.URL, "http://") }

// reachBy replaces the space's credentials with those of a proxy, and lists these further names.
func (s *space) reachBy(proxy *rig.Proxy, listed string) {
	s.Helper()
	secret := named(s, secretName, &corev1.Secret{StringData: proxy.Credentials()})
	secret.StringData["quayRegistryHosts"], secret.Finalizers = listed, s.storedSecret(secretName).Finalizers
	require.NoError(s, s.cluster.Client.Update(s.Context(), secret))
}

func TestQuayGetsANewNameAndNoPullSecretIsEverMissingOrDead(t *testing.T) {
	s := newSpaceIf(t, quay.HasOwnUsers() && !quay.Config.Features["MAILING"], quaytest.Options{})
	leaver := s.newPerson("leaver").Username
	old, renamed := s.proxy, s.quay.NewProxy()
	other, err := rig.StartSimulator(t.Context(), quaytest.Options{})
	require.NoError(t, err)
	t.Cleanup(other.Close)

	const robots = `quayRobots: [{name: pull, ` + shareWithCustomers + `, secret: {name: images}}], `
	const rules = `organizationNames: Any, allow: [Reference], `
	spec := robots + `quayTeams: [{name: devs, members: [` + leaver + `]}]`
	s.offer(rules)
	s.converge(spec)
	tenant, reference, consumer := s.customer(), s.customer(), s.customer()
	settle(tenant, tenant.org(), s.through()+robots, api.ReasonConverged)
	settle(reference, reference.org(), s.through()+robots+`mode: Reference, quayOrgName: `+s.name, api.ReasonConverged)
	consumer.asksForPull(s)

	homes := []*space{s, tenant, reference, consumer}
	logins, secrets := map[*space]registryLogin{}, map[*space]*corev1.Secret{}
	for _, home := range homes {
		logins[home], secrets[home] = home.deliveredLogin("images"), home.storedSecret("images")
	}
	// Each Secret is the same object with the same login throughout.
	awaitEntries := func(hosts ...string) {
		t.Helper()
		for _, home := range homes {
			home.awaitSecret("images", func(c *assert.CollectT, secret *corev1.Secret) {
				var config struct{ Auths map[string]registryLogin }
				require.NoError(c, json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config))
				for login := range maps.Values(config.Auths) {
					assert.Equal(t, logins[home], login)
				}
				assert.Equal(t, secrets[home].UID, secret.UID)
				assert.ElementsMatch(c, hosts, slices.Collect(maps.Keys(config.Auths)))
			})
			assert.True(t, s.signsIn(logins[home]))
		}
	}

	// Another Quay has an organization and a robot of the same names.
	require.NoError(t, other.Client.CreateOrganization(t.Context(), s.name, s.name+"@example.test"))
	got(other.Client.CreateRobot(t.Context(), s.name, "pull", "", nil))(s)
	elsewhere := other.NewProxy()
	s.reachBy(elsewhere, hostOf(old))
	for _, home := range homes[:3] {
		assert.Contains(t, ready(await(s, home.org(), api.ReasonHostChanged)).Message, "another Quay")
	}
	_, report := s.pluginPlan(pluginOrganization(spec))
	assert.Contains(t, fmt.Sprint(report.Errors), api.ReasonHostChanged)
	awaitEntries(hostOf(old))
	assert.Empty(t, elsewhere.Requests().Writes().Strings())

	s.reachBy(renamed, hostOf(old))
	awaitEntries(hostOf(renamed), hostOf(old))
	assert.Equal(t, hostOf(renamed), await(s, s.org(), api.ReasonConverged).Status.Host)
	assert.Empty(t, renamed.Requests().Writes().Strings())
	assert.Equal(t, []string{leaver}, s.members("devs"))
	s.offer(rules + `deniedUsers: [` + leaver + `]`)
	s.eventually(func(c *assert.CollectT) { assert.Empty(c, s.members("devs")) })

	s.proxy = renamed
	old.Close()
	s.reachBy(renamed, "")
	awaitEntries(hostOf(renamed))
	s.remove(tenant.org())
	assert.False(t, tenant.existsInQuay())
	assert.Empty(t, tenant.secretNames())
}
