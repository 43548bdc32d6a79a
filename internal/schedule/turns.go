// Package schedule decides when each resource is worked on.
package schedule

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Lane is a kind of work. Each has turns of its own, so that neither waits for the other.
type Lane int

const (
	// Urgent is work that somebody is waiting for.
	Urgent Lane = iota
	// Routine is resyncs, and rollouts: long plans, and new organizations that come in numbers.
	Routine
)

// Target is what a resource works on, and for whom.
type Target struct {
	Namespace string
	// Host is the server, and Organization must be unique on it. Both are empty while the resource only reads from Kubernetes.
	Host, Organization string
}

// A namespace may keep two hosts busy, so one that hangs does not stop its work on another. All together may keep sixteen busy.
const (
	hostsPerNamespace = 2
	hostsInAll        = 16
)

// Turns shares workers and hosts among namespaces, and admits one resource at a time to an organization. The others
// wait in line without holding a worker. A free turn goes to the namespace that holds the fewest, and then to whoever came first.
type Turns struct {
	perHost int
	wake    func(types.NamespacedName)

	mu      sync.Mutex
	tickets map[types.NamespacedName]*ticket
	issued  int
	waiting map[lineKey]*waitingLine
	// workers counts all turns, and paused the plans that hold a worker without one.
	workers, paused shares
	lanes           [2]shares
	hosts           map[hostLane]shares
	busy            map[organization]*ticket
}

type hostLane struct {
	host string
	lane Lane
}

// lineKey gives rollouts a line of their own, so that they and the resyncs do not wait for each other's backlog.
type lineKey struct {
	hostLane
	rollout bool
}

type organization struct{ host, name string }

type ticket struct {
	resource types.NamespacedName
	Target
	lane    Lane
	rollout bool
	since   time.Time
	// arrival orders the tickets.
	arrival int
	// granted is set once it is the ticket's turn, and taken once its resource has come for it.
	granted, taken bool
	// resume is closed to give a paused plan its turn. It is nil for any other ticket.
	resume chan struct{}
	// stopped is set if the plan could not be paused, and is to get in line once its reconcile has ended.
	stopped bool
}

func (t *ticket) at() hostLane               { return hostLane{t.Host, t.lane} }
func (t *ticket) line() lineKey              { return lineKey{t.at(), t.rollout} }
func (t *ticket) organization() organization { return organization{t.Host, t.Organization} }

// NewTurns gives each lane of a host perHost turns. It calls wake, which must not block, when a resource that was
// made to wait may come again.
func NewTurns(perHost int, wake func(types.NamespacedName)) *Turns {
	return &Turns{
		perHost: perHost, wake: wake, tickets: map[types.NamespacedName]*ticket{}, waiting: map[lineKey]*waitingLine{},
		hosts: map[hostLane]shares{}, busy: map[organization]*ticket{},
	}
}

// Workers returns more than there can be turns and paused plans, so that one is always free to put a resource in line.
func (t *Turns) Workers() int { return 2 * (hostsInAll + hostsPaused) * t.perHost }

// Begin starts a reconcile, and reports whether a turn has been kept for it. The function that it returns ends the
// reconcile, and passes on its turn if it had one.
func (t *Turns) Begin(resource types.NamespacedName) (hasTurn bool, end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held := t.tickets[resource]; held != nil {
		held.taken, hasTurn = held.granted, held.granted
	}
	return hasTurn, func() { t.end(resource) }
}

func (t *Turns) end(resource types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	held := t.tickets[resource]
	if held == nil || !held.taken {
		return
	}
	t.leave(held)
	if held.stopped {
		held.lane, held.rollout, held.taken, held.stopped = Routine, true, false, false
		t.joinLine(held)
	} else {
		delete(t.tickets, resource)
	}
	t.admit(held)
}

// Enter reports whether it is the resource's turn. If not, the resource keeps a place in line and is woken later.
// A turn at the same target serves for either lane. Any other turn is given up.
func (t *Turns) Enter(resource types.NamespacedName, target Target, lane Lane) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.enter(resource, target, lane, false).granted
}

func (t *Turns) enter(resource types.NamespacedName, target Target, lane Lane, rollout bool) *ticket {
	held := t.tickets[resource]
	switch {
	case held == nil:
		t.issued++
		held = &ticket{resource: resource, since: time.Now(), arrival: t.issued}
		t.tickets[resource] = held
	case held.granted && held.Target == target:
		held.taken = true
		return held
	case held.granted, held.resume != nil:
		t.leave(held)
		defer t.admit(&ticket{})
	default:
		t.leave(held)
	}
	held.Target, held.lane, held.rollout, held.stopped = target, lane, rollout, false
	if held.taken = t.hasRoom(held) && t.organizationIsFree(held); held.taken {
		t.grant(held)
	} else {
		t.joinLine(held)
	}
	return held
}

