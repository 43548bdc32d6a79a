// Package controller ties the planner to Kubernetes: watches, finalizers, status, Secrets and Events.
package controller

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
)

// +kubebuilder:rbac:groups=quay.conclusionxforce.cloud,resources=quayorganizations;quayconnections;quayteams;quayrobots;quayrepositories,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=quay.conclusionxforce.cloud,resources=quayorganizations/status;quayconnections/status;quayteams/status;quayrobots/status;quayrepositories/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=quayorganizations.quay.conclusionxforce.cloud;quayconnections.quay.conclusionxforce.cloud;quayteams.quay.conclusionxforce.cloud;quayrobots.quay.conclusionxforce.cloud;quayrepositories.quay.conclusionxforce.cloud

// Name is what the operator calls itself in Events, labels and its Lease.
const Name = "quay-config-operator"

// Options configures an Operator.
type Options struct {
	// OwnerID is this cluster's part of every marker.
	OwnerID      string
	ResyncPeriod time.Duration
	// OrphanAfter is how long an obstacle may hold up a namespace that is being deleted.
	OrphanAfter time.Duration
	// Quay configures the connections. Its TTL and ObserveRequest are set by New.
	Quay connection.Options
}

// Operator is the state that the reconcilers share. Losing it loses nothing but time.
type Operator struct {
	// Metrics is for the caller to register.
	Metrics *metrics.Metrics

	options Options
	// cached reads from informers set up with CacheOptions and Indexes, and writes; live reads from the API server.
	cached  client.Client
	live    client.Reader
	pool    *connection.Pool
	turns   *schedule.Turns
	timer   *schedule.Timer
	echoes  *echoes
	written ownWrites
	// enqueue asks for a reconcile of an organization. It is set once the controller has started.
	enqueue func(types.NamespacedName)
}

// New returns an Operator. Register has a manager run it.
func New(cached client.Client, live client.Reader, options Options) *Operator {
	o := &Operator{options: options, cached: cached, live: live, timer: schedule.NewTimer(options.ResyncPeriod), echoes: newEchoes()}
	o.written.latest = map[types.NamespacedName]map[schema.GroupVersionKind]writtenObject{}
	o.turns = schedule.NewTurns(max(options.Quay.Concurrency, connection.DefaultConcurrency), func(org types.NamespacedName) { o.enqueue(org) })
	o.Metrics = metrics.New(options.ResyncPeriod, o.turns.LongestWait)
	options.Quay.TTL, options.Quay.ObserveRequest = options.ResyncPeriod, o.Metrics.ObserveRequest
	o.pool = connection.NewPool(options.Quay)
	return o
}

var (
	secretKind    = corev1.SchemeGroupVersion.WithKind("Secret")
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
	crdKind       = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
)

func metadataOf(kind schema.GroupVersionKind, name types.NamespacedName) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
	object.SetGroupVersionKind(kind)
	return object
}

// readSecret reads from the API server, since only Secrets' metadata is cached.
func (o *Operator) readSecret(ctx context.Context, name types.NamespacedName) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	err := o.live.Get(ctx, name, secret)
	if apierrors.IsNotFound(err) {
		return nil, plan.Stall(api.ReasonSecretMissing, "Secret %q does not exist in namespace %q; create it", name.Name, name.Namespace)
	}
	return secret, err
}

// connect turns a credentials Secret into a connection. It sends nothing to Quay.
func (o *Operator) connect(ctx context.Context, name types.NamespacedName) (*connection.Connection, *corev1.Secret, error) {
	secret, err := o.readSecret(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	credentials, err := connection.ParseSecret(secret.Data)
	if err == nil {
		var conn *connection.Connection
		if conn, err = o.pool.Get(credentials); err == nil {
			return conn, secret, nil
		}
	}
	return nil, nil, plan.Stall(api.ReasonInvalidSecret, "Secret %q in namespace %q: %v", name.Name, name.Namespace, err)
}

// terminating reports whether a cluster-scoped object is being deleted. A deletion depends on it, so the cache is not asked.
func (o *Operator) terminating(ctx context.Context, kind schema.GroupVersionKind, name string) (bool, error) {
	object := metadataOf(kind, types.NamespacedName{Name: name})
	if err := o.live.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	return object.DeletionTimestamp != nil, nil
}

// uninstalling reports whether the CRD of a resource is being deleted.
func (o *Operator) uninstalling(ctx context.Context, resource api.Resource) (bool, error) {
	kind := o.kindOf(resource)
	mapping, err := o.cached.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return false, fmt.Errorf("finding the CRD of %s: %w", kind.Kind, err)
	}
	return o.terminating(ctx, crdKind, mapping.Resource.GroupResource().String())
}

func (o *Operator) kindOf(object client.Object) schema.GroupVersionKind {
	// Only kinds that are in the scheme are ever passed.
	kind, _ := o.cached.GroupVersionKindFor(object)
	return kind
}
