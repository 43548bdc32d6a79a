package cluster

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	catchUpPoll    = 10 * time.Millisecond
	catchUpTimeout = 10 * time.Second
)

// ownWrites holds, for each organization, its last reconcile's last write of each kind that is read from the cache.
// The events of those writes start no reconcile, so one that judged by a cache without them would not be corrected.
type ownWrites struct {
	mu     sync.Mutex
	latest map[types.NamespacedName]map[schema.GroupVersionKind]writtenObject
}

type writtenObject struct {
	// object is in the form that the cache holds, and is read into.
	object          client.Object
	resourceVersion string
}

// noteWrite notes an object as the API server returned it.
func (c *Client) noteWrite(org types.NamespacedName, object client.Object) {
	kind, written := c.KindOf(object), writtenObject{object, object.GetResourceVersion()}
	if kind == SecretKind {
		written.object = Metadata(kind, client.ObjectKeyFromObject(object))
	}
	c.written.mu.Lock()
	defer c.written.mu.Unlock()
	if c.written.latest[org] == nil {
		c.written.latest[org] = map[schema.GroupVersionKind]writtenObject{}
	}
	c.written.latest[org][kind] = written
}

// CatchUp waits until the cache shows the last reconcile's writes. If it stays behind, the next resync mends what this one misses.
func (c *Client) CatchUp(ctx context.Context, org types.NamespacedName) {
	c.written.mu.Lock()
	latest := c.written.latest[org]
	delete(c.written.latest, org)
	c.written.mu.Unlock()
	for kind, written := range latest {
		_ = wait.PollUntilContextTimeout(ctx, catchUpPoll, catchUpTimeout, true, func(ctx context.Context) (bool, error) {
			return c.cacheShows(ctx, kind, written)
		})
	}
}

func (c *Client) cacheShows(ctx context.Context, kind schema.GroupVersionKind, written writtenObject) (bool, error) {
	name := client.ObjectKeyFromObject(written.object)
	err := c.Get(ctx, name, written.object)
	if apierrors.IsNotFound(err) {
		// It has yet to arrive, unless it is gone again.
		return false, c.Live.Get(ctx, name, Metadata(kind, name))
	} else if err != nil {
		return false, err
	}
	order, err := resourceversion.CompareResourceVersion(written.object.GetResourceVersion(), written.resourceVersion)
	return order >= 0, err
}
