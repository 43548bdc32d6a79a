package watch

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// fillTime is how long after the start of a watch a read waits for its cache. Later reads fail at once, and so hold up nothing else.
const fillTime = 15 * time.Second

var errNotFilled = errors.New("the operator has yet to list them; if this lasts, check its ClusterRole and its log")

// onDemand is a cached client that watches RoleBindings and Groups from the first read of each. So a cluster without
// membersFrom pays nothing for them, and the operator starts whether or not it can list them.
type onDemand struct {
	client.Client
	bindings, groups *lateWatch
}

// WatchPeople has the cluster's client watch the sources of membersFrom once it reads them. It must come before any reconcile.
func (p *Prompter) WatchPeople(ctx context.Context, informers cache.Informers) {
	bindings := &lateWatch{informers: informers, kind: &rbacv1.RoleBinding{}, indexers: bindingsByGroup}
	bindings.handler = onChangedPeople(func(role snapshot.Reference) { p.wakeTeamsOf(ctx, role) })
	groups := &lateWatch{informers: informers, kind: snapshot.NewGroup()}
	groups.handler = onChangedPeople(func(group snapshot.Reference) { p.wakeForGroup(ctx, group, bindings) })
	p.cluster.Client = onDemand{p.cluster.Client, bindings, groups}
}

func (c onDemand) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if into.GetObjectKind().GroupVersionKind() == snapshot.GroupKind {
		if err := c.groups.filled(ctx); err != nil {
			return err
		}
	}
	return c.Client.Get(ctx, key, into, options...)
}

// List gives RoleBindings only by namespace, and only with their role and their people.
func (c onDemand) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	list, is := into.(*rbacv1.RoleBindingList)
	if !is {
		return c.Client.List(ctx, into, options...)
	}
	found, err := c.bindings.find(ctx, toolscache.NamespaceIndex, new(client.ListOptions).ApplyOptions(options).Namespace)
	list.Items = make([]rbacv1.RoleBinding, len(found))
	for i, cached := range found {
		list.Items[i] = cached.(*binding).roleBinding()
	}
	return err
}

// lateWatch is an informer that starts at its first use.
type lateWatch struct {
	informers cache.Informers
	kind      client.Object
	indexers  toolscache.Indexers
	handler   toolscache.ResourceEventHandler

	mu       sync.Mutex
	informer cache.Informer
	started  time.Time
}

func (w *lateWatch) start(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.informer != nil {
		return nil
	}
	informer, err := w.informers.GetInformer(ctx, w.kind, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandlerWithOptions(w.handler, toolscache.HandlerOptions{})
	if err := errors.Join(err, informer.AddIndexers(w.indexers)); err != nil {
		return err
	}
	w.informer, w.started = informer, time.Now()
	return nil
}

// filled waits until the cache is full.
func (w *lateWatch) filled(ctx context.Context) error {
	if err := w.start(ctx); err != nil || w.informer.HasSynced() {
		return err
	}
	ctx, cancel := context.WithDeadline(ctx, w.started.Add(fillTime))
	defer cancel()
	if !toolscache.WaitForCacheSync(ctx.Done(), w.informer.HasSynced) {
		return errNotFilled
	}
	return nil
}

func (w *lateWatch) find(ctx context.Context, index, value string) ([]any, error) {
	if err := w.filled(ctx); err != nil {
		return nil, err
	}
	return w.informer.(toolscache.SharedIndexInformer).GetIndexer().ByIndex(index, value)
}

// source is what one RoleBinding or Group means to membersFrom. The zero source means nothing.
type source struct {
	ref      snapshot.Reference
	subjects snapshot.Subjects
}

func sourceOf(cached any) source {
	switch cached := cached.(type) {
	case toolscache.DeletedFinalStateUnknown:
		return sourceOf(cached.Obj)
	case *binding:
		if len(cached.users)+len(cached.groups) > 0 {
			role := snapshot.Reference{Kind: snapshot.KindRole, Namespace: cached.namespace.Value(), Name: cached.role.Value()}
			return source{role, snapshot.Subjects{Users: cached.users, Groups: cached.groups}}
		}
	case *unstructured.Unstructured:
		return source{snapshot.GroupNamed(cached.GetName()), snapshot.UsersIn(cached)}
	}
	return source{}
}

// onChangedPeople passes over a change that moves nobody, such as the annotation that each sync of a Group renews.
func onChangedPeople(wake func(snapshot.Reference)) toolscache.ResourceEventHandler {
	changed := func(before, after any) {
		if was, is := sourceOf(before), sourceOf(after); !reflect.DeepEqual(was, is) {
			for ref := range sets.New(was.ref, is.ref).Delete(snapshot.Reference{}) {
				wake(ref)
			}
		}
	}
	return toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, atStart bool) {
			if !atStart {
				changed(nil, object)
			}
		},
		UpdateFunc: changed,
		DeleteFunc: func(object any) { changed(object, nil) },
	}
}

func (p *Prompter) wakeTeamsOf(ctx context.Context, ref snapshot.Reference) {
	for _, org := range p.Prompt(ctx, p.referrersTo(ctx, ref, []client.ObjectList{&api.QuayOrganizationList{}, &api.QuayTeamList{}})) {
		p.Organizations.Wake(org.NamespacedName)
	}
}

// wakeForGroup also finds the organizations that reach a Group by way of a baseline or a binding.
func (p *Prompter) wakeForGroup(ctx context.Context, group snapshot.Reference, bindings *lateWatch) {
	p.wakeTeamsOf(ctx, group)
	for _, conn := range p.referrersTo(ctx, group, []client.ObjectList{&api.QuayConnectionList{}}) {
		// Like any new policy, it rolls out behind what somebody waits for.
		for _, org := range p.UsersOf(ctx, snapshot.KindConnection, conn) {
			p.Organizations.Wake(client.ObjectKeyFromObject(org))
		}
	}
	found, err := bindings.find(ctx, indexGroup, group.Name)
	if err != nil {
		log.FromContext(ctx).Error(err, "A change is not acted on until the next resync", "object", group.String())
	}
	for _, cached := range found {
		p.wakeTeamsOf(ctx, sourceOf(cached).ref)
	}
}
