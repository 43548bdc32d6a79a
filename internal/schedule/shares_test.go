package schedule

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// crowd has resources of one namespace come, named after it, and returns how many get a turn.
func (l *line) crowd(namespace string, resources, hosts int, lane Lane) (admitted int) {
	for i := range resources {
		name := fmt.Sprint(namespace, "-", lane, "-", i)
		target := Target{namespace, fmt.Sprint("host", i%hosts), name}
		if lane == Gather {
			target = Target{Namespace: namespace}
		}
		if l.come(name, target, lane) {
			admitted++
		}
	}
	return admitted
}

func TestOneNamespaceHoldsUpNoOther(t *testing.T) {
	for hosts, want := range map[int]int{1: 8, 1000: 16} {
		l := newLine(8)
		require.Equal(t, 16, l.crowd("greedy", 1000, hosts, Gather))
		for _, lane := range []Lane{Change, FirstRun, Resync, Bulk} {
			require.Equal(t, want, l.crowd("greedy", 1000, hosts, lane), "on %d hosts", hosts)
		}
		for _, lane := range []Lane{Gather, Change, FirstRun, Resync, Bulk} {
			require.Equal(t, 1, l.crowd("modest", 1, 1, lane), "even on the same host")
		}
	}
}

func TestAHostThatHangsLeavesItsNamespaceTurnsAtAnother(t *testing.T) {
	l := newLine(8)
	require.Equal(t, 8, l.crowd("both", 100, 1, Change))
	require.True(t, l.come("healthy", Target{"both", "elsewhere", "healthy"}, Change))
}

func TestManyNamespacesNeverHoldAllWorkers(t *testing.T) {
	l, admitted := newLine(1), 0
	for i := range 40 {
		for j := range 3 {
			if name := fmt.Sprint(i, "-", j); l.come(name, Target{fmt.Sprint(i), name, name}, Change) {
				admitted++
			}
		}
		require.Equal(t, i < hostsInAll, l.running[fmt.Sprint(i, "-0")] != nil, "namespace %d", i)
	}
	require.Equal(t, 8*2+8, admitted)
	require.Less(t, admitted, l.Workers())
}

func TestAFreeTurnGoesToTheNamespaceThatHoldsTheFewest(t *testing.T) {
	l := newLine(4)
	require.Equal(t, 4, l.crowd("early", 100, 1, Change))
	require.Equal(t, 1, l.crowd("late", 100, 1, Change))
	require.Empty(t, l.finish("early-1-0"), "the host was over its limit")
	require.Equal(t, []string{"late-1-1"}, l.finish("early-1-1"))
	require.Equal(t, []string{"early-1-4"}, l.finish("early-1-2"))
}

func TestALongJobMakesRoomForShortOnes(t *testing.T) {
	l := newLine(1)
	prolong := func(name string) bool { return l.Enter(resource(name), Target{"", "quay", name}, Bulk) }
	require.Equal(t, []bool{true, false, false}, []bool{l.urge("a"), l.urge("b"), l.urge("c")})
	require.True(t, prolong("a"))
	require.True(t, l.urge("b"))
	require.False(t, prolong("b"))
	require.Equal(t, []string{"b", "c"}, l.woken)
	require.Empty(t, l.finish("b"))

	require.Equal(t, []string{"b"}, l.finish("a"))
	require.True(t, l.urge("b"), "its turn serves for reading again, though c holds the one for changes")
	require.True(t, prolong("b"))
}
