package controller

import (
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
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// workers is far above what one host is given, so that hosts which hang cannot hold them all.
const workers = 256

// Register adds the indexes and the three controllers to a manager that was made with CacheOptions.
func (o *Operator) Register(ctx context.Context, mgr manager.Manager) error {
	for _, index := range Indexes() {
		if err := mgr.GetFieldIndexer().IndexField(ctx, index.Object, index.Field, index.Extract); err != nil {
			return err
		}
	}
	return errors.Join(o.watchOrganizations(mgr), o.watchConnections(mgr), o.watchSecrets(mgr))
}

func (o *Operator) watchOrganizations(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("quayorganization").
		WithOptions(controller.Options{MaxConcurrentReconciles: max(workers, 4*o.options.Quay.Concurrency)}).
		WatchesRawSource(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			o.enqueue = func(org types.NamespacedName) { q.Add(reconcile.Request{NamespacedName: org}) }
			return nil
		})).
		Watches(&api.QuayOrganization{}, &libhandler.InstrumentedEnqueueRequestForObject[client.Object]{}, builder.WithPredicates(asked)).
		Watches(&api.QuayConnection{}, o.promptUsers(snapshot.KindConnection), builder.WithPredicates(afterStart, predicate.GenerationChangedPredicate{})).
		WatchesMetadata(&corev1.Secret{}, o.promptUsers(snapshot.KindSecret), builder.WithPredicates(afterStart, o.byOthers())).
		Watches(&corev1.ServiceAccount{}, o.promptUsers(snapshot.KindServiceAccount), builder.WithPredicates(afterStart, o.byOthers())).
		WatchesMetadata(&corev1.Namespace{}, o.promptUsers(snapshot.KindNamespace), builder.WithPredicates(relabelledOrDeleted))
	for _, kind := range attachmentKinds() {
		b = b.Watches(kind, handler.EnqueueRequestsFromMapFunc(organizationOf), builder.WithPredicates(asked, o.burst()))
	}
	return b.Complete(reconcile.Func(o.ReconcileOrganization))
}

func (o *Operator) watchConnections(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("quayconnection").WithOptions(o.plainOptions(workers)).
		Watches(&api.QuayConnection{}, &libhandler.InstrumentedEnqueueRequestForObject[client.Object]{}, builder.WithPredicates(asked)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(o.connectionsUsing), builder.WithPredicates(afterStart)).
		Watches(&api.QuayOrganization{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, org client.Object) []reconcile.Request {
			key, conn := types.NamespacedName{Name: heldThrough(org.(*api.QuayOrganization))}, &api.QuayConnection{}
			if key.Name == "" || o.cluster.Get(ctx, key, conn) != nil || conn.DeletionTimestamp == nil {
				return nil
			}
			return []reconcile.Request{{NamespacedName: key}}
		})).
		Complete(reconcile.Func(o.ReconcileConnection))
}

func (o *Operator) watchSecrets(mgr manager.Manager) error {
	held := func(secret client.Object) bool { return slices.Contains(secret.GetFinalizers(), api.InUseFinalizer) }
	return builder.ControllerManagedBy(mgr).Named("secretguard").WithOptions(o.plainOptions(4)).
		WatchesMetadata(&corev1.Secret{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(e event.CreateEvent) bool { return held(e.Object) },
			UpdateFunc: func(e event.UpdateEvent) bool { return held(e.ObjectOld) || held(e.ObjectNew) },
		})).
		Watches(&api.QuayOrganization{}, handler.EnqueueRequestsFromMapFunc(o.credentialsOfOrganization), builder.WithPredicates(predicate.Funcs{
			UpdateFunc: func(e event.UpdateEvent) bool {
				before, after := e.ObjectOld.(*api.QuayOrganization), e.ObjectNew.(*api.QuayOrganization)
				return before.Generation != after.Generation || holdsCredentials(before) != holdsCredentials(after)
			},
		})).
		Watches(&api.QuayConnection{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, conn client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: secretOfConnection(conn.(*api.QuayConnection))}}
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(reconcile.Func(o.ReconcileSecret))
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
	// afterStart drops what is found at start-up, when every resource is reconciled anyway.
	afterStart = predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion()
		},
	}
	relabelledOrDeleted = predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return !maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()) || !e.ObjectOld.GetDeletionTimestamp().Equal(e.ObjectNew.GetDeletionTimestamp())
		},
	}
)

