package e2e

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// startOwnCluster starts a control plane without a manager, and has the test run beside the others.
func startOwnCluster(t *testing.T, options rig.ClusterOptions) *rig.Cluster {
	t.Parallel()
	own, err := rig.StartCluster(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, own.Stop()) })
	return own
}

// startOwnManager runs a manager until the test ends, and holds it to the same checks as the shared one.
func startOwnManager(t *testing.T, in *rig.Cluster, flags ...string) *rig.Manager {
	m, err := in.StartManager(t.Context(), rig.ManagerOptions{Binary: managerBinary, Flags: flags})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, leaks.readManager(context.WithoutCancel(t.Context()), m))
		assert.NoError(t, m.Stop())
		assert.NoError(t, m.Check())
		if log, _ := m.Log(); t.Failed() {
			t.Logf("the end of the manager's log:\n%s", log[max(0, len(log)-8000):])
		}
	})
	return m
}

// awaitSeries waits until the series that carry these labels add up to a value.
func (s *space) awaitSeries(m *rig.Manager, name string, labels map[string]string, want float64) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		metrics, err := m.Metrics(s.Context())
		require.NoError(c, err)
		sum, found := metrics.Sum(name, labels)
		require.True(c, found, "no series %s%v", name, labels)
		assert.InDelta(c, want, sum, 0, name)
	})
}
