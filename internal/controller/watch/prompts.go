// Package watch has what the reconcilers' watches share: the cache, its indexes, and finding the resources that a change concerns.
package watch

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// Prompter finds the resources that a change concerns, and has them reconciled.
type Prompter struct {
	// Organizations and Connections are the sources of those controllers.
	Organizations, Connections Waker

	cluster *cluster.Client
	timer   *schedule.Timer
	period  time.Duration
}

// NewPrompter returns one that tells this timer of each change. period is the time between resyncs.
func NewPrompter(c *cluster.Client, timer *schedule.Timer, period time.Duration) *Prompter {
	return &Prompter{cluster: c, timer: timer, period: period}
}

// Waker is a controller's source for the reconciles that the operator itself asks for.
type Waker struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[reconcile.Request]]
}

// Start implements source.Source.
func (w *Waker) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.queue.Store(&queue)
	return nil
}

func (*Waker) String() string { return "the operator's own requests" }

// Wake does nothing before the controller starts, since it then reconciles everything.
func (w *Waker) Wake(name types.NamespacedName) { w.wakeAfter(name, 0) }

func (w *Waker) wakeAfter(name types.NamespacedName, delay time.Duration) {
	if queue := w.queue.Load(); queue != nil {
		(*queue).AddAfter(reconcile.Request{NamespacedName: name}, delay)
	}
}

// reconcileSecretChange reads an updated Secret once for all its users, since its metadata does not tell whether its data changed.
func (p *Prompter) reconcileSecretChange(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	secret := cluster.Metadata(cluster.SecretKind, request.NamespacedName)
	connections, users := p.ConnectionsUsing(ctx, secret), p.UsersOf(ctx, snapshot.KindSecret, secret)
	if len(connections)+len(users) == 0 {
		p.cluster.ForgetSecret(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	if changed, err := p.cluster.SecretChanged(ctx, request.NamespacedName); !changed {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	for _, conn := range p.Prompt(ctx, connections) {
		p.Connections.Wake(conn.NamespacedName)
	}
	// The users are looked up again, for any that has come and read the Secret's earlier state meanwhile.
	p.WakeUsers(ctx, snapshot.KindSecret, secret)
	return reconcile.Result{}, nil
}

// WakeUsers is promptUsers for a change that no watch reports.
func (p *Prompter) WakeUsers(ctx context.Context, kind snapshot.Kind, object client.Object) {
	for _, org := range p.Prompt(ctx, p.UsersOf(ctx, kind, object)) {
		p.Organizations.Wake(org.NamespacedName)
	}
}

// PromptUsers reconciles the organizations that depend on an object.
func (p *Prompter) PromptUsers(kind snapshot.Kind) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		return p.Prompt(ctx, p.UsersOf(ctx, kind, object))
	})
}

// Prompt tells the timer that something has changed for these resources, and returns what is to be reconciled for them.
func (p *Prompter) Prompt(ctx context.Context, resources []api.Resource) (requests []reconcile.Request) {
	for _, resource := range resources {
		name := client.ObjectKeyFromObject(resource)
		if attachment, is := resource.(api.Attachment); is {
			name = attachment.Organization()
		}
		if p.IsOutsider(ctx, resource) {
			p.timer.Note(name, schedule.Outsider)
		} else {
			p.timer.Prompt(name)
		}
		requests = append(requests, reconcile.Request{NamespacedName: name})
	}
	return requests
}

// PromptItself notes that somebody waits for a resource.
func (p *Prompter) PromptItself(_ context.Context, resource api.Resource) {
	p.timer.Prompt(client.ObjectKeyFromObject(resource))
}

// PromptInBurst has an attachment's organization wait for the attachments that follow.
func (p *Prompter) PromptInBurst(ctx context.Context, attachment api.Resource) {
	if org := attachment.(api.Attachment).Organization(); p.IsOutsider(ctx, attachment) {
		p.timer.Note(org, schedule.Outsider)
	} else {
		p.timer.PromptInBurst(org)
	}
}

// IsOutsider reports whether a resource names an organization that takes no attachments from its namespace.
// It is owed a status, but must not be able to delay that organization's own changes.
func (p *Prompter) IsOutsider(ctx context.Context, resource api.Resource) bool {
	attachment, is := resource.(api.Attachment)
	org := &api.QuayOrganization{}
	return is && p.cluster.Get(ctx, attachment.Organization(), org, client.UnsafeDisableDeepCopy) == nil && !Loader(p.cluster).MayAttach(ctx, org, attachment)
}

