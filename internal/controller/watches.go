package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	libhandler "github.com/operator-framework/operator-lib/handler"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// Register adds the indexes and the controllers to a manager that was made with CacheOptions.
func (o *Operator) Register(ctx context.Context, mgr manager.Manager) error {
	for _, index := range Indexes() {
		if err := mgr.GetFieldIndexer().IndexField(ctx, index.Object, index.Field, index.Extract); err != nil {
			return err
		}
	}
	// The other kinds fill the cache for their indexes. Namespaces would otherwise follow them, after the operator has become ready.
	if _, err := mgr.GetCache().GetInformer(ctx, cluster.Metadata(cluster.NamespaceKind, types.NamespacedName{})); err != nil {
		return err
	}
	return errors.Join(o.watchOrganizations(mgr), o.watchConnections(mgr), o.watchSecretChanges(mgr), o.watchHeldSecrets(mgr), o.watchPullSecrets(mgr))
}

func (o *Operator) watchOrganizations(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("quayorganization").
		WithOptions(controller.Options{MaxConcurrentReconciles: o.turns.Workers()}).
		WatchesRawSource(&o.organizations).
		Watches(&api.QuayOrganization{}, enqueueResource(), builder.WithPredicates(asked, noting(o.promptItself))).
		Watches(&api.QuayConnection{}, o.onConnection(), builder.WithPredicates(afterStart, editedOrApproved)).
		WatchesMetadata(&corev1.Secret{}, o.promptUsers(snapshot.KindSecret), builder.WithPredicates(cameOrWent, o.byOthers())).
		WatchesMetadata(&corev1.Secret{}, o.promptUsers(kindValueSecret), builder.WithPredicates(afterStart, delivered)).
		Watches(&corev1.ServiceAccount{}, o.promptUsers(snapshot.KindServiceAccount), builder.WithPredicates(afterStart, o.byOthers(), linksChanged)).
		WatchesMetadata(&corev1.Namespace{}, o.promptUsers(snapshot.KindNamespace), builder.WithPredicates(o.reselectedOrDeleted()))
	for _, kind := range attachmentKinds() {
		b = b.Watches(kind, firstAtStart{handler.EnqueueRequestsFromMapFunc(organizationOf), mayBeAwaited}, builder.WithPredicates(asked, noting(o.promptInBurst)))
	}
	return b.Complete(reconcile.Func(o.ReconcileOrganization))
}

func (o *Operator) watchConnections(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("quayconnection").WithOptions(o.plainOptions(o.probes.Workers())).
		WatchesRawSource(&o.connections).
		Watches(&api.QuayConnection{}, enqueueResource(), builder.WithPredicates(asked, noting(o.promptItself))).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) []reconcile.Request {
			return o.prompt(ctx, o.connectionsUsing(ctx, secret))
		}), builder.WithPredicates(cameOrWent)).
		Watches(&api.QuayOrganization{}, handler.EnqueueRequestsFromMapFunc(o.deletedConnectionOf), builder.WithPredicates(afterStart)).
		Watches(&api.QuayOrganization{}, recount).
		Complete(reconcile.Func(o.ReconcileConnection))
}

func (o *Operator) watchSecretChanges(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("secretchange").WithOptions(o.plainOptions(8)).
		WatchesMetadata(&corev1.Secret{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(event.CreateEvent) bool { return false },
			DeleteFunc: func(e event.DeleteEvent) bool {
				o.cluster.ForgetSecret(client.ObjectKeyFromObject(e.Object))
				return false
			},
		}, afterStart, o.byOthers())).
		Complete(reconcile.Func(o.reconcileSecretChange))
}

func (o *Operator) watchHeldSecrets(mgr manager.Manager) error {
	held := func(secret client.Object) bool { return slices.Contains(secret.GetFinalizers(), api.InUseFinalizer) }
	itself := firstAtStart{&handler.EnqueueRequestForObject{}, func(secret client.Object) bool { return secret.GetDeletionTimestamp() != nil }}
	return builder.ControllerManagedBy(mgr).Named("secretguard").WithOptions(o.plainOptions(4)).
		WatchesMetadata(&corev1.Secret{}, itself, builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(e event.CreateEvent) bool { return held(e.Object) },
			UpdateFunc: func(e event.UpdateEvent) bool { return held(e.ObjectOld) || held(e.ObjectNew) },
		})).
		Watches(&api.QuayOrganization{}, handler.EnqueueRequestsFromMapFunc(o.credentialsOfOrganization), builder.WithPredicates(o.needChanged())).
		Watches(&api.QuayConnection{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, conn client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: secretOfConnection(conn.(*api.QuayConnection))}}
		}), builder.WithPredicates(afterStart, predicate.GenerationChangedPredicate{})).
		Complete(reconcile.Func(o.ReconcileSecret))
}

