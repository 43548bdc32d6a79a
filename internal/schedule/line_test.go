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
func nextOfAll(t *Turns, justServed string) *ticket {
	able := slices.DeleteFunc(slices.Collect(maps.Values(t.tickets)), func(held *ticket) bool {
		return held.granted || !t.hasRoom(held) || !t.organizationIsFree(held)
	})
	if len(able) == 0 {
		return nil
	}
	yields := map[string]int{justServed: 1}
	return slices.MinFunc(able, func(a, b *ticket) int {
		held := t.workers.byNamespace
		return cmp.Or(held[a.Namespace]-held[b.Namespace], yields[a.Namespace]-yields[b.Namespace], a.arrival-b.arrival)
	})
}

func TestShortcutsFindTheTicketThatASearchOfAllWould(t *testing.T) {
	found := 0
	for seed := range uint64(30) {
		random, l := rand.New(rand.NewPCG(seed, 0)), newLine(2)
		namespace := func() string { return fmt.Sprint(random.IntN(1 + int(seed)*2)) }
		for i := range 150 {
			l.come(fmt.Sprint(i), Target{namespace(), fmt.Sprint(random.IntN(4)), fmt.Sprint(random.IntN(20))}, Lane(random.IntN(int(Bulk)+1)))
		}
		// Turns end without being passed on, so that there is ever more to choose from.
		for _, name := range slices.Sorted(maps.Keys(l.running)) {
			l.count(l.tickets[resource(name)], -1)
			justServed := namespace()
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
				l.come(name, targets[name], Resync)
			}
			running := slices.Sorted(maps.Keys(l.running))
			for b.Loop() {
				done := running[0]
				running = running[1:]
				for _, name := range l.finish(done) {
					l.come(name, targets[name], Resync)
					running = append(running, name)
				}
				if l.come(done, targets[done], Resync) {
					running = append(running, done)
				}
			}
		})
	}
}