// reselected reports whether a namespace's new labels change what one of its resources is allowed.
func (p *Prompter) reselected(ctx context.Context, before, after client.Object) bool {
	return slices.ContainsFunc(p.UsersOf(ctx, snapshot.KindNamespace, after), func(resource api.Resource) bool {
		selector, err := metav1.LabelSelectorAsSelector(p.namespaceSelectorFor(ctx, resource))
		return err == nil && selector.Matches(labels.Set(before.GetLabels())) != selector.Matches(labels.Set(after.GetLabels()))
	})
}

// namespaceSelectorFor returns what a resource's namespace has to match, if anything. Should the owner of that selector
// be missing, its arrival starts a reconcile.
func (p *Prompter) namespaceSelectorFor(ctx context.Context, resource api.Resource) *metav1.LabelSelector {
	switch resource := resource.(type) {
	case api.Attachment:
		if org := (&api.QuayOrganization{}); p.cluster.Get(ctx, resource.Organization(), org) == nil && org.Spec.AllowAttachments != nil {
			return org.Spec.AllowAttachments.NamespaceSelector
		}
	case *api.QuayOrganization:
		if ref, conn := resource.Spec.ConnectionRef, (&api.QuayConnection{}); ref != nil && p.cluster.Get(ctx, types.NamespacedName{Name: ref.Name}, conn) == nil {
			return conn.Spec.NamespaceSelector
		}
	}
	return nil
}

// UsersOf returns the organizations and attachments that depend on an object, also by way of a connection.
func (p *Prompter) UsersOf(ctx context.Context, kind snapshot.Kind, object client.Object) []api.Resource {
	users := p.Referrers(ctx, kind, object, append(snapshot.AttachmentLists(), &api.QuayOrganizationList{})...)
	if kind == snapshot.KindSecret {
		for _, conn := range p.ConnectionsUsing(ctx, object) {
			users = append(users, p.UsersOf(ctx, snapshot.KindConnection, conn)...)
		}
	}
	return users
}

// ConnectionsUsing returns the connections that refer to a Secret.
func (p *Prompter) ConnectionsUsing(ctx context.Context, secret client.Object) []api.Resource {
	return p.Referrers(ctx, snapshot.KindSecret, secret, &api.QuayConnectionList{})
}

// Referrers returns the resources in these lists that refer to an object. They are the cache's own, and must not be changed.
func (p *Prompter) Referrers(ctx context.Context, kind snapshot.Kind, object client.Object, lists ...client.ObjectList) []api.Resource {
	ref := snapshot.Reference{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
	resources := p.referrersTo(ctx, ref, lists)
	if kind == snapshot.KindServiceAccount {
		ref.Name = api.EveryServiceAccount
		resources = append(resources, p.referrersTo(ctx, ref, lists)...)
	}
	return resources
}

func (p *Prompter) referrersTo(ctx context.Context, ref snapshot.Reference, lists []client.ObjectList) []api.Resource {
	resources, err := snapshot.List[api.Resource](ctx, p.cluster, lists, client.MatchingFields{indexReferences: ref.String()}, client.UnsafeDisableDeepCopy)
	if err != nil {
		log.FromContext(ctx).Error(err, "A change is not acted on until the next resync", "object", ref.String())
	}
	return resources
}

// WakeForOutsider has an organization reconciled for someone who has no say in it.
func (p *Prompter) WakeForOutsider(org types.NamespacedName) {
	p.timer.Note(org, schedule.Outsider)
	p.Organizations.Wake(org)
}

// WakeForOutsiders is WakeForOutsider a second later, so that one reconcile serves all who ask meanwhile.
func (p *Prompter) WakeForOutsiders(org types.NamespacedName) {
	p.timer.Note(org, schedule.Outsider)
	p.Organizations.wakeAfter(org, time.Second)
}

// Register adds the controller that prompts the users of a Secret whose contents have changed.
func (p *Prompter) Register(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("secretchange").WithOptions(PlainOptions(8, p.period)).
		WatchesMetadata(&corev1.Secret{}, &handler.EnqueueRequestForObject{}, builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(event.CreateEvent) bool { return false },
			DeleteFunc: func(e event.DeleteEvent) bool {
				p.cluster.ForgetSecret(client.ObjectKeyFromObject(e.Object))
				return false
			},
		}, AfterStart)).
		Complete(reconcile.Func(p.reconcileSecretChange))
}
