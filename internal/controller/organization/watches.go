package organization

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// Register adds the controller, with what it watches, to a manager.
func (r *Reconciler) Register(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("quayorganization").
		WithOptions(controller.Options{MaxConcurrentReconciles: r.turns.Workers()}).
		WatchesRawSource(&r.Prompter.Organizations)
	// The cache is full by the time that the controller starts. So its workers need not wait until every handler has seen every object.
	on := func(kind client.Object, handle handler.EventHandler, filters ...predicate.Predicate) {
		b = b.WatchesRawSource(source.Func(source.Kind(mgr.GetCache(), kind, handle, filters...).Start))
	}
	secret, namespace := cluster.Metadata(cluster.SecretKind, types.NamespacedName{}), cluster.Metadata(cluster.NamespaceKind, types.NamespacedName{})
	on(&api.QuayOrganization{}, watch.EnqueueResource(), watch.Asked, watch.Noting(r.Prompter.PromptItself))
	on(&api.QuayConnection{}, r.onConnection(), watch.AfterStart, editedOrApproved)
	on(secret, r.Prompter.PromptUsers(snapshot.KindSecret), watch.CameOrWent, notOwnCreation)
	on(secret, r.Prompter.PromptUsers(watch.KindValueSecret), watch.AfterStart, delivered)
	on(&corev1.ServiceAccount{}, watch.OnAccount(r.Prompter.PromptUsers(snapshot.KindServiceAccount), r.Prompter.PromptUnlinked), watch.AfterStart)
	on(namespace, r.Prompter.PromptUsers(snapshot.KindNamespace), r.Prompter.ReselectedOrDeleted())
	for _, kind := range watch.AttachmentKinds() {
		on(kind, &watch.FirstAtStart{EventHandler: handler.EnqueueRequestsFromMapFunc(organizationOf), Urgent: watch.MayBeAwaited}, watch.Asked, watch.Noting(r.Prompter.PromptInBurst))
	}
	return b.Complete(reconcile.Func(r.Reconcile))
}

var editedOrApproved = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() ||
		e.ObjectOld.GetAnnotations()[api.ApproveAnnotation] != e.ObjectNew.GetAnnotations()[api.ApproveAnnotation]
}}

// delivered passes the operator's own writes too, since a mirror may take its credentials from such a Secret.
var delivered = predicate.NewPredicateFuncs(func(secret client.Object) bool { return len(delivery.DeliveredFor(secret)) > 0 })

// notOwnCreation also drops a delivered Secret that is restored. An organization that lacks it is retrying already.
var notOwnCreation = predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !delivered.Create(e) }}

func organizationOf(_ context.Context, attachment client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: attachment.(api.Attachment).Organization()}}
}

// onConnection reconciles the organizations of a connection that has changed. Nobody there is waiting for a change of
// policy alone, so it rolls out like a resync, behind their own changes.
func (r *Reconciler) onConnection() handler.EventHandler {
	prompt := r.Prompter.PromptUsers(snapshot.KindConnection)
	return handler.Funcs{
		CreateFunc: prompt.Create, DeleteFunc: prompt.Delete,
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q watch.Queue) {
			before, after := e.ObjectOld.(*api.QuayConnection), e.ObjectNew.(*api.QuayConnection)
			if onlyDeniesMore(before, after) {
				return
			}
			prioritized, can := q.(priorityqueue.PriorityQueue[reconcile.Request])
			if !can || !sameButForPolicy(before, after) {
				prompt.Update(ctx, e, q)
				return
			}
			for _, org := range r.Prompter.UsersOf(ctx, snapshot.KindConnection, e.ObjectNew) {
				prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(org)})
			}
		},
	}
}

func sameButForPolicy(before, after *api.QuayConnection) bool {
	rest := after.Spec
	rest.Baseline, rest.DeniedUsers = before.Spec.Baseline, before.Spec.DeniedUsers
	return before.UID == after.UID && equality.Semantic.DeepEqual(before.Spec, rest)
}

// onlyDeniesMore reports whether an edit is the connection's own work, which wakes the organizations where somebody loses access.
func onlyDeniesMore(before, after *api.QuayConnection) bool {
	return sameButForPolicy(before, after) && equality.Semantic.DeepEqual(before.Spec.Baseline, after.Spec.Baseline) && maps.Equal(before.Annotations, after.Annotations) &&
		len(after.Spec.DeniedUsers) > len(before.Spec.DeniedUsers) && sets.New(after.Spec.DeniedUsers...).HasAll(before.Spec.DeniedUsers...)
}
