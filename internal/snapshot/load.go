package snapshot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// IndexOrganization finds in the cache what belongs to a QuayOrganization, by its <namespace>/<name>.
const IndexOrganization = "organization"

var plurals = map[api.ItemKind]string{
	api.KindOrganization: "quayorganizations", api.KindTeam: "quayteams", api.KindRobot: "quayrobots", api.KindRepository: "quayrepositories",
}

// Loader reads snapshots.
type Loader struct {
	// Cached answers for attachments and labels, and Live for the rest.
	Cached, Live client.Reader
	// Skip, if set, says which failed reads to do without.
	Skip func(Reference, error) bool
}

// Load reads the organization from the API server, since a cached status could lack what the last reconcile recorded.
func (l Loader) Load(ctx context.Context, name types.NamespacedName) (*Snapshot, error) {
	// Attachments come first, so that one's deletion is never seen without an earlier edit that took its item over.
	attachments, err := List[api.Attachment](ctx, l.Cached, AttachmentLists(), client.MatchingFields{IndexOrganization: name.String()})
	if err != nil {
		return nil, err
	}
	org := &api.QuayOrganization{}
	if err := l.Live.Get(ctx, name, org); err != nil {
		return &Snapshot{Name: name, Attachments: attachments}, client.IgnoreNotFound(err)
	}
	if dropsAnItem(org) {
		// The item may be moving to a resource of its own that the cache has yet to see.
		unseen, err := candidates(ctx, l.Live, org, func(candidate api.Attachment) bool {
			return candidate.Organization() == name && candidate.GetDeletionTimestamp() == nil &&
				!slices.ContainsFunc(attachments, func(cached api.Attachment) bool { return cached.GetUID() == candidate.GetUID() })
		})
		if err != nil {
			return nil, err
		}
		attachments = append(attachments, unseen...)
	}
	pullSecrets, err := PullSecretsOf(ctx, l.Cached, name)
	if err != nil {
		return nil, err
	}
	s, err := l.Complete(ctx, org, attachments, pullSecrets...)
	if err == nil {
		s.Namespace, err = l.namespace(ctx, org)
	}
	return s, err
}

// namespace trusts the cache only while the resource holds its organization here. For a new one, it may still show an earlier namespace.
func (l Loader) namespace(ctx context.Context, org *api.QuayOrganization) (*metav1.PartialObjectMetadata, error) {
	key := types.NamespacedName{Name: org.Namespace}
	namespace := cluster.Metadata(cluster.NamespaceKind, key)
	if org.Status.ResourceUID == string(org.UID) && org.DeletionTimestamp == nil && l.Cached.Get(ctx, key, namespace) == nil {
		return namespace, nil
	}
	return namespace, client.IgnoreNotFound(l.Live.Get(ctx, key, namespace))
}

// dropsAnItem reports whether a new spec takes a team, robot or repository out of the organization's own lists.
func dropsAnItem(org *api.QuayOrganization) bool {
	if org.Generation == org.Status.ObservedGeneration {
		return false
	}
	declared := item.Roots(&org.Spec.Contents)
	for key, record := range inventory.Load(&org.Status).Items {
		if plurals[key.Kind] != "" && record.Source == "" && !record.Baseline && !declared[key] {
			return true
		}
	}
	return false
}

