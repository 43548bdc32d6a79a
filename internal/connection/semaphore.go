package connection

import (
	"container/list"
	"context"
	"sync"
)

// urgentRun is how many urgent waiters may pass in a row while others wait.
const urgentRun = 4

// semaphore admits a bounded number of holders, from two first-come, first-served lanes.
type semaphore struct {
	capacity int

	mu             sync.Mutex
	held           int
	urgent, normal list.List // of chan struct{}, closed to hand over a place
	overtaken      int
}

func (s *semaphore) acquire(ctx context.Context, urgent bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	if s.held < s.capacity {
		s.held++
		s.mu.Unlock()
		return nil
	}
	lane := &s.normal
	if urgent {
		lane = &s.urgent
	}
	admitted := make(chan struct{})
	place := lane.PushBack(admitted)
	s.mu.Unlock()

	select {
	case <-admitted:
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-admitted:
		s.handOver()
	default:
		lane.Remove(place)
	}
	return ctx.Err()
}

func (s *semaphore) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handOver()
}

// handOver gives a held place to the next waiter, or frees it.
func (s *semaphore) handOver() {
	var lane *list.List
	switch {
	case s.normal.Len() > 0 && (s.urgent.Len() == 0 || s.overtaken >= urgentRun):
		lane, s.overtaken = &s.normal, 0
	case s.normal.Len() > 0:
		lane = &s.urgent
		s.overtaken++
	case s.urgent.Len() > 0:
		lane = &s.urgent
	default:
		s.held--
		return
	}
	admitted, _ := lane.Remove(lane.Front()).(chan struct{})
	close(admitted)
}

func (s *semaphore) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held == 0
}
