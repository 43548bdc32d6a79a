// Package schedule decides when each resource is worked on.
package schedule

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Lane is a kind of work. Each has turns of its own, so that no kind waits for another.
type Lane int

const (
	// Gather is reading from Kubernetes, until the host is known.
	Gather Lane = iota
	// Change is work that somebody is waiting for.
	Change
	// FirstRun is the same for an organization that has yet to be claimed.
	FirstRun
	// Resync is a periodic look for drift.
	Resync
	// Bulk is any of those once it has turned out to be long.
	Bulk
)

// Target is what a resource works on, and for whom. In the lane Gather, only the namespace is set.
type Target struct {
	Namespace string
	// Host is the server. Organization must be unique on it.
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
	waiting map[hostLane]*waitingLine
	workers shares
	lanes   map[Lane]shares
	hosts   map[hostLane]shares
	busy    map[organization]bool
}

type hostLane struct {
	host string
	lane Lane
}

type organization struct{ host, name string }

type ticket struct {
	resource types.NamespacedName
	Target
	lane  Lane
	since time.Time
	// arrival numbers the tickets.
	arrival int
	// granted is set once it is the ticket's turn, and taken once its resource has come for it.
	granted, taken bool
}

// shares counts the turns that namespaces hold of one thing.
type shares struct {
	total       int
	byNamespace map[string]int
}

// admits gives a namespace its first turn even past the limit, unless `limit` namespaces already hold one. So it takes that
// many of them to keep it out, and there are always fewer than twice as many turns.
func (s shares) admits(namespace string, limit int) bool {
	if s.byNamespace[namespace] == 0 {
		return len(s.byNamespace) < limit
	}
	return s.total < limit
}

// full reports whether admits is false for every namespace.
func (s shares) full(limit int) bool { return len(s.byNamespace) >= limit }

func (s shares) add(namespace string, turns int) shares {
	if s.byNamespace == nil {
		s.byNamespace = map[string]int{}
	}
	s.total += turns
	if s.byNamespace[namespace] += turns; s.byNamespace[namespace] == 0 {
		delete(s.byNamespace, namespace)
	}
	return s
}

// NewTurns gives each lane of a host perHost turns. It calls wake, which must not block, when a resource that was
// made to wait may come again.
func NewTurns(perHost int, wake func(types.NamespacedName)) *Turns {
	return &Turns{
		perHost: perHost, wake: wake, tickets: map[types.NamespacedName]*ticket{}, waiting: map[hostLane]*waitingLine{},
		lanes: map[Lane]shares{}, hosts: map[hostLane]shares{}, busy: map[organization]bool{},
	}
}

// Workers returns more than there can be turns, so that one is always free to put a resource in line.
func (t *Turns) Workers() int { return 2 * hostsInAll * t.perHost }

// Begin starts a reconcile, and reports whether a turn has been kept for it. The function that it returns ends the
// reconcile, and passes on its turn if it had one.
func (t *Turns) Begin(resource types.NamespacedName) (hasTurn bool, end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held := t.tickets[resource]; held != nil {
		held.taken, hasTurn = held.granted, held.granted
	}
	return hasTurn, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if held := t.tickets[resource]; held != nil && held.taken {
			delete(t.tickets, resource)
			t.count(held, -1)
			t.admit(held.Namespace)
		}
	}
}

// Enter reports whether it is the resource's turn. If not, the resource keeps a place in line and is woken later.
// A turn at the same host and organization serves for any lane but Bulk. Any other turn is given up.
func (t *Turns) Enter(resource types.NamespacedName, target Target, lane Lane) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	held := t.tickets[resource]
	switch {
	case held == nil:
		t.issued++
		held = &ticket{resource: resource, since: time.Now(), arrival: t.issued}
		t.tickets[resource] = held
	case !held.granted:
		t.leaveLine(held)
	case held.Target == target && (lane == held.lane || lane != Bulk && held.lane != Gather):
		held.taken = true
		return true
	default:
		t.count(held, -1)
		defer t.admit("")
	}
	held.Target, held.lane = target, lane
	held.granted = t.hasRoom(held) && t.organizationIsFree(held)
	if held.taken = held.granted; held.granted {
		t.count(held, +1)
	} else {
		t.joinLine(held)
	}
	return held.granted
}

// LongestWait returns how long the first periodic resync in line has been waiting.
func (t *Turns) LongestWait() (longest time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for at, line := range t.waiting {
		if at.lane == Resync {
			longest = max(longest, time.Since(line.queues[0].first().since))
		}
	}
	return longest
}

func (t *Turns) joinLine(held *ticket) {
	at := hostLane{held.Host, held.lane}
	if t.waiting[at] == nil {
		t.waiting[at] = &waitingLine{byNamespace: map[string]*queue{}}
	}
	t.waiting[at].join(held)
}

func (t *Turns) leaveLine(held *ticket) {
	at := hostLane{held.Host, held.lane}
	if t.waiting[at].leave(held); len(t.waiting[at].queues) == 0 {
		delete(t.waiting, at)
	}
}

// hasRoom reports whether the ticket's namespace may have another turn in its lane.
func (t *Turns) hasRoom(next *ticket) bool {
	atHost := next.lane == Gather || t.hosts[hostLane{next.Host, next.lane}].admits(next.Namespace, t.perHost)
	return atHost && t.lanes[next.lane].byNamespace[next.Namespace] < hostsPerNamespace*t.perHost && t.workers.admits(next.Namespace, hostsInAll*t.perHost)
}

func (t *Turns) organizationIsFree(next *ticket) bool {
	return next.lane == Gather || !t.busy[organization{next.Host, next.Organization}]
}

// count notes that a ticket's turn begins (+1) or ends (-1).
func (t *Turns) count(held *ticket, turns int) {
	t.workers = t.workers.add(held.Namespace, turns)
	t.lanes[held.lane] = t.lanes[held.lane].add(held.Namespace, turns)
	if held.lane == Gather {
		return
	}
	at, org := hostLane{held.Host, held.lane}, organization{held.Host, held.Organization}
	if t.hosts[at] = t.hosts[at].add(held.Namespace, turns); t.hosts[at].total == 0 {
		delete(t.hosts, at)
	}
	if turns > 0 {
		t.busy[org] = true
	} else {
		delete(t.busy, org)
	}
}

// admit grants the turns that are free.
func (t *Turns) admit(justServed string) {
	for next := t.next(justServed); next != nil; next = t.next(justServed) {
		t.leaveLine(next)
		t.count(next, +1)
		next.granted = true
		t.wake(next.resource)
	}
}

// next returns the ticket that is to get a turn, if one can. The namespace that has just been served yields to its equals,
// or its long line for one organization would keep the owner of that organization waiting.
func (t *Turns) next(justServed string) (best *ticket) {
	if t.workers.full(hostsInAll * t.perHost) {
		return nil
	}
	bestRank := 0
	for at, line := range t.waiting {
		if t.hosts[at].full(t.perHost) {
			continue
		}
		for _, q := range line.queues {
			first := q.first()
			if best != nil && bestRank == 0 && best.arrival < first.arrival {
				break // Nobody further back can do better.
			}
			if !t.hasRoom(first) {
				continue
			}
			rank := 2 * t.workers.byNamespace[first.Namespace]
			if first.Namespace == justServed {
				rank++
			}
			free := slices.IndexFunc(*q, t.organizationIsFree)
			if free >= 0 && (best == nil || rank < bestRank || rank == bestRank && (*q)[free].arrival < best.arrival) {
				best, bestRank = (*q)[free], rank
			}
		}
	}
	return best
}
