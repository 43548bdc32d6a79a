package controller

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// headStart is for the changes that have piled up while the operator was down. The workers of a large fleet
	// start some tenths of a second into it.
	headStart = time.Second
	// staggerStep is much shorter than a full read, so staggering does not slow the reading of a fleet.
	staggerStep = time.Millisecond
)

// staggered queues the objects that are found at start-up after a head start, one step apart, at a low priority. A large
// fleet, queued all at once, would take the CPU from the first changes. An object that somebody is waiting for is
// queued like a new one.
type staggered struct {
	handler.EventHandler
	urgent func(client.Object) bool
	// delay needs no lock, because an informer calls its handler from one goroutine.
	delay time.Duration
}

func (s *staggered) Create(ctx context.Context, e event.CreateEvent, q queue) {
	e.IsInInitialList = e.IsInInitialList && !s.urgent(e.Object)
	if prioritized, can := q.(priorityqueue.PriorityQueue[reconcile.Request]); can && e.IsInInitialList {
		s.delay += staggerStep
		q = delayingQueue{prioritized, headStart + s.delay}
	}
	s.EventHandler.Create(ctx, e, q)
}

type delayingQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	delay time.Duration
}

func (q delayingQueue) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	options.After = q.delay
	q.PriorityQueue.AddWithOpts(options, requests...)
}
