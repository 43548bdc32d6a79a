package controller

import (
	"context"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// waker is a controller's source for the reconciles that the operator itself asks for.
type waker struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[reconcile.Request]]
}

func (w *waker) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.queue.Store(&queue)
	return nil
}

func (*waker) String() string { return "the operator's own requests" }

// wake does nothing before the controller starts, since it then reconciles everything.
func (w *waker) wake(name types.NamespacedName) {
	if queue := w.queue.Load(); queue != nil {
		(*queue).Add(reconcile.Request{NamespacedName: name})
	}
}

// reconcileSecretChange reads an updated Secret once for all its users, since its metadata does not tell whether its data changed.
func (o *Operator) reconcileSecretChange(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	secret := cluster.Metadata(cluster.SecretKind, request.NamespacedName)
	connections, users := o.connectionsUsing(ctx, secret), o.usersOf(ctx, snapshot.KindSecret, secret)
	if len(connections)+len(users) == 0 {
		o.cluster.ForgetSecret(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	if changed, err := o.cluster.SecretChanged(ctx, request.NamespacedName); !changed {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	for _, conn := range o.prompt(ctx, connections) {
		o.connections.wake(conn.NamespacedName)
	}
	// The users are looked up again, for any that has come and read the Secret's earlier state meanwhile.
	o.wakeUsers(ctx, snapshot.KindSecret, secret)
	return reconcile.Result{}, nil
}

// wakeUsers is promptUsers for a change that no watch reports.
func (o *Operator) wakeUsers(ctx context.Context, kind snapshot.Kind, object client.Object) {
	for _, org := range o.prompt(ctx, o.usersOf(ctx, kind, object)) {
		o.organizations.wake(org.NamespacedName)
	}
}

// promptUsers reconciles the organizations that depend on an object.
func (o *Operator) promptUsers(kind snapshot.Kind) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		return o.prompt(ctx, o.usersOf(ctx, kind, object))
	})
}

// prompt tells the timer that something has changed for these resources, and returns what is to be reconciled for them.
func (o *Operator) prompt(ctx context.Context, resources []api.Resource) (requests []reconcile.Request) {
	for _, resource := range resources {
		name := client.ObjectKeyFromObject(resource)
		if attachment, is := resource.(api.Attachment); is {
			name = attachment.Organization()
		}
		if o.isOutsider(ctx, resource) {
			o.timer.Note(name, schedule.Outsider)
		} else {
			o.timer.Prompt(name)
		}
		requests = append(requests, reconcile.Request{NamespacedName: name})
	}
	return requests
}

func (o *Operator) promptItself(_ context.Context, resource api.Resource) {
	o.timer.Prompt(client.ObjectKeyFromObject(resource))
}

// promptInBurst has an attachment's organization wait for the attachments that follow.
func (o *Operator) promptInBurst(ctx context.Context, attachment api.Resource) {
	if org := attachment.(api.Attachment).Organization(); o.isOutsider(ctx, attachment) {
		o.timer.Note(org, schedule.Outsider)
	} else {
		o.timer.PromptInBurst(org)
	}
}

// isOutsider reports whether a resource names an organization that takes no attachments from its namespace.
// It is owed a status, but must not be able to delay that organization's own changes.
func (o *Operator) isOutsider(ctx context.Context, resource api.Resource) bool {
	attachment, is := resource.(api.Attachment)
	org := &api.QuayOrganization{}
	return is && o.cluster.Get(ctx, attachment.Organization(), org, client.UnsafeDisableDeepCopy) == nil && !o.loader().MayAttach(ctx, org, attachment)
}

// reselected reports whether a namespace's new labels change what one of its resources is allowed.
func (o *Operator) reselected(ctx context.Context, before, after client.Object) bool {
	return slices.ContainsFunc(o.usersOf(ctx, snapshot.KindNamespace, after), func(resource api.Resource) bool {
		selector, err := metav1.LabelSelectorAsSelector(o.namespaceSelectorFor(ctx, resource))
		return err == nil && selector.Matches(labels.Set(before.GetLabels())) != selector.Matches(labels.Set(after.GetLabels()))
	})
}

// namespaceSelectorFor returns what a resource's namespace has to match, if anything. Should the owner of that selector
// be missing, its arrival starts a reconcile.
func (o *Operator) namespaceSelectorFor(ctx context.Context, resource api.Resource) *metav1.LabelSelector {
	switch resource := resource.(type) {
	case api.Attachment:
		if org := (&api.QuayOrganization{}); o.cluster.Get(ctx, resource.Organization(), org) == nil && org.Spec.AllowAttachments != nil {
			return org.Spec.AllowAttachments.NamespaceSelector
		}
	case *api.QuayOrganization:
		if ref, conn := resource.Spec.ConnectionRef, (&api.QuayConnection{}); ref != nil && o.cluster.Get(ctx, types.NamespacedName{Name: ref.Name}, conn) == nil {
			return conn.Spec.NamespaceSelector
		}
	}
	return nil
}

// usersOf returns the organizations and attachments that depend on an object, also by way of a connection.
func (o *Operator) usersOf(ctx context.Context, kind snapshot.Kind, object client.Object) []api.Resource {
	users := o.referrers(ctx, kind, object, append(snapshot.AttachmentLists(), &api.QuayOrganizationList{})...)
	if kind == snapshot.KindSecret {
		for _, conn := range o.connectionsUsing(ctx, object) {
			users = append(users, o.usersOf(ctx, snapshot.KindConnection, conn)...)
		}
	}
	return users
}

func (o *Operator) connectionsUsing(ctx context.Context, secret client.Object) []api.Resource {
	return o.referrers(ctx, snapshot.KindSecret, secret, &api.QuayConnectionList{})
}

// referrers returns the resources in these lists that refer to an object. They are the cache's own, and must not be changed.
func (o *Operator) referrers(ctx context.Context, kind snapshot.Kind, object client.Object, lists ...client.ObjectList) []api.Resource {
	ref := snapshot.Reference{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
	resources := o.referrersTo(ctx, ref, lists)
	if kind == snapshot.KindServiceAccount {
		ref.Name = api.EveryServiceAccount
		resources = append(resources, o.referrersTo(ctx, ref, lists)...)
	}
	return resources
}

func (o *Operator) referrersTo(ctx context.Context, ref snapshot.Reference, lists []client.ObjectList) []api.Resource {
	resources, err := snapshot.List[api.Resource](ctx, o.cluster, lists, client.MatchingFields{indexReferences: ref.String()}, client.UnsafeDisableDeepCopy)
	if err != nil {
		log.FromContext(ctx).Error(err, "A change is not acted on until the next resync", "object", ref.String())
	}
	return resources
}
