package controller_test

import (
	"context"
	"maps"
	"sync"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllertest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// running is a world whose operator runs by itself, with its real watches, queues and workers.
// They hear of what is done through its methods, and of nothing else.
type running struct {
	*world

	mu       sync.Mutex
	handlers map[string][]toolscache.ResourceEventHandler
}

func (w *world) start() *running { return w.startWith(func(manager.Runnable) {}) }

// startWith lets prepare change each controller before it starts.
func (w *world) startWith(prepare func(controller manager.Runnable)) *running {
	r := &running{world: w, handlers: map[string][]toolscache.ResourceEventHandler{}}
	ctx, stop := context.WithCancel(w.Context())
	var controllers sync.WaitGroup
	w.Cleanup(func() {
		stop()
		controllers.Wait()
	})
	require.NoError(w, w.operator.Register(ctx, runningManager{cache: runningCache{Cache: &informertest.FakeInformers{}, running: r}, add: func(controller manager.Runnable) {
		prepare(controller)
		controllers.Go(func() { assert.NoError(w, controller.Start(ctx)) })
	}}))
	synctest.Wait()
	return r
}

// letPass moves the clock, and lets the operator do all that has come due.
func letPass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

// asWatched returns what an informer would hold, which for a RoleBinding is of another type.
func asWatched(object client.Object) any {
	cached, err := toCacheForm(clone(object))
	utilruntime.Must(err)
	return cached
}

// arrive creates objects, and lets the operator do all that takes no time.
func (r *running) arrive(objects ...client.Object) {
	r.cluster.Lock()
	for _, object := range objects {
		r.add(object)
	}
	r.cluster.Unlock()
	for _, object := range objects {
		for _, handler := range r.handlers[kindOf(object)] {
			handler.OnAdd(asWatched(object), false)
		}
	}
	synctest.Wait()
}

// edit changes the stored object of the same name, and lets the operator do all that takes no time.
func edit[T client.Object](r *running, object T, change func(T)) {
	r.cluster.Lock()
	stored := clone(r.objects[idOf(object)].(T))
	before := asWatched(stored)
	change(stored)
	r.put(stored)
	r.cluster.Unlock()
	for _, handler := range r.handlers[kindOf(object)] {
		handler.OnUpdate(before, asWatched(stored))
	}
	synctest.Wait()
}

type runningManager struct {
	manager.Manager
	cache cache.Cache
	add   func(manager.Runnable)
}

func (runningManager) GetScheme() *runtime.Scheme             { return scheme }
func (runningManager) GetLogger() logr.Logger                 { return logr.Discard() }
func (m runningManager) GetCache() cache.Cache                { return m.cache }
func (m runningManager) GetFieldIndexer() client.FieldIndexer { return m.cache }
func (runningManager) GetControllerOptions() config.Controller {
	return config.Controller{SkipNameValidation: new(true)}
}

func (m runningManager) Add(controller manager.Runnable) error {
	m.add(controller)
	return nil
}

// runningCache only collects handlers, since the store's client does the reading and indexing.
type runningCache struct {
	cache.Cache
	running *running
}

func (runningCache) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	return nil
}

func (c runningCache) GetInformer(_ context.Context, object client.Object, _ ...cache.InformerGetOption) (cache.Informer, error) {
	return runningInformer{FakeInformer: controllertest.NewFakeInformer(controllertest.Synced), running: c.running, kind: kindOf(object), indexers: toolscache.Indexers{toolscache.NamespaceIndex: toolscache.MetaNamespaceIndexFunc}}, nil
}

type runningInformer struct {
	*controllertest.FakeInformer
	running  *running
	kind     string
	indexers toolscache.Indexers
}

func (i runningInformer) AddIndexers(more toolscache.Indexers) error {
	maps.Copy(i.indexers, more)
	return nil
}

// GetIndexer shows the store as it is now.
func (i runningInformer) GetIndexer() toolscache.Indexer {
	i.running.cluster.Lock()
	defer i.running.cluster.Unlock()
	indexer := toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, i.indexers)
	for id, object := range i.running.objects {
		if id.kind == i.kind {
			utilruntime.Must(indexer.Add(asWatched(object)))
		}
	}
	return indexer
}

func (i runningInformer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, _ toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	i.running.mu.Lock()
	defer i.running.mu.Unlock()
	i.running.handlers[i.kind] = append(i.running.handlers[i.kind], handler)
	return i.AddEventHandler(handler)
}
