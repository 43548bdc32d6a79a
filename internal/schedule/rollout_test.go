package schedule

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// yield returns a channel that holds the result of Yield, once that has returned.
func (l *line) yield(ctx context.Context, name string) <-chan error {
	result := make(chan error, 1)
	go func() { result <- l.Yield(ctx, resource(name)) }()
	synctest.Wait()
	return result
}

func TestALongPlanLeavesTheUrgentLaneAndKeepsItsOrganization(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(1)
		require.Equal(t, []bool{true, true, false}, []bool{l.resync("resync"), l.urge("long"), l.urge("change")})
		require.False(t, l.come("rival", Target{"", "quay", "long"}, Urgent))

		resumed := l.yield(t.Context(), "long")
		assert.Equal(t, []string{"change"}, l.woken)
		require.True(t, l.urge("change"))
		assert.Empty(t, l.finish("change"))
		assert.Empty(t, resumed)

		assert.Empty(t, l.finish("resync"))
		require.NoError(t, <-resumed)
		assert.Equal(t, []string{"rival"}, l.finish("long"))
	})
}

func TestALongPlanAndABacklogOfResyncsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(1)
		require.True(t, l.resync("long"))
		for i := range 100 {
			l.resync(fmt.Sprint(i))
		}
		for i := range 100 {
			resumed := l.yield(t.Context(), "long")
			require.True(t, l.resync(fmt.Sprint(i)))
			require.Empty(t, resumed)
			require.Empty(t, l.finish(fmt.Sprint(i)))
			require.NoError(t, <-resumed)
		}
		require.NoError(t, l.Yield(t.Context(), resource("long")), "with nobody in line, it goes on")
	})
}

func TestPastAFewPausedPlansTheNextWaitsWithoutAWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(1)
		require.True(t, l.resync("resync"))
		require.True(t, l.urge("paused"))
		resumed := l.yield(t.Context(), "paused")
		require.True(t, l.urge("stopped"))
		require.ErrorIs(t, l.Yield(t.Context(), resource("stopped")), ErrNoTurn)
		assert.Empty(t, l.finish("stopped"))
		assert.True(t, l.urge("change"))

		assert.Empty(t, l.finish("resync"))
		require.NoError(t, <-resumed)
		assert.Equal(t, []string{"stopped"}, l.finish("paused"))
		require.True(t, l.urge("stopped"))
		require.NoError(t, l.Yield(t.Context(), resource("stopped")))
	})
}

func TestOneNamespacesPausedPlansLeaveAnotherRoomToPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(2)
		l.crowd("first", 1, 1, Routine)
		l.crowd("second", 1, 1, Routine)
		for i, namespace := range []string{"greedy", "greedy", "greedy", "modest"} {
			name := fmt.Sprint(i)
			require.True(t, l.come(name, Target{namespace, "host0", name}, Urgent))
			stopped := len(l.yield(t.Context(), name)) > 0
			assert.Equal(t, i == 2, stopped, "plan %d", i)
		}
	})
}

func TestAPausedPlanThatIsCancelledLeavesNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(1)
		require.Equal(t, []bool{true, true}, []bool{l.resync("resync"), l.urge("long")})
		ctx, cancel := context.WithCancel(t.Context())
		resumed := l.yield(ctx, "long")
		cancel()
		require.ErrorIs(t, <-resumed, context.Canceled)
		require.False(t, l.come("rival", Target{"", "quay", "long"}, Urgent), "its reconcile has yet to end")
		assert.Equal(t, []string{"rival"}, l.finish("long"))
		assert.Empty(t, l.finish("resync"))
	})
}

func TestAThousandNewOrganizationsKeepNobodyWaiting(t *testing.T) {
	l := newLine(8)
	own := func(name string) Target { return Target{name, "quay", name} }
	for i := range 1000 {
		l.comeNew(fmt.Sprint(i), own(fmt.Sprint(i)))
	}
	assert.True(t, l.come("change", own("change"), Urgent), "even while they arrive")
	l.finish("change")

	assert.Empty(t, l.finish("0"))
	assert.True(t, l.comeNew("later", own("later")))

	assert.False(t, l.come("resync", own("resync"), Routine))
	assert.Equal(t, []string{"resync"}, l.finish("4"))
}

func TestNewOrganizationsDoNotWaitForABacklogOfResyncs(t *testing.T) {
	l := newLine(2)
	own := func(name string) Target { return Target{name, "quay", name} }
	for i := range 1000 {
		l.come(fmt.Sprint(i), own(fmt.Sprint(i)), Routine)
	}
	require.Equal(t, []bool{true, false}, []bool{l.comeNew("first", own("first")), l.comeNew("second", own("second"))})
	assert.Equal(t, []string{"second"}, l.finish("0"))
}
