package controller

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// staggerStep lets in far more objects than Quay can be asked about, so no full read starts later for it.
const staggerStep = time.Millisecond

// staggered queues the objects that are found at start-up one step apart. A large fleet, queued all at once,
// would take the CPU from the first changes. Objects that somebody is waiting for are queued at once.
type staggered struct {
	handler.EventHandler
	urgent func(client.Object) bool
	// delay needs no lock, because an informer calls its handler from one goroutine.
	delay time.Duration
}

func (s *staggered) Create(ctx context.Context, e event.CreateEvent, q queue) {
	if e.IsInInitialList && !s.urgent(e.Object) {
		s.delay += staggerStep
		q = delayingQueue{q, s.delay}
	}
	s.EventHandler.Create(ctx, e, q)
}

type delayingQueue struct {
	queue
	delay time.Duration
}

func (q delayingQueue) Add(request reconcile.Request) { q.AddAfter(request, q.delay) }
