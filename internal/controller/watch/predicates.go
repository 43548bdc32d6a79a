package watch

import (
	"cmp"
	"context"
	"maps"
	"time"

	libhandler "github.com/operator-framework/operator-lib/handler"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Awaited reports whether somebody has asked something of a resource that the operator has yet to answer.
func Awaited(resource api.Resource) bool {
	return resource.GetGeneration() != resource.Progress().ObservedGeneration || ReconcileAsked(resource) || resource.GetDeletionTimestamp() != nil
}

// ReconcileAsked reports whether a resource's reconcile annotation has yet to be answered.
func ReconcileAsked(resource api.Resource) bool {
	return status.ReconcileRequest(resource) != resource.Progress().LastHandledReconcile
}

// Asked passes the changes that ask something of the operator, and so not its own.
var Asked = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID() ||
		!maps.Equal(e.ObjectOld.GetAnnotations(), e.ObjectNew.GetAnnotations()) || statusRestored(e.ObjectNew) && !statusRestored(e.ObjectOld)
}}

// statusRestored reports whether a resource has the status of an earlier one, which a backup tool writes after the resource.
func statusRestored(resource client.Object) bool {
	org, isOrg := resource.(*api.QuayOrganization)
	return isOrg && snapshot.Restored(org) || resource.(api.Resource).Progress().ObservedGeneration > resource.GetGeneration()
}

// AfterStart drops what is found at start-up, when every resource is reconciled anyway.
var AfterStart = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion()
	},
}

// CameOrWent leaves the updates of Secrets to reconcileSecretChange.
var CameOrWent = predicate.Funcs{CreateFunc: AfterStart.CreateFunc, UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetUID() != e.ObjectNew.GetUID()
}}

// ReselectedOrDeleted drops the changes to a namespace's labels that no selector cares about.
func (p *Prompter) ReselectedOrDeleted() predicate.Funcs {
	return predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return !e.ObjectOld.GetDeletionTimestamp().Equal(e.ObjectNew.GetDeletionTimestamp()) ||
				!maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()) && p.reselected(context.Background(), e.ObjectOld, e.ObjectNew)
		},
	}
}

// Noting passes every event, and tells note of it, unless it is about an unedited resource found at start-up.
func Noting(note func(context.Context, api.Resource)) predicate.Funcs {
	pass := func(resource client.Object) bool {
		note(context.Background(), resource.(api.Resource))
		return true
	}
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool {
			return e.IsInInitialList && !Awaited(e.Object.(api.Resource)) || pass(e.Object)
		},
		UpdateFunc: func(e event.UpdateEvent) bool { return pass(e.ObjectNew) },
		DeleteFunc: func(e event.DeleteEvent) bool { return pass(e.Object) },
	}
}

// EnqueueResource reconciles the resource that an event is about.
func EnqueueResource() handler.EventHandler {
	return &FirstAtStart{EventHandler: &libhandler.InstrumentedEnqueueRequestForObject[client.Object]{}, Urgent: MayBeAwaited}
}

// FirstAtStart queues an urgent object that is found at start-up like a new one. The others get a low priority, and come one after another.
type FirstAtStart struct {
	handler.EventHandler
	Urgent func(client.Object) bool
	// latest needs no lock, since a handler gets one event at a time.
	latest time.Duration
}

// A whole fleet at once would keep every core from the changes that were made while the operator was down.
// So those get a head start, and the rest follows at a pace that is still far faster than Quay can be read.
const headStart, startPace = time.Second, 200 * time.Microsecond

// Create implements handler.EventHandler.
func (f *FirstAtStart) Create(ctx context.Context, e event.CreateEvent, q Queue) {
	e.IsInInitialList = e.IsInInitialList && !f.Urgent(e.Object)
	if prioritized, can := q.(priorityqueue.PriorityQueue[reconcile.Request]); can && e.IsInInitialList {
		f.latest += startPace
		q = delayed{prioritized, headStart + f.latest}
	}
	f.EventHandler.Create(ctx, e, q)
}

type delayed struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	by time.Duration
}

func (d delayed) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	options.After = d.by
	d.PriorityQueue.AddWithOpts(options, requests...)
}

// MayBeAwaited also counts the annotations of which the cache cannot tell whether they have been answered.
func MayBeAwaited(resource client.Object) bool {
	annotations := resource.GetAnnotations()
	return Awaited(resource.(api.Resource)) || cmp.Or(annotations[api.RotateAnnotation], annotations[api.ApproveAnnotation], annotations[api.SyncAnnotation]) != ""
}

// PlainOptions caps the back-off after an error, which by default reaches 1,000 seconds.
func PlainOptions(concurrency int, longestBackoff time.Duration) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: concurrency,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, longestBackoff),
	}
}
