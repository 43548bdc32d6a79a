package connection

import (
	"container/list"
	"context"
	"sync"
)

// urgentRun is how many urgent waiters may pass in a row while others wait.
const urgentRun = 4

// gate is a semaphore with two first-come, first-served lanes.
type gate struct {
	capacity int

	mu             sync.Mutex
	held           int
	urgent, normal list.List // of chan struct{}, closed to hand over a place
	overtaken      int
}

func (g *gate) enter(ctx context.Context, urgent bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	g.mu.Lock()
	if g.held < g.capacity {
		g.held++
		g.mu.Unlock()
		return nil
	}
	lane := &g.normal
	if urgent {
		lane = &g.urgent
	}
	admitted := make(chan struct{})
	place := lane.PushBack(admitted)
	g.mu.Unlock()

	select {
	case <-admitted:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-admitted:
		g.handOver()
	default:
		lane.Remove(place)
	}
	return ctx.Err()
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.handOver()
}

// handOver gives a held place to the next waiter, or frees it.
func (g *gate) handOver() {
	var lane *list.List
	switch {
	case g.normal.Len() > 0 && (g.urgent.Len() == 0 || g.overtaken >= urgentRun):
		lane, g.overtaken = &g.normal, 0
	case g.normal.Len() > 0:
		lane = &g.urgent
		g.overtaken++
	case g.urgent.Len() > 0:
		lane = &g.urgent
	default:
		g.held--
		return
	}
	admitted, _ := lane.Remove(lane.Front()).(chan struct{})
	close(admitted)
}

func (g *gate) idle() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.held == 0
}