// Complete reads what the given resources refer to.
func (l Loader) Complete(ctx context.Context, org *api.QuayOrganization, attachments []api.Attachment, pullSecrets ...*api.QuayPullSecret) (*Snapshot, error) {
	now := time.Now()
	s := &Snapshot{
		Name: client.ObjectKeyFromObject(org), Time: now, Organization: org, Inventory: inventoryOf(org, now), Attachments: attachments, Asks: asksOf(pullSecrets),
		Labels: map[string]map[string]string{}, Secrets: map[types.NamespacedName]Secret{},
		Attaching: map[string]types.UID{}, Terminating: map[string]bool{}, Uninstalling: map[api.ItemKind]bool{}, Skipped: map[Reference]error{},
	}
	for _, read := range []func(context.Context, *Snapshot) error{l.connection, l.hostConnections, l.labels, l.lifecycle, l.secrets, l.sources} {
		if err := read(ctx, s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func inventoryOf(org *api.QuayOrganization, now time.Time) inventory.Inventory {
	inventory := inventory.Load(&org.Status)
	if Restored(org) {
		inventory.RestoredAt = metav1.NewTime(now).Rfc3339Copy()
	}
	return inventory
}

// Restored reports whether a status was written for an earlier resource of this name. One without a UID shows that by its age.
func Restored(org *api.QuayOrganization) bool {
	if org.Status.ResourceUID != "" {
		return org.Status.ResourceUID != string(org.UID)
	}
	since := org.Status.Condition(api.ConditionReady).LastTransitionTime
	return org.Status.Ownership != "" && !since.IsZero() && since.Before(&org.CreationTimestamp)
}

func (l Loader) skips(s *Snapshot, ref Reference, err error) bool {
	skip := err != nil && l.Skip != nil && l.Skip(ref, err)
	if skip {
		s.Skipped[ref] = err
	}
	return skip
}

func (l Loader) connection(ctx context.Context, s *Snapshot) error {
	ref := s.Organization.Spec.ConnectionRef
	if ref == nil {
		return nil
	}
	found := &api.QuayConnection{}
	switch err := l.Live.Get(ctx, types.NamespacedName{Name: ref.Name}, found); {
	case Absent(err):
		s.ConnectionProblem = problem.Stall(api.ReasonConnectionMissing, "QuayConnection %q does not exist", ref.Name).
			Advise("correct spec.connectionRef, or ask the platform team for it")
	case l.skips(s, Reference{Kind: KindConnection, Name: ref.Name}, err):
	case err != nil:
		return err
	case found.DeletionTimestamp != nil && s.Organization.Status.Ownership == "":
		s.ConnectionProblem = problem.Stall(api.ReasonConnectionMissing, "QuayConnection %q is being deleted, and takes no new organizations", ref.Name)
	default:
		s.Connection = found
	}
	return nil
}

func (l Loader) labels(ctx context.Context, s *Snapshot) error {
	selectors := map[string]*metav1.LabelSelector{}
	for _, attachment := range s.Attachments {
		selectors[attachment.GetNamespace()] = attachmentSelector(s.Organization)
	}
	selectors[s.Name.Namespace] = cmp.Or(s.Connection, &api.QuayConnection{}).Spec.NamespaceSelector
	for name, selector := range selectors {
		if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			continue
		}
		if err := l.ReadLabels(ctx, s, name); err != nil {
			return err
		}
	}
	return nil
}

// ReadLabels adds a namespace's labels to a snapshot.
func (l Loader) ReadLabels(ctx context.Context, s *Snapshot, name string) error {
	key := types.NamespacedName{Name: name}
	namespace := cluster.Metadata(cluster.NamespaceKind, key)
	err := l.Cached.Get(ctx, key, namespace)
	if apierrors.IsNotFound(err) {
		err = l.Live.Get(ctx, key, namespace)
	}
	if !l.skips(s, Reference{Kind: KindNamespace, Name: name}, err) && client.IgnoreNotFound(err) != nil {
		return err
	}
	s.Labels[name] = namespace.Labels
	return nil
}

// MayAttach reports whether an organization takes attachments from the namespace of this one, as far as the cache can tell.
// Watches call it, and a request would hold up everybody's events.
func (l Loader) MayAttach(ctx context.Context, org *api.QuayOrganization, attachment api.Attachment) bool {
	if key := (types.NamespacedName{Name: attachment.GetNamespace()}); l.Cached.Get(ctx, key, cluster.Metadata(cluster.NamespaceKind, key)) != nil {
		return attachmentSelector(org) != nil || key.Name == org.Namespace
	}
	s := &Snapshot{Name: client.ObjectKeyFromObject(org), Organization: org, Attachments: []api.Attachment{attachment}, Labels: map[string]map[string]string{}}
	return l.labels(ctx, s) != nil || s.MayAttach(attachment.GetNamespace())
}

func (l Loader) lifecycle(ctx context.Context, s *Snapshot) (err error) {
	ask := func(kind schema.GroupVersionKind, name string) (types.UID, bool) {
		object := cluster.Metadata(kind, types.NamespacedName{Name: name})
		terminating, failure := readTerminating(ctx, l.Live, object)
		if !l.skips(s, Reference{Kind: KindLifecycle, Name: name}, failure) {
			err = cmp.Or(err, failure)
		}
		return object.UID, terminating
	}
	org := s.Organization
	mayRemove := org.DeletionTimestamp != nil || org.Spec.UnmanagedAccess == api.UnmanagedRemove
	for _, attachment := range s.Attachments {
		kind, name := attachment.Item()
		namespace, leaves := attachment.GetNamespace(), attachment.GetDeletionTimestamp() != nil
		resumes := s.Inventory.Items[item.Key{Kind: kind, Name: name}].Departed
		if _, asked := s.Attaching[namespace]; !asked && namespace != org.Namespace && (leaves || resumes) {
			s.Attaching[namespace], s.Terminating[namespace] = ask(cluster.NamespaceKind, namespace)
		}
		mayRemove = mayRemove || leaves
	}
	// Without a UID the resource is yet to be applied, and its namespace and CRD may be too.
	if org.UID == "" || !mayRemove {
		return err
	}
	_, s.Terminating[org.Namespace] = ask(cluster.NamespaceKind, org.Namespace)
	for kind, plural := range plurals {
		_, s.Uninstalling[kind] = ask(cluster.CRDKind, plural+"."+api.Group)
	}
	return err
}

// secrets never fails: a Secret that cannot be read is a problem only of the items that need it.
func (l Loader) secrets(ctx context.Context, s *Snapshot) error {
	for _, ref := range s.referencesInForce() {
		name := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
		if _, read := s.Secrets[name]; read || !ref.HoldsValue {
			continue
		}
		secret, err := ReadSecret(ctx, l.Live, name)
		failure, known := errors.AsType[*problem.Problem](err)
		if err != nil && !known {
			failure = problem.Retry("reading Secret %q: %v", name.Name, err)
		}
		s.Secrets[name] = Secret{secret, failure}
		l.skips(s, ref, err)
	}
	return nil
}

// Absent is also true of a kind whose CRD is not installed.
func Absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// ReadSecret returns a *problem.Problem for a Secret that does not exist.
func ReadSecret(ctx context.Context, reader client.Reader, name types.NamespacedName) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	err := reader.Get(ctx, name, secret)
	if apierrors.IsNotFound(err) {
		return nil, problem.Stall(api.ReasonSecretMissing, "Secret %q does not exist in namespace %q", name.Name, name.Namespace).Advise("create it")
	}
	return secret, err
}

// Terminating reports whether a cluster-scoped object is being deleted, or is gone.
func Terminating(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, name string) (bool, error) {
	return readTerminating(ctx, reader, cluster.Metadata(kind, types.NamespacedName{Name: name}))
}

func readTerminating(ctx context.Context, reader client.Reader, object *metav1.PartialObjectMetadata) (bool, error) {
	if err := reader.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	return object.DeletionTimestamp != nil, nil
}
