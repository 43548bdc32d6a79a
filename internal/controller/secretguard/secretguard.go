// Package secretguard keeps a credentials Secret for as long as a deletion would need it.
package secretguard

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// Reconciler keeps credentials Secrets from being deleted while they are needed.
type Reconciler struct {
	cluster *cluster.Client
	period  time.Duration
	// explained holds the UID of each deleted Secret that has had its Event.
	explained sync.Map
}

// New returns one whose back-off is no longer than period.
func New(c *cluster.Client, period time.Duration) *Reconciler {
	return &Reconciler{cluster: c, period: period}
}

// Reconcile keeps a finalizer on a credentials Secret for as long as deleting some resource would need it.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	secret := cluster.Metadata(cluster.SecretKind, request.NamespacedName)
	if err := r.cluster.Get(ctx, request.NamespacedName, secret); err != nil {
		r.explained.Delete(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	needed, err := r.secretNeeded(ctx, watch.Cached(r.cluster), request.NamespacedName)
	held := slices.Contains(secret.Finalizers, api.InUseFinalizer)
	if err == nil && held && !needed {
		// The cache may not show a claim that has just been recorded.
		needed, err = r.secretNeeded(ctx, watch.Live(r.cluster), request.NamespacedName)
	}
	switch {
	case err != nil:
	case !needed:
		r.explained.Delete(request.NamespacedName)
		err = r.cluster.RemoveFinalizers(ctx, secret, api.InUseFinalizer)
	case secret.DeletionTimestamp == nil:
		err = client.IgnoreNotFound(Hold(ctx, r.cluster, secret))
	default:
		if uid, _ := r.explained.Swap(request.NamespacedName, secret.UID); uid != secret.UID {
			shared.Record(ctx, r.cluster, secret, status.CredentialsInUse())
		}
		// Deleting its namespace can free it, but does not change a Secret that is already being deleted.
		return reconcile.Result{RequeueAfter: heldSecretRecheck}, nil
	}
	return reconcile.Result{}, err
}

// Needed reports whether deleting an organization, or a resource attached to it, would need Quay.
func Needed(org *api.QuayOrganization) bool {
	removesItems := slices.Contains(org.Finalizers, api.Finalizer) && removal.Applies(org) && slices.ContainsFunc(org.Status.Inventory, inventory.FromAttachment)
	return removesItems || removal.Circumstances{}.DeletesOrganization(org)
}

// Hold adds the finalizer. All organizations that use the Secret try that, so it is no error if another was first.
func Hold(ctx context.Context, c *cluster.Client, secret client.Object) error {
	err := c.AddFinalizer(ctx, secret, api.InUseFinalizer)
	if err == nil {
		return nil
	}
	name := client.ObjectKeyFromObject(secret)
	if now := cluster.Metadata(cluster.SecretKind, name); c.Live.Get(ctx, name, now) == nil && slices.Contains(now.Finalizers, api.InUseFinalizer) {
		return nil
	}
	return err
}

const heldSecretRecheck = 10 * time.Second

// needChanged passes the changes of an organization that can give a Secret its finalizer, or take it away. Looking at a
// shared Secret visits all its organizations, so the others would make a rollout's cost grow with its square.
func (r *Reconciler) needChanged() predicate.Funcs {
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool {
			// An organization that is Ready has had its Secret held, and its first pass after a start makes sure of that.
			org := e.Object.(*api.QuayOrganization)
			return (!e.IsInInitialList || !status.Settled(org)) && r.lacksHold(org)
		},
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, after := e.ObjectOld.(*api.QuayOrganization), e.ObjectNew.(*api.QuayOrganization)
			if !ptr.Equal(before.Spec.QuaySecret, after.Spec.QuaySecret) || !ptr.Equal(before.Spec.ConnectionRef, after.Spec.ConnectionRef) {
				return true
			}
			return Needed(before) && !Needed(after) ||
				(before.Generation != after.Generation || !Needed(before)) && r.lacksHold(after)
		},
	}
}

// lacksHold reports whether an organization needs a Secret that is not known to have the finalizer.
// If the finalizer is just being taken off, that event has the Secret looked at again.
func (r *Reconciler) lacksHold(org *api.QuayOrganization) bool {
	ctx := context.Background()
	return Needed(org) && slices.ContainsFunc(r.credentialsOfOrganization(ctx, org), func(request reconcile.Request) bool {
		secret := cluster.Metadata(cluster.SecretKind, request.NamespacedName)
		return r.cluster.Get(ctx, request.NamespacedName, secret, client.UnsafeDisableDeepCopy) != nil || !slices.Contains(secret.Finalizers, api.InUseFinalizer)
	})
}

func (r *Reconciler) secretNeeded(ctx context.Context, from watch.View, secret types.NamespacedName) (bool, error) {
	connections, err := from.Connections(ctx, func(conn *api.QuayConnection) bool { return shared.SecretOfConnection(conn) == secret })
	if err != nil {
		return false, err
	}
	namespace := secret.Namespace
	if len(connections) > 0 {
		// Other namespaces' organizations must not trap the Secret's.
		if terminating, err := snapshot.Terminating(ctx, r.cluster.Live, cluster.NamespaceKind, secret.Namespace); err != nil {
			return false, err
		} else if !terminating {
			namespace = ""
		}
	}
	users, err := from.Organizations(ctx, namespace, func(org *api.QuayOrganization) bool {
		own, _ := snapshot.Credentials(org, nil)
		through := func(conn *api.QuayConnection) bool { return conn.Name == org.Spec.ConnectionRef.Name }
		return Needed(org) && (own == secret || org.Spec.ConnectionRef != nil && slices.ContainsFunc(connections, through))
	})
	return len(users) > 0, err
}

// Register adds the controller, with what it watches, to a manager.
func (r *Reconciler) Register(mgr manager.Manager) error {
	held := func(secret client.Object) bool { return slices.Contains(secret.GetFinalizers(), api.InUseFinalizer) }
	itself := &watch.FirstAtStart{EventHandler: &handler.EnqueueRequestForObject{}, Urgent: func(secret client.Object) bool { return secret.GetDeletionTimestamp() != nil }}
	return builder.ControllerManagedBy(mgr).Named("secretguard").WithOptions(watch.PlainOptions(4, r.period)).
		WatchesMetadata(&corev1.Secret{}, itself, builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(e event.CreateEvent) bool { return held(e.Object) },
			UpdateFunc: func(e event.UpdateEvent) bool { return held(e.ObjectOld) || held(e.ObjectNew) },
		})).
		Watches(&api.QuayOrganization{}, handler.EnqueueRequestsFromMapFunc(r.credentialsOfOrganization), builder.WithPredicates(r.needChanged())).
		Watches(&api.QuayConnection{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, conn client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: shared.SecretOfConnection(conn.(*api.QuayConnection))}}
		}), builder.WithPredicates(watch.AfterStart, predicate.GenerationChangedPredicate{})).
		Complete(reconcile.Func(r.Reconcile))
}

func (r *Reconciler) credentialsOfOrganization(ctx context.Context, object client.Object) []reconcile.Request {
	org := object.(*api.QuayOrganization)
	var conn *api.QuayConnection
	if ref := org.Spec.ConnectionRef; ref != nil {
		// Once a connection is gone, its own event has had its Secret looked at.
		conn = &api.QuayConnection{}
		if r.cluster.Get(ctx, types.NamespacedName{Name: ref.Name}, conn, client.UnsafeDisableDeepCopy) != nil {
			return nil
		}
	}
	if secret, named := snapshot.Credentials(org, conn); named {
		return []reconcile.Request{{NamespacedName: secret}}
	}
	return nil
}
