package connection

import (
	"context"
	"slices"
	"sync"
)

const (
	// headStart is how many of an urgent job's requests go ahead of other work. A team's whole organization takes fewer.
	headStart = 200
	// urgentRun is how many of those may pass in a row while others wait.
	urgentRun = 4
)

// job is one organization's work at one host. The semaphore that it asks guards its counts.
type job struct {
	urgent bool
	// served counts its admissions, and last is the number of its latest among all of the semaphore's.
	served, last int
}

type jobKey struct{}

// Urgent makes one job of the requests of the returned context, which must all go to one host. Somebody is waiting
// for it, so its first requests go ahead of other work.
func Urgent(ctx context.Context) context.Context {
	return context.WithValue(ctx, jobKey{}, &job{urgent: true})
}

// Routine is Urgent for a job that nobody is waiting for.
func Routine(ctx context.Context) context.Context { return context.WithValue(ctx, jobKey{}, &job{}) }

// GiveWay has an urgent job do without its head start. Call it before the job's first request.
func GiveWay(ctx context.Context) { jobOf(ctx).served = headStart }

// IsUrgent reports whether the context came from Urgent.
func IsUrgent(ctx context.Context) bool { return jobOf(ctx).urgent }

// jobOf takes a request that belongs to no job for a routine job of its own.
func jobOf(ctx context.Context) *job {
	if found, ok := ctx.Value(jobKey{}).(*job); ok {
		return found
	}
	return &job{}
}

// semaphore admits a bounded number of holders, and shares the places among jobs, however many waiters each one has.
// Of the jobs with a head start, the one that has had least goes first, so a small change overtakes a rollout.
// The other jobs go in rotation.
type semaphore struct {
	capacity int

	mu         sync.Mutex
	held       int
	waiting    []*waiter // in order of arrival
	admissions int
	overtaken  int
}

type waiter struct {
	*job
	// admitted is closed to hand over a place.
	admitted chan struct{}
}

func (s *semaphore) acquire(ctx context.Context, asking *job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &waiter{job: asking, admitted: make(chan struct{})}
	s.mu.Lock()
	s.waiting = append(s.waiting, w)
	s.admit()
	s.mu.Unlock()

	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-w.admitted:
		s.held--
		s.admit()
	default:
		s.leave(w)
	}
	return ctx.Err()
}

func (s *semaphore) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held--
	s.admit()
}

// admit fills a free place.
func (s *semaphore) admit() {
	if s.held == s.capacity || len(s.waiting) == 0 {
		return
	}
	w := s.next()
	s.leave(w)
	s.held++
	s.admissions++
	w.served, w.last = w.served+1, s.admissions
	close(w.admitted)
}

func (s *semaphore) next() *waiter {
	var ahead, other *waiter
	for _, w := range s.waiting {
		if w.urgent && w.served < headStart {
			if ahead == nil || w.served < ahead.served {
				ahead = w
			}
		} else if other == nil || w.last < other.last {
			other = w
		}
	}
	switch {
	case other == nil:
		return ahead
	case ahead != nil && s.overtaken < urgentRun:
		s.overtaken++
		return ahead
	default:
		s.overtaken = 0
		return other
	}
}

func (s *semaphore) leave(w *waiter) {
	at := slices.Index(s.waiting, w)
	s.waiting = slices.Delete(s.waiting, at, at+1)
}

func (s *semaphore) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held == 0
}
