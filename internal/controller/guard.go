package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

const heldSecretRecheck = 10 * time.Second

// ReconcileSecret keeps a finalizer on a credentials Secret for as long as deleting some resource would need it.
func (o *Operator) ReconcileSecret(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	secret := cluster.Metadata(cluster.SecretKind, request.NamespacedName)
	if err := o.cluster.Get(ctx, request.NamespacedName, secret); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	needed, err := o.secretNeeded(ctx, o.cached(), request.NamespacedName)
	held := slices.Contains(secret.Finalizers, api.InUseFinalizer)
	if err == nil && held && !needed {
		// The cache may not show a claim that has just been recorded.
		needed, err = o.secretNeeded(ctx, o.live(), request.NamespacedName)
	}
	switch {
	case err != nil:
	case !needed:
		err = o.cluster.RemoveFinalizers(ctx, secret, api.InUseFinalizer)
	case secret.DeletionTimestamp == nil:
		err = client.IgnoreNotFound(o.holdSecret(ctx, secret))
	default:
		// Deleting its namespace can free it, but does not change a Secret that is already being deleted.
		return reconcile.Result{RequeueAfter: heldSecretRecheck}, nil
	}
	return reconcile.Result{}, err
}

// holdsCredentials reports whether deleting an organization, or a resource attached to it, would need Quay.
func holdsCredentials(org *api.QuayOrganization) bool {
	removesItems := slices.Contains(org.Finalizers, api.Finalizer) && removal.Applies(org) && slices.ContainsFunc(org.Status.Inventory, inventory.FromAttachment)
	return removesItems || removal.Circumstances{}.DeletesOrganization(org)
}

// needChanged passes the changes of an organization that can give a Secret its finalizer, or take it away. Looking at a
// shared Secret visits all its organizations, so the others would make a rollout's cost grow with its square.
func (o *Operator) needChanged() predicate.Funcs {
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return o.lacksHold(e.Object.(*api.QuayOrganization)) },
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, after := e.ObjectOld.(*api.QuayOrganization), e.ObjectNew.(*api.QuayOrganization)
			if !ptr.Equal(before.Spec.QuaySecret, after.Spec.QuaySecret) || !ptr.Equal(before.Spec.ConnectionRef, after.Spec.ConnectionRef) {
				return true
			}
			return holdsCredentials(before) && !holdsCredentials(after) ||
				(before.Generation != after.Generation || !holdsCredentials(before)) && o.lacksHold(after)
		},
	}
}

// lacksHold reports whether an organization needs a Secret that is not known to have the finalizer.
// If the finalizer is just being taken off, that event has the Secret looked at again.
func (o *Operator) lacksHold(org *api.QuayOrganization) bool {
	ctx := context.Background()
	return holdsCredentials(org) && slices.ContainsFunc(o.credentialsOfOrganization(ctx, org), func(request reconcile.Request) bool {
		secret := cluster.Metadata(cluster.SecretKind, request.NamespacedName)
		return o.cluster.Get(ctx, request.NamespacedName, secret, client.UnsafeDisableDeepCopy) != nil || !slices.Contains(secret.Finalizers, api.InUseFinalizer)
	})
}

func secretOfConnection(conn *api.QuayConnection) types.NamespacedName {
	secret, _ := snapshot.Credentials(nil, conn)
	return secret
}

// holdSecret adds the finalizer. All organizations that use the Secret try that, so it is no error if another was first.
func (o *Operator) holdSecret(ctx context.Context, secret client.Object) error {
	err := o.cluster.AddFinalizer(ctx, secret, api.InUseFinalizer)
	if err == nil {
		return nil
	}
	name := client.ObjectKeyFromObject(secret)
	if now := cluster.Metadata(cluster.SecretKind, name); o.cluster.Live.Get(ctx, name, now) == nil && slices.Contains(now.Finalizers, api.InUseFinalizer) {
		return nil
	}
	return err
}

func (o *Operator) secretNeeded(ctx context.Context, from view, secret types.NamespacedName) (bool, error) {
	connections, err := from.connections(ctx, func(conn *api.QuayConnection) bool { return secretOfConnection(conn) == secret })
	if err != nil {
		return false, err
	}
	namespace := secret.Namespace
	if len(connections) > 0 {
		// Other namespaces' organizations must not trap the Secret's.
		if terminating, err := snapshot.Terminating(ctx, o.cluster.Live, cluster.NamespaceKind, secret.Namespace); err != nil {
			return false, err
		} else if !terminating {
			namespace = ""
		}
	}
	users, err := from.organizations(ctx, namespace, func(org *api.QuayOrganization) bool {
		own, _ := snapshot.Credentials(org, nil)
		through := func(conn *api.QuayConnection) bool { return conn.Name == org.Spec.ConnectionRef.Name }
		return holdsCredentials(org) && (own == secret || org.Spec.ConnectionRef != nil && slices.ContainsFunc(connections, through))
	})
	return len(users) > 0, err
}

// view lists resources from the cache, or page by page from the API server. Callers must not change them.
type view struct {
	reader   client.Reader
	pageSize client.Limit
}

func (o *Operator) cached() view { return view{reader: o.cluster} }
func (o *Operator) live() view   { return view{reader: o.cluster.Live, pageSize: snapshot.PageSize} }

func (v view) connections(ctx context.Context, keep func(*api.QuayConnection) bool) ([]*api.QuayConnection, error) {
	return snapshot.Select(ctx, v.reader, []client.ObjectList{&api.QuayConnectionList{}}, keep, v.pageSize, client.UnsafeDisableDeepCopy)
}

func (v view) organizations(ctx context.Context, namespace string, keep func(*api.QuayOrganization) bool) ([]*api.QuayOrganization, error) {
	return snapshot.Select(ctx, v.reader, []client.ObjectList{&api.QuayOrganizationList{}}, keep, v.pageSize, client.UnsafeDisableDeepCopy, client.InNamespace(namespace))
}