// LongestWait returns how long the first periodic resync in line has been waiting.
func (t *Turns) LongestWait() (longest time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, line := range t.waiting {
		if key.lane == Routine && !key.rollout {
			longest = max(longest, time.Since(line.queues[0].first().since))
		}
	}
	return longest
}

func (t *Turns) joinLine(held *ticket) {
	if t.waiting[held.line()] == nil {
		t.waiting[held.line()] = &waitingLine{byNamespace: map[string]*queue{}}
	}
	t.waiting[held.line()].join(held)
}

func (t *Turns) grant(held *ticket) {
	held.granted = true
	t.count(held, +1)
	if held.Host != "" {
		t.busy[held.organization()] = held
	}
}

// leave takes from a ticket its turn or its place in line, and its organization.
func (t *Turns) leave(held *ticket) {
	if held.granted {
		t.count(held, -1)
	} else if t.waiting[held.line()].leave(held); len(t.waiting[held.line()].queues) == 0 {
		delete(t.waiting, held.line())
	}
	if held.resume != nil {
		t.paused = t.paused.add(held.Namespace, -1)
	}
	if t.busy[held.organization()] == held {
		delete(t.busy, held.organization())
	}
	held.granted, held.resume = false, nil
}

// count notes that a ticket's turn begins (+1) or ends (-1).
func (t *Turns) count(held *ticket, turns int) {
	t.workers = t.workers.add(held.Namespace, turns)
	if held.Host != "" {
		t.lanes[held.lane] = t.lanes[held.lane].add(held.Namespace, turns)
	}
	if t.hosts[held.at()] = t.hosts[held.at()].add(held.Namespace, turns); t.hosts[held.at()].total == 0 {
		delete(t.hosts, held.at())
	}
}

// hasRoom reports whether the ticket's namespace may have another turn. Turns without a host are counted apart, so that
// a suspension or an orphaning never waits for hosts that hang.
func (t *Turns) hasRoom(next *ticket) bool {
	here, perNamespace := t.hosts[next.at()], hostsPerNamespace*t.perHost
	switch {
	case !t.workers.admits(next.Namespace, hostsInAll*t.perHost):
		return false
	case next.Host == "":
		return here.byNamespace[next.Namespace] < perNamespace
	default:
		return here.admits(next.Namespace, t.perHost) && t.lanes[next.lane].byNamespace[next.Namespace] < perNamespace
	}
}

func (t *Turns) organizationIsFree(next *ticket) bool {
	holder := t.busy[next.organization()]
	return holder == nil || holder == next
}

// admit grants the turns that are free.
func (t *Turns) admit(justServed *ticket) {
	for next := t.next(justServed); next != nil; next = t.next(justServed) {
		resume := next.resume
		t.leave(next)
		if t.grant(next); resume != nil {
			close(resume)
		} else {
			t.wake(next.resource)
		}
	}
}

// next returns the ticket that is to get a turn, if one can.
func (t *Turns) next(justServed *ticket) (best *ticket) {
	if t.workers.full(hostsInAll * t.perHost) {
		return nil
	}
	bestRank := 0
	beatsBest := func(rank int, other *ticket) bool {
		return best == nil || rank < bestRank || rank == bestRank && other.arrival < best.arrival
	}
	for key, line := range t.waiting {
		if key.host != "" && t.hosts[key.hostLane].full(t.perHost) {
			continue
		}
		for _, q := range line.queues {
			first := q.first()
			ofLine, ofNamespace := t.rank(first, justServed)
			if !beatsBest(ofLine, first) {
				break // Nobody further back can do better.
			}
			if !t.hasRoom(first) {
				continue
			}
			if free := slices.IndexFunc(*q, t.organizationIsFree); free >= 0 && beatsBest(ofLine+ofNamespace, (*q)[free]) {
				best, bestRank = (*q)[free], ofLine+ofNamespace
			}
		}
	}
	return best
}

// rank is least for the namespace that holds the fewest turns. The namespace that has just been served yields to its equals,
// or its long line for one organization would keep the owner of that organization waiting. So does the kind of line.
func (t *Turns) rank(next, justServed *ticket) (ofLine, ofNamespace int) {
	ofNamespace = 4 * t.workers.byNamespace[next.Namespace]
	if next.Namespace == justServed.Namespace {
		ofNamespace += 2
	}
	if next.rollout == justServed.rollout {
		ofLine = 1
	}
	return ofLine, ofNamespace
}
