package preview

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ReasonClusterUnreadable is the plugin's own: the operator has no such condition.
const ReasonClusterUnreadable = "ClusterUnreadable"

// reasonUnread marks a value whose Secret was not read.
const reasonUnread = "Unread"

var errNoCluster = errors.New("no cluster")

func unreadable(err error) *plan.Problem {
	return plan.Stall(ReasonClusterUnreadable, "%v; to plan without the cluster, give --previous or --no-cluster", err)
}

// absent is also true before the CRDs are installed.
func absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

func (p *previewer) get(ctx context.Context, key types.NamespacedName, into client.Object) error {
	if p.Cluster == nil {
		return errNoCluster
	}
	return p.Cluster.Get(ctx, key, into)
}

// overlayLive turns a group from files into what the cluster would hold once they are applied.
func (p *previewer) overlayLive(ctx context.Context, given *group) *plan.Problem {
	live := &api.QuayOrganization{}
	switch err := p.get(ctx, p.key, live); {
	case absent(err):
	case err != nil:
		return unreadable(err)
	case given.org == nil:
		if faults := schema.Check(live); len(faults) > 0 {
			return tenancy.InvalidSpec(faults)
		}
		given.org = live
	case given.org.OrganizationName() != live.OrganizationName():
		return renamed(live)
	default:
		inherit(given.org, live)
		given.org.Status = live.Status
	}
	if given.org == nil {
		return nil
	}
	attachments, err := p.liveAttachments(ctx, given.org)
	if err != nil {
		return unreadable(err)
	}
	replacements := byIdentity(given.attachments)
	for _, attachment := range given.attachments {
		attachment.SetCreationTimestamp(metav1.Now())
	}
	for _, attachment := range attachments {
		if replacement := replacements[label(attachment)]; replacement != nil {
			p.checkIdentity(attachment, replacement)
			inherit(replacement, attachment)
		} else if attachment.Organization() == p.key {
			given.attachments = append(given.attachments, attachment)
		}
	}
	return nil
}

// inherit gives a resource the metadata that applying it would leave in place.
func inherit(resource, live api.Resource) {
	annotations := map[string]string{}
	maps.Copy(annotations, live.GetAnnotations())
	maps.Copy(annotations, resource.GetAnnotations())
	resource.SetAnnotations(annotations)
	resource.SetUID(live.GetUID())
	resource.SetFinalizers(slices.Concat(live.GetFinalizers(), resource.GetFinalizers()))
	resource.SetCreationTimestamp(live.GetCreationTimestamp())
	resource.SetDeletionTimestamp(live.GetDeletionTimestamp())
}

// liveAttachments lists those that could attach to an organization, and asks for no more rights than that takes.
func (p *previewer) liveAttachments(ctx context.Context, org *api.QuayOrganization) ([]api.Attachment, error) {
	namespace := org.Namespace
	if rules := org.Spec.AllowAttachments; rules != nil && rules.NamespaceSelector != nil {
		namespace = metav1.NamespaceAll
	}
	var attachments []api.Attachment
	for _, list := range []client.ObjectList{&api.QuayTeamList{}, &api.QuayRobotList{}, &api.QuayRepositoryList{}} {
		err := p.Cluster.List(ctx, list, client.InNamespace(namespace))
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				attachments = append(attachments, item.(api.Attachment))
				return nil
			})
		}
		if err != nil && !absent(err) {
			return nil, err
		}
	}
	return attachments, nil
}

// merge is tenancy.Merge, less the rules whose inputs cannot be read. It names those in notes.
func (p *previewer) merge(ctx context.Context, g group, files resources, inventory plan.Inventory) (*tenancy.Union, *plan.Problem) {
	conn, problem := p.quayConnection(ctx, g.org.Spec.ConnectionRef, files)
	if problem != nil {
		return nil, problem
	}
	labels := map[string]map[string]string{}
	prepare := func(selector *metav1.LabelSelector, name string) {
		if _, known := labels[name]; known || selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			return
		}
		var namespace corev1.Namespace
		if err := p.get(ctx, types.NamespacedName{Name: name}, &namespace); err != nil {
			p.note("namespace %q was not read (%v), so it is taken to be selected", name, err)
			*selector = metav1.LabelSelector{}
		}
		labels[name] = namespace.Labels
	}
	if conn != nil {
		prepare(conn.Spec.NamespaceSelector, g.org.Namespace)
	}
	for _, attachment := range g.attachments {
		if rules := g.org.Spec.AllowAttachments; rules != nil && attachment.GetNamespace() != g.org.Namespace {
			prepare(rules.NamespaceSelector, attachment.GetNamespace())
		}
	}
	return tenancy.Merge(tenancy.Input{
		Organization: g.org, Connection: conn, Attachments: g.attachments, Inventory: inventory,
		NamespaceLabels: func(namespace string) map[string]string { return labels[namespace] },
		ReadSecret: func(key types.NamespacedName) (*corev1.Secret, *plan.Problem) {
			secret := &corev1.Secret{}
			if err := p.get(ctx, key, secret); err != nil {
				return nil, plan.Stall(reasonUnread, "Secret %s was not read (%v)", key, err)
			}
			return secret, nil
		},
	})
}

func (p *previewer) quayConnection(ctx context.Context, ref *api.LocalReference, files resources) (*api.QuayConnection, *plan.Problem) {
	if ref == nil {
		return nil, nil
	}
	if given := files.connections[ref.Name]; given != nil {
		return given.DeepCopy(), nil
	}
	live := &api.QuayConnection{}
	switch err := p.get(ctx, types.NamespacedName{Name: ref.Name}, live); {
	case err == nil:
		return live, nil
	case absent(err):
		return nil, plan.Stall(api.ReasonConnectionMissing, "there is no QuayConnection %q in the cluster or among the files", ref.Name)
	case p.Cluster != nil && !apierrors.IsForbidden(err):
		return nil, unreadable(err)
	default:
		p.note("QuayConnection %q was not read (%v), so its rules and default quota are not part of this plan; -f can add it", ref.Name, err)
		p.connectionUnread = true
		return nil, nil
	}
}

// withoutUnknownValues takes each secret value that cannot be compared to be unchanged, and says so.
func (p *previewer) withoutUnknownValues(in plan.Input) plan.Input {
	in.Inventory = in.Inventory.Clone()
	if quota := (plan.Key{Kind: api.KindQuota}); in.Desired.QuayQuota == nil && p.connectionUnread {
		delete(in.Inventory.Items, quota) // It may be the connection's default, which would stay.
	}
	for _, key := range slices.SortedFunc(maps.Keys(in.Desired.WriteOnly), plan.Key.Compare) {
		switch value := in.Desired.WriteOnly[key]; {
		case value.Problem != nil && value.Problem.Reason == reasonUnread:
			p.note("%s: %v, so a change of its value is not shown", key, value.Problem)
		case key.Kind == api.KindPassword && p.Cluster == nil && p.Previous == nil:
			p.note("%s: Quay does not show it, so a change is not shown", key)
		default:
			continue
		}
		var unchanged plan.WriteOnly
		if repo := in.Observed.Repositories[key.Of]; key.Kind == api.KindNotification && repo != nil {
			for _, have := range repo.Notifications {
				if have.Title == key.Name {
					unchanged.Value = have.Config.URL
				}
			}
		}
		if in.Desired.WriteOnly[key] = unchanged; in.Inventory.Has(key) {
			in.Inventory.Note(key, "")
		}
	}
	return in
}
