package schedule

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
)

// line drives Turns as the controller does: a reconcile that is refused ends at once.
type line struct {
	*Turns
	woken   []string
	running map[string]func()
}

func newLine(perHost int) *line {
	l := &line{running: map[string]func(){}}
	l.Turns = NewTurns(perHost, func(resource types.NamespacedName) { l.woken = append(l.woken, resource.Name) })
	return l
}

func resource(name string) types.NamespacedName { return types.NamespacedName{Name: name} }

func (l *line) come(name string, target Target, lane Lane) bool {
	return l.reconcile(name, func() bool { return l.Enter(resource(name), target, lane) })
}

func (l *line) comeNew(name string, target Target) bool {
	return l.reconcile(name, func() bool {
		_, granted := l.EnterNew(resource(name), target)
		return granted
	})
}

func (l *line) reconcile(name string, enter func() bool) bool {
	_, end := l.Begin(resource(name))
	if !enter() {
		end()
		return false
	}
	l.running[name] = end
	return true
}

// resync and urge come for an organization of the resource's name, all on one host.
func (l *line) resync(name string) bool { return l.come(name, Target{"", "quay", name}, Routine) }
func (l *line) urge(name string) bool   { return l.come(name, Target{"", "quay", name}, Urgent) }

// finish ends a reconcile, and returns whom that wakes.
func (l *line) finish(name string) []string {
	l.woken = nil
	l.running[name]()
	delete(l.running, name)
	return l.woken
}

func TestTurnsGoInOrderOfArrival(t *testing.T) {
	l := newLine(2)
	require.Equal(t, []bool{true, true, false, false}, []bool{l.resync("a"), l.resync("b"), l.resync("c"), l.resync("d")})
	require.False(t, l.resync("c"), "coming again neither gains nor loses a place")
	require.Empty(t, l.woken)

	require.Equal(t, []string{"c"}, l.finish("a"))
	require.False(t, l.resync("a"), "the turn is kept for the resource that was woken")
	require.True(t, l.resync("c"))
	require.Equal(t, []string{"d"}, l.finish("b"))
	require.Equal(t, []string{"a"}, l.finish("c"))
}

func TestOneResourceAtATimeWorksOnAnOrganization(t *testing.T) {
	l, acme := newLine(2), Target{"", "quay", "acme"}
	require.True(t, l.come("first", acme, Routine))
	require.False(t, l.come("second", acme, Urgent), "not even if it is urgent")
	require.False(t, l.come("third", acme, Routine))
	require.True(t, l.resync("other"), "those who wait for an organization hold nobody up")
	require.True(t, l.come("namesake", Target{"", "elsewhere", "acme"}, Routine))
	require.Equal(t, []string{"second"}, l.finish("first"))
}

func TestAFullHostDelaysNoOther(t *testing.T) {
	l := newLine(1)
	require.True(t, l.resync("hung"))
	require.False(t, l.resync("behind"))
	require.True(t, l.come("free", Target{"", "elsewhere", "free"}, Routine))
	require.Empty(t, l.finish("free"))
}

func TestUrgentWorkAndResyncsHaveTurnsOfTheirOwn(t *testing.T) {
	l := newLine(1)
	require.Equal(t, []bool{true, false, true, false}, []bool{l.resync("a"), l.resync("b"), l.urge("c"), l.urge("d")})
	require.Equal(t, []string{"b"}, l.finish("a"))
	require.Equal(t, []string{"d"}, l.finish("c"))
}

func TestAWaitingResyncThatBecomesUrgentChangesLanes(t *testing.T) {
	l := newLine(1)
	require.Equal(t, []bool{true, false, true}, []bool{l.resync("a"), l.resync("b"), l.urge("b")})
	require.Empty(t, l.finish("a"))
}

func TestATurnThatIsNotUsedIsPassedOn(t *testing.T) {
	for name, back := range map[string]func(*line){
		"the resource is gone":  func(l *line) { _, end := l.Begin(resource("b")); end() },
		"it names another host": func(l *line) { l.come("b", Target{"", "elsewhere", "b"}, Routine) },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLine(1)
			require.Equal(t, []bool{true, false, false}, []bool{l.resync("a"), l.resync("b"), l.resync("c")})
			l.finish("a")
			back(l)
			require.Equal(t, []string{"b", "c"}, l.woken)
		})
	}
}

func TestATurnGrantedWhileARefusedReconcileEndsIsKept(t *testing.T) {
	l := newLine(1)
	require.True(t, l.resync("a"))
	_, end := l.Begin(resource("b"))
	require.False(t, l.Enter(resource("b"), Target{"", "quay", "b"}, Routine))
	require.Equal(t, []string{"b"}, l.finish("a"))
	end()
	require.False(t, l.resync("c"))
	require.True(t, l.resync("b"))
}