// byOthers drops the echoes of the operator's own writes.
func (o *Operator) byOthers() predicate.Funcs {
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return !o.cluster.IsEcho(e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool { return !o.cluster.IsEcho(e.ObjectNew) },
	}
}

// burst passes every event of an attachment, and has its organization wait for those that follow.
func (o *Operator) burst() predicate.Funcs {
	note := func(attachment client.Object) bool {
		o.timer.PromptInBurst(attachment.(api.Attachment).Organization())
		return true
	}
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return e.IsInInitialList || note(e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool { return note(e.ObjectNew) },
		DeleteFunc: func(e event.DeleteEvent) bool { return note(e.Object) },
	}
}

func organizationOf(_ context.Context, attachment client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: attachment.(api.Attachment).Organization()}}
}

// promptUsers reconciles the organizations that depend on an object.
func (o *Operator) promptUsers(kind snapshot.Kind) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		requests := o.organizationsUsing(ctx, snapshot.Reference{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()})
		if kind == snapshot.KindSecret {
			for _, conn := range o.connectionsUsing(ctx, object) {
				requests = append(requests, o.organizationsUsing(ctx, snapshot.Reference{Kind: snapshot.KindConnection, Name: conn.Name})...)
			}
		}
		for _, request := range requests {
			o.timer.Prompt(request.NamespacedName)
		}
		return requests
	})
}

func (o *Operator) organizationsUsing(ctx context.Context, ref snapshot.Reference) []reconcile.Request {
	return o.referrers(ctx, ref, append(snapshot.AttachmentLists(), &api.QuayOrganizationList{})...)
}

func (o *Operator) connectionsUsing(ctx context.Context, secret client.Object) []reconcile.Request {
	return o.referrers(ctx, snapshot.Reference{Kind: snapshot.KindSecret, Namespace: secret.GetNamespace(), Name: secret.GetName()}, &api.QuayConnectionList{})
}

// referrers returns a request for each resource of these kinds that has the reference. An attachment's is its organization's.
func (o *Operator) referrers(ctx context.Context, ref snapshot.Reference, kinds ...client.ObjectList) (requests []reconcile.Request) {
	resources, err := snapshot.List[api.Resource](ctx, o.cluster, kinds, client.MatchingFields{indexReferences: ref.String()}, client.UnsafeDisableDeepCopy)
	if err != nil {
		log.FromContext(ctx).Error(err, "A change is not acted on until the next resync", "object", ref.String())
	}
	for _, resource := range resources {
		name := client.ObjectKeyFromObject(resource)
		if attachment, is := resource.(api.Attachment); is {
			name = attachment.Organization()
		}
		requests = append(requests, reconcile.Request{NamespacedName: name})
	}
	return requests
}

func (o *Operator) credentialsOfOrganization(ctx context.Context, object client.Object) []reconcile.Request {
	org := object.(*api.QuayOrganization)
	var conn *api.QuayConnection
	if ref := org.Spec.ConnectionRef; ref != nil {
		// Once a connection is gone, its own event has had its Secret looked at.
		conn = &api.QuayConnection{}
		if o.cluster.Get(ctx, types.NamespacedName{Name: ref.Name}, conn) != nil {
			return nil
		}
	}
	if secret, named := snapshot.Credentials(org, conn); named {
		return []reconcile.Request{{NamespacedName: secret}}
	}
	return nil
}
