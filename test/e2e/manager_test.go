package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// These take turns on one control plane, since each runs managers of its own.
func TestManagersWithOtherFlags(t *testing.T) {
	own := startOwnCluster(t, rig.ClusterOptions{})
	watchForLeaks(t, own)
	t.Run("resyncs repair drift unasked, and idle ones are quiet", func(t *testing.T) { periodicResyncs(t, own) })
	t.Run("a standby takes over from the leader", func(t *testing.T) { leaderHandOver(t, own) })
	t.Run("a namespace's deletion outlives a crash", func(t *testing.T) { crashInNamespaceDeletion(t, own) })
	t.Run("a Quay that is down holds a namespace only so long", func(t *testing.T) { namespaceDeletionWithQuayDown(t, own) })
}

func periodicResyncs(t *testing.T, own *rig.Cluster) {
	m := startOwnManager(t, own, "--resync-period=1s")
	s := newSpaceIn(t, own, quay, quay.NewProxy())
	s.converge(`quayRobots: [{name: ci, secret: {name: ci-push, serviceAccounts: [default]}}], quayTeams: [{name: devs, members: [alice]}]`)
	awaitQuiet := func() {
		quiet := func(t require.TestingT) float64 {
			metrics, err := m.Metrics(s.Context())
			require.NoError(t, err)
			count, _ := metrics.Sum("quay_operator_resyncs_total", map[string]string{"read": "quiet"})
			return count
		}
		before := quiet(s)
		s.eventually(func(c *assert.CollectT) { assert.Greater(c, quiet(c), before) })
	}
	// A resync reads the organization once, and only after the one before has ended.
	awaitResyncs := func(n int) {
		started := func() int {
			return len(s.proxy.Requests().Where(func(r quaytest.Request) bool { return r.Path == "/api/v1/organization/"+s.name }))
		}
		enough := started() + n + 1
		s.eventually(func(c *assert.CollectT) { assert.GreaterOrEqual(c, started(), enough) })
	}

	awaitQuiet()
	s.byHand(s.quay.Client.RemoveTeamMember(t.Context(), s.name, "devs", "alice"))
	s.awaitSeries(m, "quay_operator_drift_repairs_total", map[string]string{"namespace": s.name}, 1)
	assert.Equal(t, []string{"alice"}, s.members("devs"))
	assert.Len(t, s.events("DriftRepaired"), 1)

	awaitQuiet()
	before := len(got(own.OperatorRequests())(s))
	require.NotZero(t, before)
	for _, request := range s.during(func() { awaitResyncs(2) }) {
		assert.Regexp(t, "^GET /api/v1/organization/"+s.name+"(/aggregatelogs)?$", request.String())
	}
	assert.Empty(t, got(own.OperatorRequests())(s)[before:], "a quiet resync asks nothing of Kubernetes")
	s.remove(s.org())
}

func leaderHandOver(t *testing.T, own *rig.Cluster) {
	leader := startOwnManager(t, own, "--leader-elect")
	s := newSpaceIn(t, own, quay, quay.NewProxy())
	holder := func() string {
		lease := &coordinationv1.Lease{}
		require.NoError(t, own.Client.Get(t.Context(), client.ObjectKey{Namespace: rig.OperatorNamespace, Name: "quay-config-operator"}, lease))
		if *lease.Spec.HolderIdentity != "" {
			assert.EqualValues(t, 137, *lease.Spec.LeaseDurationSeconds)
		}
		return *lease.Spec.HolderIdentity
	}
	s.converge(``)
	first := holder()

	standby := startOwnManager(t, own, "--leader-elect")
	s.converge(`quayTeams: [{name: devs}]`)
	_, worked := got(standby.Metrics(t.Context()))(s).Sum("quay_operator_quay_requests_total", nil)
	assert.False(t, worked, "the standby has sent nothing to Quay")
	assertProbesPass(t, standby)

	require.NoError(t, leader.Stop())
	assert.NotEqual(t, first, holder(), "a leader that stops gives up the Lease")
	writes := s.during(func() { s.converge(`quayTeams: [{name: devs}, {name: ops}]`) }).Writes()
	assert.Equal(t, []string{"PUT /api/v1/organization/" + s.name + "/team/ops"}, writes.Strings())
	s.remove(s.org())
	assert.False(t, s.existsInQuay())
}

func TestTheProbesPassWhileQuayIsDown(t *testing.T) {
	s := newSpace(t)
	s.proxy.Close()
	s.declare(``)
	await(s, s.org(), api.ReasonQuayUnavailable)

	assertProbesPass(t, manager)

	s.remove(s.org())
}

func assertProbesPass(t *testing.T, m *rig.Manager) {
	t.Helper()
	for _, path := range []string{"/healthz", "/readyz"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+m.ProbeAddress+path, nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, http.StatusOK, response.StatusCode, path)
	}
}

func TestAResourcesSeriesNameItsKindAndGoWithIt(t *testing.T) {
	s := newSpace(t)
	org := s.converge(``)

	s.awaitSeries(manager, "resource_created_at_seconds", map[string]string{
		"namespace": s.name, "name": s.name, "group": api.Group, "version": api.GroupVersion.Version, "kind": "QuayOrganization",
	}, float64(org.CreationTimestamp.Unix()))
	s.awaitSeries(manager, "quay_operator_resource_ready", map[string]string{"namespace": s.name, "kind": "QuayOrganization", "reason": api.ReasonConverged}, 1)

	s.remove(s.org())
	s.eventually(func(c *assert.CollectT) {
		metrics, err := manager.Metrics(t.Context())
		require.NoError(c, err)
		assert.NotContains(c, metrics.Text, s.name)
	})
}
