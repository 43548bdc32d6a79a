package controller

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// merge gathers the organization's resources into p.union.
func (p *pass) merge(ctx context.Context) error {
	through, err := p.connectionOf(ctx)
	if err != nil {
		return err
	}
	if p.union, err = p.mergeWith(ctx, through); err != nil || !p.dropsAnItem() {
		return err
	}
	// The item may be moving to a resource of its own that the cache has yet to see.
	var where []client.ListOption
	if p.org.Spec.AllowAttachments == nil {
		where = append(where, client.InNamespace(p.org.Namespace))
	}
	all, err := listAttachments(ctx, p.live, where...)
	if err != nil {
		return err
	}
	for _, attachment := range all {
		cached := slices.ContainsFunc(p.attachments, func(other api.Attachment) bool { return other.GetUID() == attachment.GetUID() })
		if !cached && attachment.Organization() == p.key && attachment.GetDeletionTimestamp() == nil {
			p.attachments = append(p.attachments, attachment)
		}
	}
	p.union, err = p.mergeWith(ctx, through)
	return err
}

// dropsAnItem reports whether a new spec takes a team, robot or repository out of the organization's own lists.
func (p *pass) dropsAnItem() bool {
	if p.org.Generation == p.org.Status.ObservedGeneration {
		return false
	}
	declared := p.union.Desired.Items()
	for key, record := range p.union.Inventory.Items {
		if attachable := key.Kind == api.KindTeam || key.Kind == api.KindRobot || key.Kind == api.KindRepository; attachable && record.Source == "" && !declared[key] {
			return true
		}
	}
	return false
}

func (p *pass) mergeWith(ctx context.Context, through *api.QuayConnection) (*tenancy.Union, error) {
	labels, err := p.namespaceLabels(ctx)
	if err != nil {
		return nil, err
	}
	union, problem := tenancy.Merge(tenancy.Input{
		Organization: p.org, Connection: through, Attachments: p.attachments, Inventory: plan.LoadInventory(&p.org.Status), NamespaceLabels: labels,
		ReadSecret: func(name types.NamespacedName) (*corev1.Secret, *plan.Problem) {
			secret, err := p.readSecret(ctx, name)
			problem, known := errors.AsType[*plan.Problem](err)
			if err != nil && !known {
				problem = plan.Retry("reading Secret %q: %v", name.Name, err)
			}
			return secret, problem
		},
	})
	if problem != nil {
		return nil, problem
	}
	return union, nil
}

// connectionOf returns the QuayConnection that the organization uses, or nil if it names none.
func (p *pass) connectionOf(ctx context.Context) (*api.QuayConnection, error) {
	ref := p.org.Spec.ConnectionRef
	if ref == nil {
		return nil, nil
	}
	through := &api.QuayConnection{}
	err := p.live.Get(ctx, types.NamespacedName{Name: ref.Name}, through)
	switch {
	case apierrors.IsNotFound(err):
		return nil, plan.Stall(api.ReasonConnectionMissing, "QuayConnection %q does not exist; correct spec.connectionRef, or ask the platform team for it", ref.Name)
	case err == nil && through.DeletionTimestamp != nil && p.org.Status.Ownership == "":
		return nil, plan.Stall(api.ReasonConnectionMissing, "QuayConnection %q is being deleted, and takes no new organizations", ref.Name)
	}
	return through, err
}

// credentialsOf returns the Secret that an organization's credentials are in.
func credentialsOf(org *api.QuayOrganization, through *api.QuayConnection) (types.NamespacedName, bool) {
	switch {
	case through != nil:
		return secretOfConnection(through), true
	case org.Spec.QuaySecret != nil:
		return types.NamespacedName{Namespace: org.Namespace, Name: org.Spec.QuaySecret.Name}, true
	default:
		return types.NamespacedName{}, false
	}
}

func secretOfConnection(through *api.QuayConnection) types.NamespacedName {
	return types.NamespacedName{Namespace: through.Spec.SecretRef.Namespace, Name: through.Spec.SecretRef.Name}
}

// namespaceLabels reads the labels of the namespaces that a selector may be asked about.
func (p *pass) namespaceLabels(ctx context.Context) (func(string) map[string]string, error) {
	var names []string
	if p.org.Spec.ConnectionRef != nil {
		names = append(names, p.org.Namespace)
	}
	for _, attachment := range p.attachments {
		if name := attachment.GetNamespace(); name != p.org.Namespace && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	labels := map[string]map[string]string{}
	for _, name := range names {
		key := types.NamespacedName{Name: name}
		namespace := metadataOf(namespaceKind, key)
		err := p.cached.Get(ctx, key, namespace)
		if apierrors.IsNotFound(err) {
			err = client.IgnoreNotFound(p.live.Get(ctx, key, namespace))
		}
		if err != nil {
			return nil, err
		}
		labels[name] = namespace.Labels
	}
	return func(name string) map[string]string { return labels[name] }, nil
}
