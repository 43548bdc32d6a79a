package schedule

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// crowd has resources of one namespace come, named after it, and returns how many get a turn. Without hosts, they only read from Kubernetes.
func (l *line) crowd(namespace string, resources, hosts int, lane Lane) (admitted int) {
	for i := range resources {
		name := fmt.Sprint(namespace, "-", lane, "-", i)
		target := Target{Namespace: namespace}
		if hosts > 0 {
			target = Target{namespace, fmt.Sprint("host", i%hosts), name}
		} else {
			name += "-reads"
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
		for _, lane := range []Lane{Urgent, Routine} {
			require.Equal(t, want, l.crowd("greedy", 1000, hosts, lane), "on %d hosts", hosts)
		}
		for _, lane := range []Lane{Urgent, Routine} {
			require.Equal(t, 1, l.crowd("modest", 1, 1, lane), "even on the same host")
		}
		require.Equal(t, 16, l.crowd("greedy", 1000, 0, Urgent), "reading from Kubernetes waits for no host")
		require.Equal(t, 1, l.crowd("modest", 1, 0, Urgent))
	}
}

func TestAHostThatHangsLeavesItsNamespaceTurnsAtAnother(t *testing.T) {
	l := newLine(8)
	require.Equal(t, 8, l.crowd("both", 100, 1, Urgent))
	require.True(t, l.come("healthy", Target{"both", "elsewhere", "healthy"}, Urgent))
}

func TestManyNamespacesNeverHoldAllWorkers(t *testing.T) {
	l, admitted := newLine(1), 0
	for i := range 40 {
		for j := range 3 {
			if name := fmt.Sprint(i, "-", j); l.come(name, Target{fmt.Sprint(i), name, name}, Urgent) {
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
	require.Equal(t, 4, l.crowd("early", 100, 1, Urgent))
	require.Equal(t, 1, l.crowd("late", 100, 1, Urgent))
	require.Empty(t, l.finish("early-0-0"), "the host was over its limit")
	require.Equal(t, []string{"late-0-1"}, l.finish("early-0-1"))
	require.Equal(t, []string{"early-0-4"}, l.finish("early-0-2"))
}
