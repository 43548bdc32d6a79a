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
	waiting []*ticket // in order of arrival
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
	// granted is set once it is the ticket's turn, and taken once its resource has come for it.
	granted, taken bool
}

// shares counts the turns that namespaces hold of one thing.
type shares struct {
	total       int
	byNamespace map[string]int
}

// admits lets a namespace that holds no turn go past the limit, unless as many namespaces hold one. So it takes that
// many of them to keep it out, and there are always fewer than twice as many turns.
func (s shares) admits(namespace string, limit int) bool {
	if s.byNamespace[namespace] == 0 {
		return len(s.byNamespace) < limit
	}
	return s.total < limit
}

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
		perHost: perHost, wake: wake, tickets: map[types.NamespacedName]*ticket{},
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
		held = &ticket{resource: resource, since: time.Now()}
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
	held.granted = t.free(held)
	if held.taken = held.granted; held.granted {
		t.count(held, +1)
	} else {
		t.joinLine(held)
	}
	return held.granted
}

// LongestWait returns how long the first periodic resync in line has been waiting.
func (t *Turns) LongestWait() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, next := range t.waiting {
		if next.lane == Resync {
			return time.Since(next.since)
		}
	}
	return 0
}

// joinLine gives a ticket that has changed lanes its old place.
func (t *Turns) joinLine(held *ticket) {
	at := len(t.waiting)
	for at > 0 && t.waiting[at-1].since.After(held.since) {
		at--
	}
	t.waiting = slices.Insert(t.waiting, at, held)
}

func (t *Turns) leaveLine(held *ticket) {
	at := slices.Index(t.waiting, held)
	t.waiting = slices.Delete(t.waiting, at, at+1)
}

func (t *Turns) free(next *ticket) bool {
	atHost := next.lane == Gather ||
		t.hosts[hostLane{next.Host, next.lane}].admits(next.Namespace, t.perHost) && !t.busy[organization{next.Host, next.Organization}]
	return atHost && t.lanes[next.lane].byNamespace[next.Namespace] < hostsPerNamespace*t.perHost && t.workers.admits(next.Namespace, hostsInAll*t.perHost)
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

// admit grants the turns that are free. The namespace that has just been served yields to its equals, or its long line
// for one organization would keep the owner of that organization waiting.
func (t *Turns) admit(justServed string) {
	rank := func(next *ticket) int {
		if next.Namespace == justServed {
			return 2*t.workers.byNamespace[next.Namespace] + 1
		}
		return 2 * t.workers.byNamespace[next.Namespace]
	}
	for {
		var first *ticket
		for _, next := range t.waiting {
			if (first == nil || rank(next) < rank(first)) && t.free(next) {
				first = next
			}
		}
		if first == nil {
			return
		}
		t.leaveLine(first)
		t.count(first, +1)
		first.granted = true
		t.wake(first.resource)
	}
}
