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
)

const (
	catchUpPoll    = 10 * time.Millisecond
	catchUpTimeout = 10 * time.Second
	// echoLifetime is how long a write's event is waited for. None comes if the write ends a deletion, or the watch has to list again.
	echoLifetime = time.Minute
)

// writes holds a reconcile's last write of each kind that is read from the cache. The events of those writes start
// no reconcile, so one that judged by a cache without them would not be corrected.
type writes map[schema.GroupVersionKind]client.Object

// noteWrite notes an object as the API server returned it. An organization has one reconcile at a time.
func (c *Client) noteWrite(org types.NamespacedName, object client.Object) {
	latest, _ := c.written.LoadOrStore(org, writes{})
	kind := c.KindOf(object)
	if kind == SecretKind {
		version := object.GetResourceVersion()
		object = Metadata(kind, client.ObjectKeyFromObject(object))
		object.SetResourceVersion(version)
	}
	latest.(writes)[kind] = object
}

// CatchUp waits until the cache shows the last reconcile's writes. If it stays behind, the next resync mends what this one misses.
func (c *Client) CatchUp(ctx context.Context, org types.NamespacedName) {
	stored, _ := c.written.LoadAndDelete(org)
	latest, _ := stored.(writes)
	for kind, object := range latest {
		name, written := client.ObjectKeyFromObject(object), object.GetResourceVersion()
		_ = wait.PollUntilContextTimeout(ctx, catchUpPoll, catchUpTimeout, true, func(ctx context.Context) (bool, error) {
			if err := c.Get(ctx, name, object); apierrors.IsNotFound(err) {
				// It has yet to arrive, unless it is gone again.
				return false, c.Live.Get(ctx, name, Metadata(kind, name))
			} else if err != nil {
				return false, err
			}
			order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), written)
			return order >= 0, err
		})
	}
}

type revision struct {
	uid             types.UID
	resourceVersion string
}

// expectEcho runs send, which must leave the API server's reply in object, and remembers that revision as the operator's own.
func (c *Client) expectEcho(object client.Object, send func() error) error {
	defer c.lock(object)()
	err := send()
	if err == nil {
		written := revision{object.GetUID(), object.GetResourceVersion()}
		c.echoes.Store(written, true)
		time.AfterFunc(echoLifetime, func() { c.echoes.Delete(written) })
	}
	return err
}

// IsEcho reports, once, whether this revision of a Secret or service account is the operator's own. Otherwise each
// of its writes would be answered by reading the whole organization again.
func (c *Client) IsEcho(object client.Object) bool {
	defer c.lock(object)()
	_, own := c.echoes.LoadAndDelete(revision{object.GetUID(), object.GetResourceVersion()})
	return own
}

// lock holds an event back until the write that may have caused it has been noted.
func (c *Client) lock(object client.Object) (unlock func()) {
	key := client.ObjectKeyFromObject(object).String()
	c.writing.LockKey(key)
	return func() { _ = c.writing.UnlockKey(key) }
}
