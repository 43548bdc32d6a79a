package controller

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// doubtTime is how much later a read must agree with one that contradicts status, for it to be believed.
const doubtTime = 10 * time.Second

// maxAttemptsKept bounds a memory. It is well above the number of refused changes that status can hold.
const maxAttemptsKept = 1000

// memory is what one reconcile of an organization leaves for the next. A restart only makes the operator more careful.
type memory struct {
	failures status.Failures
	// doubts holds when each standing contradiction was first read.
	doubts map[ownership.Contradiction]time.Time
	// made holds the attempts that the last reconcile made.
	made       map[string]bool
	refusals   refusals
	referenced referenced
	// stopped is the problem that ended the last reconcile, if it came from a reply.
	stopped *problem.Problem
	log     logMemory
}

// memories needs no further lock, since an organization has one reconcile at a time.
type memories struct{ byName sync.Map }

func (m *memories) of(name types.NamespacedName) memory {
	stored, _ := m.byName.Load(name)
	last, _ := stored.(memory)
	return last
}

func (m *memories) update(name types.NamespacedName, change func(*memory)) {
	next := m.of(name)
	change(&next)
	if next.failures.None() && len(next.doubts)+len(next.made)+len(next.refusals.attempts)+len(next.referenced.tokens) == 0 && next.stopped == nil && next.log.uid == "" {
		m.byName.Delete(name)
	} else {
		m.byName.Store(name, next)
	}
}

// doubted ends a reconcile that has read something hard to believe. It changes nothing, the status included.
type doubted struct{ until time.Time }

func (doubted) Error() string {
	return "Quay contradicts the status, so it is read again before anything is changed"
}

// believe fails until each contradiction has stood for a while. An item that could not be made is known to be missing.
func (m *memories) believe(name types.NamespacedName, contradictions []ownership.Contradiction, readAt time.Time) error {
	var until time.Time
	m.update(name, func(last *memory) {
		standing := map[ownership.Contradiction]time.Time{}
		for _, contradiction := range contradictions {
			if contradiction.Found != "" || !last.failures.Stalled(contradiction.Key) {
				standing[contradiction] = cmp.Or(last.doubts[contradiction], time.Now())
				until = slices.MaxFunc([]time.Time{until, standing[contradiction].Add(doubtTime)}, time.Time.Compare)
			}
		}
		last.doubts = standing
	})
	if readAt.Before(until) {
		return doubted{until}
	}
	return nil
}

// repeated notes the changes that were made, and returns those that the reconcile before had made too.
func (m *memories) repeated(name types.NamespacedName, made []*plan.Change) (again []*plan.Change) {
	m.update(name, func(last *memory) {
		attempts := map[string]bool{}
		for _, change := range made {
			if change.Attempt != "" && !change.Routine && len(attempts) < maxAttemptsKept {
				attempts[change.Attempt] = true
			}
			if attempts[change.Attempt] && last.made[change.Attempt] {
				again = append(again, change)
			}
		}
		last.made = attempts
		if len(made) > 0 {
			// Quay has changed, so the same contradiction would be a new one.
			last.doubts = nil
		}
	})
	return again
}
