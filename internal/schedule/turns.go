// Package schedule decides when each resource is worked on.
package schedule

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Target is what a resource works on.
type Target struct{ Host, Organization string }

// Turns admits a bounded number of resources to each host, and one to each organization. The others wait in
// line without holding a worker, so a slow host delays no other, and under overload all resyncs stretch alike.
type Turns struct {
	perHost int
	wake    func(types.NamespacedName)

	mu      sync.Mutex
	hosts   map[string]*host
	tickets map[types.NamespacedName]*ticket
}

type host struct {
	busy             map[string]bool
	urgent, periodic lane
}

// lane has turns of its own, so that neither kind of work can starve the other.
type lane struct {
	running int
	waiting []*ticket
}

type ticket struct {
	resource types.NamespacedName
	Target
	urgent bool
	since  time.Time
	// granted is set once it is the ticket's turn, and taken once its resource has come for it.
	granted, taken bool
}

// NewTurns admits perHost periodic resyncs to a host, and as many again of urgent work. It calls wake, which must
// not block, when a resource that was made to wait may come again.
func NewTurns(perHost int, wake func(types.NamespacedName)) *Turns {
	return &Turns{perHost: perHost, wake: wake, hosts: map[string]*host{}, tickets: map[types.NamespacedName]*ticket{}}
}

// Begin starts a reconcile. The function that it returns ends it, and passes on its turn if it had one.
func (t *Turns) Begin(resource types.NamespacedName) (end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held := t.tickets[resource]; held != nil {
		held.taken = held.granted
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if held := t.tickets[resource]; held != nil && held.taken {
			t.drop(held)
		}
	}
}

// Enter reports whether it is the resource's turn. If not, the resource keeps a place in line and is woken later.
func (t *Turns) Enter(resource types.NamespacedName, target Target, urgent bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	held := t.tickets[resource]
	if held != nil && (held.Target != target || urgent && !held.urgent && !held.granted) {
		t.drop(held)
		held = nil
	}
	if held == nil {
		held = &ticket{resource: resource, Target: target, urgent: urgent, since: time.Now()}
		h := t.hosts[target.Host]
		if h == nil {
			h = &host{busy: map[string]bool{}}
			t.hosts[target.Host] = h
		}
		lane := h.lane(urgent)
		t.tickets[resource], lane.waiting = held, append(lane.waiting, held)
		t.admit(h, held)
	}
	held.taken = held.granted
	return held.granted
}

// LongestWait returns how long the first periodic resync in any line has been waiting.
func (t *Turns) LongestWait() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	var longest time.Duration
	for _, h := range t.hosts {
		if len(h.periodic.waiting) > 0 {
			longest = max(longest, time.Since(h.periodic.waiting[0].since))
		}
	}
	return longest
}

func (h *host) lane(urgent bool) *lane {
	if urgent {
		return &h.urgent
	}
	return &h.periodic
}

func (t *Turns) drop(held *ticket) {
	h := t.hosts[held.Host]
	delete(t.tickets, held.resource)
	if lane := h.lane(held.urgent); held.granted {
		delete(h.busy, held.Organization)
		lane.running--
	} else {
		lane.waiting = slices.DeleteFunc(lane.waiting, func(other *ticket) bool { return other == held })
	}
	t.admit(h, nil)
	if len(h.busy) == 0 {
		delete(t.hosts, held.Host)
	}
}

// admit grants the turns that are free. The caller, who is present, needs no waking.
func (t *Turns) admit(h *host, caller *ticket) {
	for _, lane := range []*lane{&h.urgent, &h.periodic} {
		for i := 0; i < len(lane.waiting) && lane.running < t.perHost; {
			next := lane.waiting[i]
			if h.busy[next.Organization] {
				i++
				continue
			}
			lane.waiting = slices.Delete(lane.waiting, i, i+1)
			next.granted, h.busy[next.Organization] = true, true
			lane.running++
			if next != caller {
				t.wake(next.resource)
			}
		}
	}
}