func TestLongestWaitIsThatOfTheFirstResyncInLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLine(1)
		l.resync("a")
		l.urge("x")
		l.urge("y")
		time.Sleep(time.Hour)
		require.Zero(t, l.LongestWait(), "neither running nor urgent work counts")
		l.resync("b")
		time.Sleep(time.Minute)
		l.resync("c")
		l.resync("b")
		time.Sleep(time.Second)
		require.Equal(t, time.Minute+time.Second, l.LongestWait())
		l.finish("a")
		require.Equal(t, time.Second, l.LongestWait())
	})
}

// Reconciles begin, enter, pause, change their minds and end in random order. Then only wake-ups drive what is left.
func TestNoWakeUpIsLostAndNoTurnLeaks(t *testing.T) {
	const perHost = 2
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		woken, refused := map[string]bool{}, map[string]Target{}
		begun, working := map[string]func(){}, map[string]Target{}
		turns := NewTurns(perHost, func(r types.NamespacedName) { woken[r.Name] = true })
		begin := func(name string) {
			delete(woken, name)
			delete(refused, name)
			_, begun[name] = turns.Begin(resource(name))
		}
		enter := func(name string, target Target, lane Lane) {
			delete(working, name)
			delete(refused, name)
			if !turns.Enter(resource(name), target, lane) {
				refused[name] = target
				return
			}
			if target.Host == "" {
				return
			}
			target.Namespace = ""
			for other, theirs := range working {
				require.NotEqual(t, target, theirs, "seed %d: %s and %s share an organization", seed, name, other)
			}
			for _, lane := range []Lane{Urgent, Routine} {
				require.Less(t, turns.hosts[hostLane{target.Host, lane}].total, 2*perHost, "seed %d", seed)
			}
			working[name] = target
		}
		end := func(name string) {
			begun[name]()
			delete(begun, name)
			delete(working, name)
		}
		for range 300 {
			switch name := fmt.Sprint(random.IntN(14)); {
			case begun[name] == nil:
				begin(name)
			case working[name] != Target{} && random.IntN(2) == 0:
				_, _ = turns.pause(resource(name))
				require.Less(t, turns.workers.total+turns.paused.total, turns.Workers(), "seed %d", seed)
			case random.IntN(8) == 0:
				enter(name, Target{Namespace: fmt.Sprint("namespace", len(name))}, Urgent)
			case random.IntN(3) > 0:
				enter(name, Target{fmt.Sprint("namespace", len(name)), fmt.Sprint("host", random.IntN(2)), fmt.Sprint("org", random.IntN(6))}, Lane(random.IntN(2)))
			default:
				end(name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(begun)) {
			end(name)
		}
		for len(woken) > 0 {
			name := slices.Min(slices.Collect(maps.Keys(woken)))
			target, waits := refused[name]
			if begin(name); waits {
				enter(name, target, Routine)
			}
			end(name)
		}
		require.Empty(t, refused, "seed %d: all who waited were served", seed)
		require.Empty(t, turns.tickets, "seed %d", seed)
		require.Empty(t, turns.waiting, "seed %d", seed)
		require.Empty(t, turns.hosts, "seed %d", seed)
		require.Empty(t, turns.busy, "seed %d", seed)
		require.Zero(t, turns.paused.total, "seed %d", seed)
		require.Empty(t, turns.workers.byNamespace, "seed %d", seed)
	}
}

// Ten resources want a second of work every second, on a host with two turns.
func TestUnderOverloadAllResyncsStretchAlike(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wakeUps, served := map[string]chan struct{}{}, make([]int, 10)
		for i := range served {
			wakeUps[fmt.Sprint(i)] = make(chan struct{}, 1)
		}
		turns := NewTurns(2, func(r types.NamespacedName) { wakeUps[r.Name] <- struct{}{} })
		stop, done := time.Now().Add(100*time.Second), make(chan struct{})
		for i := range served {
			go func() {
				defer func() { done <- struct{}{} }()
				for name := fmt.Sprint(i); ; {
					_, end := turns.Begin(resource(name))
					switch {
					case !time.Now().Before(stop):
						end()
						return
					case turns.Enter(resource(name), Target{"", "quay", name}, Routine):
						served[i]++
						time.Sleep(time.Second)
						end()
						time.Sleep(time.Second)
					default:
						end()
						<-wakeUps[name]
					}
				}
			}()
		}
		for range served {
			<-done
		}
		for _, count := range served {
			require.InDelta(t, 20, count, 1, "%v", served)
		}
	})
}
