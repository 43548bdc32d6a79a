package connection

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Register adds the controller, with what it watches, to a manager.
func (r *Reconciler) Register(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("quayconnection").WithOptions(watch.PlainOptions(r.turns.Workers(), r.Period)).
		WatchesRawSource(&r.Prompter.Connections).
		Watches(&api.QuayConnection{}, watch.EnqueueResource(), builder.WithPredicates(watch.Asked, watch.Noting(r.Prompter.PromptItself))).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) []reconcile.Request {
			return r.Prompter.Prompt(ctx, r.Prompter.ConnectionsUsing(ctx, secret))
		}), builder.WithPredicates(watch.CameOrWent)).
		Watches(&api.QuayOrganization{}, handler.EnqueueRequestsFromMapFunc(r.deletedConnectionOf), builder.WithPredicates(watch.AfterStart)).
		Watches(&api.QuayOrganization{}, recount, builder.WithPredicates(watch.AfterStart)).
		Complete(reconcile.Func(r.Reconcile))
}

// deletedConnectionOf returns the connection whose deletion may be waiting for this organization.
func (r *Reconciler) deletedConnectionOf(ctx context.Context, org client.Object) []reconcile.Request {
	key, conn := types.NamespacedName{Name: heldThrough(org.(*api.QuayOrganization))}, &api.QuayConnection{}
	if key.Name == "" || r.Cluster.Get(ctx, key, conn, client.UnsafeDisableDeepCopy) != nil || conn.DeletionTimestamp == nil {
		return nil
	}
	return []reconcile.Request{{NamespacedName: key}}
}

// recountDelay lets one write of a connection's status serve many organizations.
const recountDelay = 2 * time.Second

// connectionsOf names those that count an organization: the one that it is held through, and the one whose policy it last met.
func connectionsOf(org *api.QuayOrganization) []string {
	return slices.DeleteFunc([]string{heldThrough(org), org.Status.Policy.Connection}, func(name string) bool { return name == "" })
}

// recount reconciles a connection when one of its organizations is created or deleted, or changes its status.policy.
var recount = handler.Funcs{
	CreateFunc: func(_ context.Context, e event.CreateEvent, q watch.Queue) { recountFor(q, e.Object) },
	DeleteFunc: func(_ context.Context, e event.DeleteEvent, q watch.Queue) { recountFor(q, e.Object) },
	UpdateFunc: func(_ context.Context, e event.UpdateEvent, q watch.Queue) {
		if before, after := e.ObjectOld.(*api.QuayOrganization), e.ObjectNew.(*api.QuayOrganization); heldThrough(before) != heldThrough(after) || before.Status.Policy != after.Status.Policy {
			recountFor(q, before)
			recountFor(q, after)
		}
	},
}

func recountFor(q watch.Queue, org client.Object) {
	for _, name := range connectionsOf(org.(*api.QuayOrganization)) {
		q.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Name: name}}, recountDelay)
	}
}

func (r *Reconciler) fleetOf(ctx context.Context, resource *api.QuayConnection, next api.QuayConnectionStatus) (status.Fleet, error) {
	orgs, err := watch.Cached(r.Cluster).Organizations(ctx, "", func(org *api.QuayOrganization) bool { return slices.Contains(connectionsOf(org), resource.Name) })
	if err != nil {
		return status.Fleet{}, err
	}
	denials, err := r.denials.standing(ctx, resource, next)
	return status.FleetOf(resource.Name, tenancy.PolicyOf(resource), orgs, denials), err
}

// Register adds the controller of denials to a manager. A slow host holds up one of its workers.
func (d *Denials) Register(mgr manager.Manager) error {
	const workers = 16
	hostOf := func(_ context.Context, conn client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: types.NamespacedName{Name: snapshot.QuayAt(conn.(*api.QuayConnection).Status.Host)}}}
	}
	signedInAnew := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*api.QuayConnection).Status, e.ObjectNew.(*api.QuayConnection).Status
		return before.Host != after.Host || before.Identity != after.Identity
	}}
	return builder.ControllerManagedBy(mgr).Named("denial").WithOptions(watch.PlainOptions(workers, d.Period)).
		Watches(&api.QuayConnection{}, handler.EnqueueRequestsFromMapFunc(hostOf), builder.WithPredicates(predicate.Or[client.Object](watch.Asked, signedInAnew))).
		Complete(reconcile.Func(d.Reconcile))
}