// enqueueResource reconciles the resource that an event is about.
func enqueueResource() handler.EventHandler {
	return firstAtStart{&libhandler.InstrumentedEnqueueRequestForObject[client.Object]{}, mayBeAwaited}
}

// firstAtStart queues an urgent object that is found at start-up like a new one. The others get a low priority.
type firstAtStart struct {
	handler.EventHandler
	urgent func(client.Object) bool
}

func (f firstAtStart) Create(ctx context.Context, e event.CreateEvent, q queue) {
	e.IsInInitialList = e.IsInInitialList && !f.urgent(e.Object)
	f.EventHandler.Create(ctx, e, q)
}

// mayBeAwaited also counts the annotations of which the cache cannot tell whether they have been answered.
func mayBeAwaited(resource client.Object) bool {
	annotations := resource.GetAnnotations()
	return awaited(resource.(api.Resource)) || cmp.Or(annotations[api.RotateAnnotation], annotations[api.ApproveAnnotation], annotations[api.SyncAnnotation]) != ""
}

// plainOptions caps the back-off after an error, which by default reaches 1,000 seconds.
func (o *Operator) plainOptions(concurrency int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: concurrency,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, o.options.ResyncPeriod),
	}
}

var (
	// asked passes the changes that ask something of the operator, and so not its own.
	asked = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID() ||
			!maps.Equal(e.ObjectOld.GetAnnotations(), e.ObjectNew.GetAnnotations())
	}}
	editedOrApproved = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() ||
			e.ObjectOld.GetAnnotations()[api.ApproveAnnotation] != e.ObjectNew.GetAnnotations()[api.ApproveAnnotation]
	}}
	// afterStart drops what is found at start-up, when every resource is reconciled anyway.
	afterStart = predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion()
		},
	}
	// delivered passes the operator's own writes too, since a mirror may take its credentials from such a Secret.
	delivered = predicate.NewPredicateFuncs(func(secret client.Object) bool { return len(delivery.DeliveredFor(secret)) > 0 })
	// cameOrWent leaves the updates of Secrets to reconcileSecretChange.
	cameOrWent   = predicate.Funcs{CreateFunc: afterStart.CreateFunc, UpdateFunc: func(event.UpdateEvent) bool { return false }}
	linksChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return delivery.LinksDiffer(e.ObjectOld.(*corev1.ServiceAccount), e.ObjectNew.(*corev1.ServiceAccount))
	}}
)

// byOthers drops the echoes of the operator's own writes.
func (o *Operator) byOthers() predicate.Funcs {
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return !o.cluster.IsEcho(e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool { return !o.cluster.IsEcho(e.ObjectNew) },
	}
}

// reselectedOrDeleted drops the changes to a namespace's labels that no selector cares about.
func (o *Operator) reselectedOrDeleted() predicate.Funcs {
	return predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return !e.ObjectOld.GetDeletionTimestamp().Equal(e.ObjectNew.GetDeletionTimestamp()) ||
				!maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()) && o.reselected(context.Background(), e.ObjectOld, e.ObjectNew)
		},
	}
}

// noting passes every event, and tells note of it, unless it is about an unedited resource found at start-up.
func noting(note func(context.Context, api.Resource)) predicate.Funcs {
	pass := func(resource client.Object) bool {
		note(context.Background(), resource.(api.Resource))
		return true
	}
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool {
			return e.IsInInitialList && !awaited(e.Object.(api.Resource)) || pass(e.Object)
		},
		UpdateFunc: func(e event.UpdateEvent) bool { return pass(e.ObjectNew) },
		DeleteFunc: func(e event.DeleteEvent) bool { return pass(e.Object) },
	}
}

func organizationOf(_ context.Context, attachment client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: attachment.(api.Attachment).Organization()}}
}

// deletedConnectionOf returns the connection whose deletion may be waiting for this organization.
func (o *Operator) deletedConnectionOf(ctx context.Context, org client.Object) []reconcile.Request {
	key, conn := types.NamespacedName{Name: heldThrough(org.(*api.QuayOrganization))}, &api.QuayConnection{}
	if key.Name == "" || o.cluster.Get(ctx, key, conn, client.UnsafeDisableDeepCopy) != nil || conn.DeletionTimestamp == nil {
		return nil
	}
	return []reconcile.Request{{NamespacedName: key}}
}

func (o *Operator) credentialsOfOrganization(ctx context.Context, object client.Object) []reconcile.Request {
	org := object.(*api.QuayOrganization)
	var conn *api.QuayConnection
	if ref := org.Spec.ConnectionRef; ref != nil {
		// Once a connection is gone, its own event has had its Secret looked at.
		conn = &api.QuayConnection{}
		if o.cluster.Get(ctx, types.NamespacedName{Name: ref.Name}, conn, client.UnsafeDisableDeepCopy) != nil {
			return nil
		}
	}
	if secret, named := snapshot.Credentials(org, conn); named {
		return []reconcile.Request{{NamespacedName: secret}}
	}
	return nil
}
