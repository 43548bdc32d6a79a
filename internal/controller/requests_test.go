package controller_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// metered is a world that counts the requests of each pass over one organization.
type metered struct {
	*world
	name string
	sent atomic.Int64
}

func meter(w *world, name string, quay http.RoundTripper) *metered {
	m := &metered{world: w, name: name}
	w.relay = func(request *http.Request) (*http.Response, error) {
		m.sent.Add(1)
		return quay.RoundTrip(request)
	}
	return m
}

func inSimulator(t *testing.T, test func(*metered)) {
	inWorld(t, quaytest.Options{}, func(w *world) { test(meter(w, orgName, w.quay)) })
}

// inAnyQuay uses the Quay of QUAY_URL and QUAY_TOKEN, if there is one.
func inAnyQuay(t *testing.T, test func(*metered)) {
	if os.Getenv("QUAY_URL") == "" {
		inSimulator(t, test)
		return
	}
	registry, err := rig.StartQuay(t.Context(), quaytest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, registry.Stop(context.WithoutCancel(t.Context()))) })
	require.NoError(t, registry.EnsureUsers(t.Context(), "alice", "bob", "carol"))
	test(meter(newWorld(t, quaytest.Options{}).connectTo(registry), rig.UniqueName("count"), http.DefaultTransport))
}

func (w *world) connectTo(registry *rig.Quay) *world {
	w.relay = http.DefaultTransport.RoundTrip
	var credentials []string
	for key, value := range registry.Credentials() {
		credentials = append(credentials, key, value)
	}
	w.setSecret("quay", credentials...)
	return w
}

// passes makes so many, and returns the requests of each.
func (m *metered) passes(count int) (requests []int) {
	for range count {
		m.sent.Store(0)
		_, err := m.operator.Organizations.Reconcile(m.Context(), request(namespace, m.name))
		require.NoError(m, err)
		ready := find[*api.QuayOrganization](m.world, m.name).Status.Condition(api.ConditionReady)
		require.Equal(m, api.ReasonConverged, ready.Reason, ready.Message)
		requests = append(requests, int(m.sent.Load()))
	}
	m.Logf("requests: %v", requests)
	return requests
}

func TestTheRequestsForTheTeamOrganization(t *testing.T) {
	inAnyQuay(t, func(m *metered) {
		org := &api.QuayOrganization{}
		require.NoError(m, yaml.Unmarshal([]byte(strings.ReplaceAll(schematest.TeamOrg, "teamorg", m.name)), org))
		m.use(org)
		assert.Equal(m, []int{116, 19, 2}, m.passes(3), "a first run, a full read and an idle resync")
		m.annotate(find[*api.QuayOrganization](m.world, m.name), api.ReconcileAnnotation, "now")
		assert.Equal(m, []int{19}, m.passes(1), "a full read on request")
	})
}

// addMemberBeside returns the requests for one more member, and for the two resyncs after that.
func (m *metered) addMemberBeside(repositories int) []int {
	const spec = "{quayTeams: [{name: devs, members: [%s]}], quayRepositories: [{name: app, prune: [{method: tags, value: 5}], perms: [{name: carol}]}]}"
	withMembers := func(members string) {
		m.use(specs.WithRepositories(specs.Organization(m.name, fmt.Sprintf(spec, members)), repositories))
	}
	withMembers("alice")
	// Quay can answer 500 when an organization's first prune policies are made side by side, so this pass need not succeed.
	_, err := m.operator.Organizations.Reconcile(m.Context(), request(namespace, m.name))
	require.NoError(m, err)
	require.Greater(m, slices.Max(m.passes(3)), 2*repositories, "a full read asks each repository")
	withMembers("alice, bob")
	return m.passes(3)
}

func TestTheRequestsForOneMoreMember(t *testing.T) {
	t.Run("beside 150 repositories", func(t *testing.T) {
		inAnyQuay(t, func(m *metered) { assert.Equal(m, []int{11, 10, 3}, m.addMemberBeside(150)) })
	})
	t.Run("beside 2,000, each read takes one more for each page of them", func(t *testing.T) {
		inSimulator(t, func(m *metered) { assert.Equal(m, []int{11 + 18, 10 + 18, 3}, m.addMemberBeside(2000)) })
	})
}
