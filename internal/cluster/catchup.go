package cluster

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const (
	catchUpPoll    = 10 * time.Millisecond
	catchUpTimeout = 10 * time.Second
)

// writes holds a reconcile's last write of each kind that is read from the cache. The events of those writes start
// no reconcile, so one that judged by a cache without them would not be corrected.
type writes map[schema.GroupVersionKind]write

type write struct {
	// object is of the type that the cache holds.
	object  client.Object
	version string
}

// noteWrite needs no lock, since an organization has one reconcile at a time.
func (c *Client) noteWrite(org types.NamespacedName, object client.Object, version string) {
	kind := c.KindOf(object)
	if kind == SecretKind {
		object = Metadata(kind, client.ObjectKeyFromObject(object))
	}
	latest, _ := c.written.LoadOrStore(org, writes{})
	latest.(writes)[kind] = write{object, version}
}

// noteOwnResource passes over organizations and connections, which a reconcile reads from the API server.
func (c *Client) noteOwnResource(resource client.Object, version string) {
	switch cached := resource.(type) {
	case api.Attachment:
		c.noteWrite(cached.Organization(), cached, version)
	case *api.QuayPullSecret:
		c.noteWrite(PullSecretKey(client.ObjectKeyFromObject(cached)), cached, version)
	}
}

// CatchUp waits until the cache shows the last reconcile's writes. If it stays behind, the next resync mends what this one misses.
func (c *Client) CatchUp(ctx context.Context, org types.NamespacedName) {
	stored, _ := c.written.LoadAndDelete(org)
	latest, _ := stored.(writes)
	for kind, last := range latest {
		name := client.ObjectKeyFromObject(last.object)
		_ = wait.PollUntilContextTimeout(ctx, catchUpPoll, catchUpTimeout, true, func(ctx context.Context) (bool, error) {
			if err := c.Get(ctx, name, last.object); apierrors.IsNotFound(err) {
				// It has yet to arrive, unless it is gone again.
				return false, c.Live.Get(ctx, name, Metadata(kind, name))
			} else if err != nil {
				return false, err
			}
			order, err := resourceversion.CompareResourceVersion(last.object.GetResourceVersion(), last.version)
			return order >= 0, err
		})
	}
}
