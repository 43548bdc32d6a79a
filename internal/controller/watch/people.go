package watch

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// BindingsByGroup is the one index that is added only when its kind is first read.
var BindingsByGroup = Index{&rbacv1.RoleBinding{}, "group", func(binding client.Object) []string {
	return snapshot.BoundIn(*binding.(*rbacv1.RoleBinding)).Groups
}}

// fillTime is how long after the start of a watch a read waits for its cache. Later reads fail at once, and so hold up nothing else.
const fillTime = 15 * time.Second

var errNotFilled = errors.New("the operator has yet to list them; if this lasts, check its ClusterRole and its log")

// onDemand is a cached client that watches RoleBindings and Groups from the first read of each. So a cluster without
// membersFrom pays nothing for them, and the operator starts whether or not it can list them.
type onDemand struct {
	client.Client
	cache            cache.Cache
	changes          toolscache.ResourceEventHandler
	bindings, groups lateWatch
}

type lateWatch struct {
	mu       sync.Mutex
	informer cache.Informer
	started  time.Time
}

// WatchPeople has the cluster's client watch the sources of membersFrom once it reads them. It must come before any reconcile.
func (p *Prompter) WatchPeople(ctx context.Context, informers cache.Cache) {
	p.cluster.Client = &onDemand{Client: p.cluster.Client, cache: informers, changes: toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(object any, atStart bool) {
			if !atStart {
				p.peopleChanged(ctx, nil, object)
			}
		},
		UpdateFunc: func(before, after any) { p.peopleChanged(ctx, before, after) },
		DeleteFunc: func(object any) {
			if missed, is := object.(toolscache.DeletedFinalStateUnknown); is {
				object = missed.Obj
			}
			p.peopleChanged(ctx, object, nil)
		},
	}}
}

func (c *onDemand) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if into.GetObjectKind().GroupVersionKind() == snapshot.GroupKind {
		if err := c.await(ctx, &c.groups, snapshot.NewGroup()); err != nil {
			return err
		}
	}
	return c.Client.Get(ctx, key, into, options...)
}

func (c *onDemand) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	if _, is := into.(*rbacv1.RoleBindingList); is {
		if err := c.await(ctx, &c.bindings, &rbacv1.RoleBinding{}, BindingsByGroup); err != nil {
			return err
		}
	}
	return c.Client.List(ctx, into, options...)
}

// await starts a watch if need be, and waits until its cache is full.
func (c *onDemand) await(ctx context.Context, w *lateWatch, kind client.Object, indexes ...Index) error {
	if err := c.start(ctx, w, kind, indexes); err != nil || w.informer.HasSynced() {
		return err
	}
	ctx, cancel := context.WithDeadline(ctx, w.started.Add(fillTime))
	defer cancel()
	if !toolscache.WaitForCacheSync(ctx.Done(), w.informer.HasSynced) {
		return errNotFilled
	}
	return nil
}

func (c *onDemand) start(ctx context.Context, w *lateWatch, kind client.Object, indexes []Index) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.informer != nil {
		return nil
	}
	informer, err := c.cache.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	for _, index := range indexes {
		if err := c.cache.IndexField(ctx, index.Object, index.Field, index.Extract); err != nil {
			return err
		}
	}
	if _, err := informer.AddEventHandlerWithOptions(c.changes, toolscache.HandlerOptions{}); err != nil {
		return err
	}
	w.informer, w.started = informer, time.Now()
	return nil
}

// source is what one RoleBinding or Group means to membersFrom. The zero source means nothing.
type source struct {
	ref      snapshot.Reference
	subjects snapshot.Subjects
}

func sourceOf(object any) source {
	switch object := object.(type) {
	case *rbacv1.RoleBinding:
		if bound := snapshot.BoundIn(*object); len(bound.Users)+len(bound.Groups) > 0 {
			return source{snapshot.Reference{Kind: snapshot.KindRole, Namespace: object.Namespace, Name: object.RoleRef.Name}, bound}
		}
	case *unstructured.Unstructured:
		return source{snapshot.GroupNamed(object.GetName()), snapshot.UsersIn(object)}
	}
	return source{}
}

// peopleChanged passes over a change that moves nobody, such as the annotation that each sync of a Group renews.
func (p *Prompter) peopleChanged(ctx context.Context, before, after any) {
	was, is := sourceOf(before), sourceOf(after)
	if reflect.DeepEqual(was, is) {
		return
	}
	for ref := range map[snapshot.Reference]bool{was.ref: true, is.ref: true} {
		p.wakeTeamsOf(ctx, ref)
		if ref.Kind == snapshot.KindGroup {
			p.wakeBehindGroup(ctx, ref)
		}
	}
}

func (p *Prompter) wakeTeamsOf(ctx context.Context, ref snapshot.Reference) {
	for _, org := range p.Prompt(ctx, p.referrersTo(ctx, ref, []client.ObjectList{&api.QuayOrganizationList{}, &api.QuayTeamList{}})) {
		p.Organizations.Wake(org.NamespacedName)
	}
}

// wakeBehindGroup is for the organizations that reach a Group by way of a baseline or a binding.
func (p *Prompter) wakeBehindGroup(ctx context.Context, group snapshot.Reference) {
	for _, conn := range p.referrersTo(ctx, group, []client.ObjectList{&api.QuayConnectionList{}}) {
		// Like any new policy, it rolls out behind what somebody waits for.
		for _, org := range p.UsersOf(ctx, snapshot.KindConnection, conn) {
			p.Organizations.Wake(client.ObjectKeyFromObject(org))
		}
	}
	bindings := &rbacv1.RoleBindingList{}
	if err := p.cluster.List(ctx, bindings, client.MatchingFields{BindingsByGroup.Field: group.Name}, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "A change is not acted on until the next resync", "object", group.String())
	}
	for i := range bindings.Items {
		p.wakeTeamsOf(ctx, sourceOf(&bindings.Items[i]).ref)
	}
}

// trimPeople keeps only the names in a RoleBinding or Group, and reports whether the object is one.
func trimPeople(object client.Object) bool {
	switch object := object.(type) {
	case *rbacv1.RoleBinding:
		bound := snapshot.BoundIn(*object)
		*object = rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name, ResourceVersion: object.ResourceVersion},
			RoleRef:    rbacv1.RoleRef{Name: object.RoleRef.Name}, Subjects: make([]rbacv1.Subject, 0, len(bound.Users)+len(bound.Groups)),
		}
		for _, name := range bound.Users {
			object.Subjects = append(object.Subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: name})
		}
		for _, name := range bound.Groups {
			object.Subjects = append(object.Subjects, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: name})
		}
		return true
	case *unstructured.Unstructured:
		object.Object["metadata"] = map[string]any{"name": object.GetName(), "resourceVersion": object.GetResourceVersion()}
		return true
	default:
		return false
	}
}
