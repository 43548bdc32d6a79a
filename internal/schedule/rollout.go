package schedule

import (
	"context"
	"errors"
	"math"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// hostsPaused is how many hosts' worth of plans may be paused. Plans that have yet to become rollouts get half of that.
	hostsPaused = 2
	// pausedFirst is added to the arrival of a paused plan, so that rollouts are finished before more are begun.
	pausedFirst = math.MinInt / 2
)

// ErrNoTurn ends a reconcile that has to wait for its turn. It is woken then.
var ErrNoTurn = errors.New("waiting for a turn")

// EnterNew is Enter for an organization that has yet to be claimed. It is urgent while half of its host's urgent turns are
// free, and otherwise a rollout. So a thousand that come together keep neither a change nor a later one waiting.
func (t *Turns) EnterNew(resource types.NamespacedName, target Target) (lane Lane, granted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if 2*t.hosts[hostLane{target.Host, Urgent}].total >= t.perHost {
		lane = Routine
	}
	held := t.enter(resource, target, lane, lane == Routine)
	return held.lane, held.granted
}

// Yield makes the resource's work a rollout, gives up its turn, and blocks until it has a routine one. The resource keeps
// its organization meanwhile. It also keeps a worker and its plan, so only a few may be paused: past that, a rollout
// goes on, and other work fails with ErrNoTurn.
func (t *Turns) Yield(ctx context.Context, resource types.NamespacedName) error {
	resume, err := t.pause(resource)
	if resume == nil {
		return err
	}
	select {
	case <-resume:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *Turns) pause(resource types.NamespacedName) (resume chan struct{}, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch held := t.tickets[resource]; {
	case held == nil || !held.taken:
		return nil, ErrNoTurn
	case held.resume != nil:
		return held.resume, nil
	case held.rollout && !t.paused.admits(held.Namespace, hostsPaused*t.perHost):
		return nil, nil
	case !held.rollout && !t.paused.admits(held.Namespace, t.perHost) && !t.hasRoom(&ticket{Target: held.Target, lane: Routine}):
		held.stopped = true
		return nil, ErrNoTurn
	default:
		t.leave(held)
		t.issued++
		resume = make(chan struct{})
		held.lane, held.rollout, held.arrival, held.resume = Routine, true, pausedFirst+t.issued, resume
		t.paused, t.busy[held.organization()] = t.paused.add(held.Namespace, +1), held
		t.joinLine(held)
		t.admit(held)
		return resume, nil
	}
}
