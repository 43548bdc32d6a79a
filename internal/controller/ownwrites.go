package controller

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

// ownWrites holds, for each organization, its last pass's last write of each kind that is read from the cache.
// The events of those writes start no pass, so one that judged by a cache without them would not be corrected.
type ownWrites struct {
	mu     sync.Mutex
	latest map[types.NamespacedName]map[schema.GroupVersionKind]writtenObject
}

type writtenObject struct {
	// object is in the form that the cache holds, and is read into.
	object          client.Object
	resourceVersion string
}

// wrote notes an object as the API server returned it, unless the write failed. It returns err.
func (p *pass) wrote(object client.Object, err error) error {
	if err != nil {
		return err
	}
	kind, written := p.kindOf(object), writtenObject{object, object.GetResourceVersion()}
	if kind == secretKind {
		written.object = metadataOf(kind, client.ObjectKeyFromObject(object))
	}
	p.written.mu.Lock()
	defer p.written.mu.Unlock()
	if p.written.latest[p.key] == nil {
		p.written.latest[p.key] = map[schema.GroupVersionKind]writtenObject{}
	}
	p.written.latest[p.key][kind] = written
	return nil
}

// catchUp waits until the cache shows the last pass's writes. If it stays behind, the next resync mends what this pass misses.
func (p *pass) catchUp(ctx context.Context) {
	p.written.mu.Lock()
	latest := p.written.latest[p.key]
	delete(p.written.latest, p.key)
	p.written.mu.Unlock()
	for kind, written := range latest {
		_ = wait.PollUntilContextTimeout(ctx, catchUpPoll, catchUpTimeout, true, func(ctx context.Context) (bool, error) {
			return p.cacheShows(ctx, kind, written)
		})
	}
}

func (p *pass) cacheShows(ctx context.Context, kind schema.GroupVersionKind, written writtenObject) (bool, error) {
	name := client.ObjectKeyFromObject(written.object)
	err := p.cached.Get(ctx, name, written.object)
	if apierrors.IsNotFound(err) {
		// It has yet to arrive, unless it is gone again.
		return false, p.live.Get(ctx, name, metadataOf(kind, name))
	} else if err != nil {
		return false, err
	}
	order, err := resourceversion.CompareResourceVersion(written.object.GetResourceVersion(), written.resourceVersion)
	return order >= 0, err
}
