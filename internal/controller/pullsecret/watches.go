package pullsecret

import (
	"context"
	"reflect"
	"slices"

	libhandler "github.com/operator-framework/operator-lib/handler"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// Register needs no resync: all that a copy depends on is in Kubernetes, or arrives with an offer.
func (r *Reconciler) Register(mgr manager.Manager) error {
	mapped := handler.EnqueueRequestsFromMapFunc
	return builder.ControllerManagedBy(mgr).Named("quaypullsecret").WithOptions(watch.PlainOptions(pullSecretWorkers, r.period)).
		WatchesRawSource(&r.waker).
		Watches(&api.QuayPullSecret{}, &libhandler.InstrumentedEnqueueRequestForObject[client.Object]{}, builder.WithPredicates(predicate.Or[client.Object](watch.Asked, lostFinalizer))).
		Watches(&api.QuayOrganization{}, mapped(r.copiesOfOrganization), builder.WithPredicates(watch.AfterStart, consentMayDiffer)).
		Watches(&api.QuayRobot{}, mapped(r.copiesOfRobot), builder.WithPredicates(watch.AfterStart, consentMayDiffer)).
		WatchesMetadata(&corev1.Namespace{}, mapped(r.copiesInNamespace), builder.WithPredicates(watch.AfterStart, predicate.LabelChangedPredicate{})).
		WatchesMetadata(&corev1.Secret{}, mapped(r.copyOfSameName), builder.WithPredicates(watch.AfterStart)).
		Watches(&corev1.ServiceAccount{}, watch.OnAccount(mapped(r.copiesOfAccount), relinkedCopies), builder.WithPredicates(linkedAtStart)).
		Complete(reconcile.Func(r.Reconcile))
}

// lostFinalizer passes an update such as kubectl replace, after which a deletion would leave the Secret behind.
var lostFinalizer = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return slices.Contains(e.ObjectOld.GetFinalizers(), api.Finalizer) && !slices.Contains(e.ObjectNew.GetFinalizers(), api.Finalizer)
}}

// linkedAtStart passes, of the service accounts found at start-up, those that have a link to a copy.
// The link can be all that is left of a resource that was deleted meanwhile.
var linkedAtStart = predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool {
	return !e.IsInInitialList || len(delivery.CopiesLinkedTo(e.Object)) > 0
}}

// consentMayDiffer passes the updates of an organization or robot that can change what a QuayPullSecret gets or shows.
var consentMayDiffer = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	type standing struct {
		uid, reason string
		generation  int64
		claim       api.QuayOrganizationStatus
	}
	of := func(object client.Object) standing {
		s := standing{uid: string(object.GetUID()), generation: object.GetGeneration()}
		if ready := object.(api.Resource).Progress().Condition(api.ConditionReady); ready.ObservedGeneration == s.generation && ready.Status == metav1.ConditionFalse {
			s.reason = ready.Reason
		}
		if org, isOrg := object.(*api.QuayOrganization); isOrg {
			s.claim = org.Status
			s.claim.Progress = api.Progress{ObservedGeneration: org.Status.ObservedGeneration}
		}
		return s
	}
	return !reflect.DeepEqual(of(e.ObjectOld), of(e.ObjectNew))
}}

func (r *Reconciler) copiesOfOrganization(ctx context.Context, org client.Object) []reconcile.Request {
	return r.pullSecretsOf(ctx, client.ObjectKeyFromObject(org), func(string) bool { return true })
}

func (r *Reconciler) copiesOfRobot(ctx context.Context, object client.Object) []reconcile.Request {
	robot := object.(*api.QuayRobot)
	if r.prompter.IsOutsider(ctx, robot) && !slices.Contains(robot.Finalizers, api.Finalizer) {
		// It has never held the robot, and must not be able to keep all copies busy.
		return nil
	}
	_, name := robot.Item()
	return r.pullSecretsOf(ctx, robot.Organization(), func(asked string) bool { return asked == name })
}

func (r *Reconciler) copiesInNamespace(ctx context.Context, namespace client.Object) []reconcile.Request {
	return requestsFor(r.prompter.Referrers(ctx, snapshot.KindNamespace, namespace, &api.QuayPullSecretList{}))
}

// copyOfSameName also hears of someone else's Secret, whose deletion ends a conflict.
func (r *Reconciler) copyOfSameName(ctx context.Context, secret client.Object) []reconcile.Request {
	if delivery.IsCopy(secret) {
		return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(secret)}}
	}
	return requestsFor(r.prompter.Referrers(ctx, snapshot.KindSecret, secret, &api.QuayPullSecretList{}))
}

func (r *Reconciler) copiesOfAccount(ctx context.Context, account client.Object) []reconcile.Request {
	requests := requestsFor(r.prompter.Referrers(ctx, snapshot.KindServiceAccount, account, &api.QuayPullSecretList{}))
	for _, name := range delivery.CopiesLinkedTo(account) {
		requests = append(requests, reconcile.Request{NamespacedName: name})
	}
	return requests
}

// relinkedCopies also returns a copy that has gained a link, since another copy may have made it by a cache that was behind.
func relinkedCopies(_ context.Context, before, after *corev1.ServiceAccount) (requests []reconcile.Request) {
	changed := delivery.Linked(before).SymmetricDifference(delivery.Linked(after))
	for _, name := range slices.Concat(delivery.CopiesLinkedTo(before), delivery.CopiesLinkedTo(after)) {
		if changed.Has(name.Name) {
			requests = append(requests, reconcile.Request{NamespacedName: name})
		}
	}
	return requests
}

func requestsFor(resources []api.Resource) (requests []reconcile.Request) {
	for _, resource := range resources {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(resource)})
	}
	return requests
}
