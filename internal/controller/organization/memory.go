package organization

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// maxAttemptsKept bounds a memory. It is well above the number of refused changes that status can hold.
const maxAttemptsKept = 1000

// memory is what one reconcile of an organization leaves for the next. A restart only makes the operator more careful.
type memory struct {
	failures status.Failures
	doubts   doubts
	// made holds the attempts that the last reconcile made.
	made       map[string]bool
	refusals   refusals
	referenced referenced
	// stopped is the problem that ended the last reconcile, if it came from a reply.
	stopped *problem.Problem
	log     logMemory
	settled settled
	// linkedAhead is set while a service account may name a Secret that is yet to be delivered.
	linkedAhead bool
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
	if next.failures.None() && len(next.doubts)+len(next.made)+len(next.refusals.attempts)+len(next.referenced.tokens) == 0 && next.stopped == nil && next.log.uid == "" && next.settled.conn == nil && !next.linkedAhead {
		m.byName.Delete(name)
	} else {
		m.byName.Store(name, next)
	}
}

// repeated notes the changes that were made, and returns those that the reconcile before had made too.
func (m *memories) repeated(name types.NamespacedName, made []*action.Change) (again []*action.Change) {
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
	})
	return again
}
