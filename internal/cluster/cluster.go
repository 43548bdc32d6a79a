// Package cluster writes to Kubernetes for the operator, and keeps track of what it has written.
package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

	echoes  *echoes
	written ownWrites
}

// New returns a Client.
func New(cached client.Client, live client.Reader) *Client {
	return &Client{Client: cached, Live: live, echoes: newEchoes(), written: ownWrites{latest: map[types.NamespacedName]map[schema.GroupVersionKind]writtenObject{}}}
}

// Metadata returns an object to read metadata into.
func Metadata(kind schema.GroupVersionKind, name types.NamespacedName) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
	object.SetGroupVersionKind(kind)
	return object
}

// KindOf must only be given kinds that are in the scheme.
func (c *Client) KindOf(object client.Object) schema.GroupVersionKind {
	kind, _ := c.GroupVersionKindFor(object)
	return kind
}

// Save creates a Secret or service account for an organization or, given its earlier state, patches it.
// The watches do not take that for somebody's change.
func (c *Client) Save(ctx context.Context, org types.NamespacedName, earlier, object client.Object) error {
	return c.echoes.write(object, func() (err error) {
		if earlier == nil {
			err = c.Create(ctx, object)
		} else {
			err = c.Patch(ctx, object, client.MergeFromWithOptions(earlier, client.MergeFromWithOptimisticLock{}))
		}
		if err == nil {
			c.noteWrite(org, object)
		}
		return err
	})
}

// IsEcho reports, once, whether this revision of an object is the operator's own.
func (c *Client) IsEcho(object client.Object) bool { return c.echoes.heard(object) }
