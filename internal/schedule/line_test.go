package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// nextOfAll is the rule that next must follow, without its shortcuts.
func nextOfAll(t *Turns, justServed *ticket) *ticket {
	able := slices.DeleteFunc(slices.Collect(maps.Values(t.tickets)), func(held *ticket) bool {
		return held.granted || !t.hasRoom(held) || !t.organizationIsFree(held)
	})
	if len(able) == 0 {
		return nil
	}
	yields, lineYields := map[string]int{justServed.Namespace: 1}, map[bool]int{justServed.rollout: 1}
	return slices.MinFunc(able, func(a, b *ticket) int {
		held := t.workers.byNamespace
		return cmp.Or(held[a.Namespace]-held[b.Namespace], yields[a.Namespace]-yields[b.Namespace], lineYields[a.rollout]-lineYields[b.rollout], a.arrival-b.arrival)
	})
}

func TestShortcutsFindTheTicketThatASearchOfAllWould(t *testing.T) {
	found := 0
	for seed := range uint64(30) {
		random, l := rand.New(rand.NewPCG(seed, 0)), newLine(2)
		namespace := func() string { return fmt.Sprint(random.IntN(1 + int(seed)*2)) }
		for i := range 150 {
			target := Target{namespace(), fmt.Sprint(random.IntN(4)), fmt.Sprint(random.IntN(20))}
			if random.IntN(3) == 0 {
				l.comeNew(fmt.Sprint(i), target)
			} else {
				l.come(fmt.Sprint(i), target, Lane(random.IntN(2)))
			}
		}
		// Turns end without being passed on, so that there is ever more to choose from.
		for _, name := range slices.Sorted(maps.Keys(l.running)) {
			l.count(l.tickets[resource(name)], -1)
			delete(l.busy, l.tickets[resource(name)].organization())
			justServed := &ticket{Target: Target{Namespace: namespace()}, rollout: random.IntN(2) == 0}
			want := nextOfAll(l.Turns, justServed)
			require.Equal(t, want, l.next(justServed), "seed %d", seed)
			if want != nil {
				found++
			}
		}
	}
	require.Greater(t, found, 100)
}

func BenchmarkATurnWith10000InLine(b *testing.B) {
	for _, namespaces := range []int{1, 5, 10_000} {
		b.Run(fmt.Sprint(namespaces, " namespaces"), func(b *testing.B) {
			l, targets := newLine(8), map[string]Target{}
			for i := range 10_000 {
				name := fmt.Sprint(i)
				targets[name] = Target{fmt.Sprint(i % namespaces), "quay", name}
				l.come(name, targets[name], Routine)
			}
			running := slices.Sorted(maps.Keys(l.running))
			for b.Loop() {
				done := running[0]
				running = running[1:]
				for _, name := range l.finish(done) {
					l.come(name, targets[name], Routine)
					running = append(running, name)
				}
				if l.come(done, targets[done], Routine) {
					running = append(running, done)
				}
			}
		})
	}
}
