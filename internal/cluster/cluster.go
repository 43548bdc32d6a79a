// Package cluster writes to Kubernetes for the operator, and keeps track of what it has written.
package cluster

import (
	"cmp"
	"context"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Name is what the operator calls itself in Events, labels and its Lease.
const Name = "quay-config-operator"

// The kinds of which only the metadata is read.
var (
	SecretKind    = corev1.SchemeGroupVersion.WithKind("Secret")
	NamespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
	CRDKind       = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
)

// Client reads from the cache, and writes. It is safe for concurrent use.
type Client struct {
	client.Client
	// Live reads from the API server.
	Live client.Reader

	// written holds each organization's writes.
	written sync.Map
	secrets *secretReader
}

// New returns a Client.
func New(cached client.Client, live client.Reader) *Client {
	secrets := &secretReader{Reader: live}
	return &Client{Client: cached, Live: secrets, secrets: secrets}
}

// Metadata returns an object to read metadata into.
func Metadata(kind schema.GroupVersionKind, name types.NamespacedName) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
	object.SetGroupVersionKind(kind)
	return object
}

// KindName returns the kind of one of this API's resources.
func KindName(resource api.Resource) string { return reflect.TypeOf(resource).Elem().Name() }

// PullSecretKey stands for a QuayPullSecret wherever an organization's name would: in the record of writes, in
// metrics and on service accounts. No organization has it, since it holds a slash.
func PullSecretKey(name types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{Namespace: name.Namespace, Name: "QuayPullSecret/" + name.Name}
}

// KindOf must only be given kinds that are in the scheme.
func (c *Client) KindOf(object client.Object) schema.GroupVersionKind {
	kind, _ := c.GroupVersionKindFor(object)
	return kind
}

// Save creates a Secret or service account for an organization or, given its earlier state, patches it.
func (c *Client) Save(ctx context.Context, org types.NamespacedName, earlier, object client.Object) (err error) {
	name := client.ObjectKeyFromObject(object)
	secret, isSecret := object.(*corev1.Secret)
	if isSecret {
		// The write's event can come before its reply, and must not pass for somebody's change.
		c.secrets.known.Store(name, fingerprintOf(secret))
	}
	if earlier == nil {
		err = c.Create(ctx, object)
	} else {
		err = c.Patch(ctx, object, client.MergeFromWithOptions(earlier, client.MergeFromWithOptimisticLock{}))
	}
	if err == nil {
		c.noteWrite(org, object, object.GetResourceVersion())
	} else if isSecret {
		c.ForgetSecret(name)
	}
	return err
}

// RecordEvent creates the Event itself. client-go's recorder would fold it into an earlier one of the same
// reason, and keep that one's text.
func (c *Client) RecordEvent(ctx context.Context, resource client.Object, eventType, reason, note string) {
	now, regarding := metav1.NowMicro(), c.KindOf(resource)
	// Every Event needs a namespace, and kubectl looks in default for those of a cluster-scoped object.
	namespace := cmp.Or(resource.GetNamespace(), metav1.NamespaceDefault)
	err := c.Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: string(resource.GetUID()) + "-"},
		EventTime:  now, Type: eventType, Reason: reason, Action: "Reconcile", Note: note,
		ReportingController: api.Group + "/" + Name, ReportingInstance: Name,
		Regarding: corev1.ObjectReference{
			APIVersion: regarding.GroupVersion().String(), Kind: regarding.Kind,
			Namespace: resource.GetNamespace(), Name: resource.GetName(), UID: resource.GetUID(),
		},
	})
	// A namespace that is being deleted takes no Events.
	if err != nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		log.FromContext(ctx).Error(err, "An Event was not recorded", "reason", reason)
	}
}
