package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// A delivered Secret names its organization and itself. It is thereby still known after a restore that drops
// owner references, while a copy under another name or namespace is not mistaken for it.
const (
	organizationAnnotation = api.Group + "/organization"
	deliveredAsAnnotation  = api.Group + "/delivered-as"
	// itemAnnotation says whose credentials it holds.
	itemAnnotation = api.Group + "/item"
	// outlivesAnnotation marks one that has no owner reference because its owner is being deleted. The operator deletes it itself.
	outlivesAnnotation = api.Group + "/outlives-owner"
)

// DeliveredFor returns the organization that a Secret was delivered for, if any. A copy gives the key of its QuayPullSecret.
func DeliveredFor(secret client.Object) []string {
	if IsCopy(secret) {
		return []string{cluster.PullSecretKey(client.ObjectKeyFromObject(secret)).String()}
	}
	if annotations := secret.GetAnnotations(); annotations[deliveredAsAnnotation] == client.ObjectKeyFromObject(secret).String() {
		return []string{annotations[organizationAnnotation]}
	}
	return nil
}

// syncer carries out one Sync.
type syncer struct {
	*cluster.Client
	Wanted
	// delivered are the Secrets that are now as wanted. The links of the untouched ones stay as they are.
	delivered []Secret
	untouched map[types.NamespacedName]bool
	problems  []item.Problem
	// mayWrite, if set, has the last word before a Secret is written.
	mayWrite func() error
}

// Sync makes the cluster hold what is wanted, and nothing else of the organization's. An object that cannot be
// written is a problem of its item alone.
func Sync(ctx context.Context, c *cluster.Client, wanted Wanted) ([]item.Problem, error) {
	s := &syncer{Client: c, Wanted: wanted, untouched: map[types.NamespacedName]bool{}}
	for _, secret := range wanted.Secrets {
		s.deliver(ctx, secret)
	}
	err := s.deleteUnwanted(ctx)
	if err == nil {
		err = s.linkServiceAccounts(ctx)
	}
	return s.problems, err
}

// Withdraw undoes all of an organization's links, and deletes the Secrets that outlived their owners. The others go with theirs.
func Withdraw(ctx context.Context, c *cluster.Client, org types.NamespacedName) error {
	s := &syncer{Client: c, Wanted: Wanted{Organization: org}, untouched: map[types.NamespacedName]bool{}}
	if err := s.deleteUnwanted(ctx); err != nil {
		return err
	}
	clear(s.untouched)
	return s.relink(ctx)
}

// Unlink undoes the links of an organization whose resource is not there. It may be about to come back from a backup,
// so a Secret whose removal was waiting stays as it is.
func Unlink(ctx context.Context, c *cluster.Client, org types.NamespacedName) error {
	s := &syncer{Client: c, Wanted: Wanted{Organization: org}, untouched: map[types.NamespacedName]bool{}}
	secrets, err := s.existing(ctx)
	if err != nil {
		return err
	}
	for i := range secrets {
		s.untouched[client.ObjectKeyFromObject(&secrets[i])] = secrets[i].Annotations[outlivesAnnotation] != ""
	}
	return s.relink(ctx)
}

// relink is linkServiceAccounts for a caller that has no items to blame.
func (s *syncer) relink(ctx context.Context) error {
	if err := s.linkServiceAccounts(ctx); err != nil || len(s.problems) == 0 {
		return err
	}
	return errors.New(s.problems[0].Cause)
}

func (s *syncer) fail(key item.Key, failure *problem.Problem) {
	s.problems = append(s.problems, item.Problem{Key: key, Problem: failure})
}

func (s *syncer) deliver(ctx context.Context, secret Secret) {
	if secret.Data == nil || secret.Lingering {
		s.untouched[secret.Name] = true
	}
	if secret.Owner == nil || secret.Data == nil && !secret.Lingering {
		return
	}
	err := s.write(ctx, secret)
	if conflict, is := errors.AsType[*problem.Problem](err); is {
		s.fail(secret.Item, conflict)
	} else if err != nil {
		s.untouched[secret.Name] = true
		s.fail(secret.Item, problem.Retry("writing Secret %q: %v", secret.Name.Name, err))
	} else {
		s.delivered = append(s.delivered, secret)
	}
}

func (s *syncer) write(ctx context.Context, secret Secret) error {
	have := &corev1.Secret{}
	if err := s.Live.Get(ctx, secret.Name, have); apierrors.IsNotFound(err) && secret.Data != nil {
		return s.ifAllowed(func() error { return s.create(ctx, secret) })
	} else if err != nil {
		return client.IgnoreNotFound(err)
	}
	if secret.Data == nil {
		secret.Type, secret.Data = have.Type, have.Data
	}
	if !slices.Contains(DeliveredFor(have), s.Organization.String()) && !metav1.IsControlledBy(have, secret.Owner) {
		return problem.Stall(api.ReasonConflict, "Secret %q %s, so it is left alone", have.Name, describeHolder(have)).Advise("choose another name")
	}
	if holder := have.Annotations[itemAnnotation]; holder != secret.Item.String() && s.keeps(holder, secret.Name) {
		return problem.Stall(api.ReasonConflict, "Secret %q already holds the credentials of %s", have.Name, holder).Advise("choose another name")
	}
	want := s.fill(have.DeepCopy(), secret)
	if equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	return s.ifAllowed(func() error { return s.update(ctx, secret, have, want) })
}

func (s *syncer) ifAllowed(write func() error) error {
	if s.mayWrite != nil {
		if err := s.mayWrite(); err != nil {
			return err
		}
	}
	return write()
}

func (s *syncer) update(ctx context.Context, secret Secret, have, want *corev1.Secret) error {
	if have.Type != want.Type || ptr.Deref(have.Immutable, false) && !equality.Semantic.DeepEqual(have.Data, want.Data) {
		if err := s.Delete(ctx, have, client.Preconditions{UID: &have.UID}); err != nil {
			return err
		}
		return s.create(ctx, secret)
	}
	log.FromContext(ctx).Info("Updating a Secret", "secret", secret.Name.String())
	return s.Save(ctx, s.Organization, have, want)
}

// describeHolder says whose a Secret is, as far as it tells.
func describeHolder(secret *corev1.Secret) string {
	owner, organizations := metav1.GetControllerOf(secret), DeliveredFor(secret)
	switch {
	case IsCopy(secret):
		return fmt.Sprintf("is held by QuayPullSecret %q", secret.Name)
	case len(organizations) > 0 && owner != nil && owner.Kind != "QuayOrganization":
		return fmt.Sprintf("is held by %s %q of QuayOrganization %s", owner.Kind, owner.Name, organizations[0])
	case len(organizations) > 0:
		return fmt.Sprintf("is held by QuayOrganization %s, for its %s", organizations[0], cmp.Or(secret.Annotations[itemAnnotation], "credentials"))
	case owner != nil:
		return fmt.Sprintf("is held by %s %q", owner.Kind, owner.Name)
	default:
		return "exists and is not this resource's"
	}
}

func (s *syncer) create(ctx context.Context, secret Secret) error {
	log.FromContext(ctx).Info("Creating a Secret", "secret", secret.Name.String())
	return s.Save(ctx, s.Organization, nil, s.fill(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: secret.Name.Namespace, Name: secret.Name.Name}}, secret))
}

// fill leaves other people's labels and annotations as they are.
func (s *syncer) fill(object *corev1.Secret, secret Secret) *corev1.Secret {
	kind := s.KindOf(secret.Owner)
	object.Type, object.Data = secret.Type, secret.Data
	switch {
	case secret.Owner.GetDeletionTimestamp() == nil:
		delete(object.Annotations, outlivesAnnotation)
		object.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: secret.Owner.GetName(), UID: secret.Owner.GetUID(), Controller: new(true),
		}}
	case slices.Contains(secret.Owner.GetFinalizers(), metav1.FinalizerOrphanDependents), object.UID != "" && len(object.OwnerReferences) == 0:
		// Whoever deletes with --cascade=orphan wants the Secret to stay for good.
	default:
		object.OwnerReferences = nil
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, outlivesAnnotation, "true")
	}
	if pullSecret, isCopy := secret.Owner.(*api.QuayPullSecret); isCopy {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, copyOfAnnotation, pullSecret.Organization().String())
	} else {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, organizationAnnotation, s.Organization.String())
	}
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, deliveredAsAnnotation, secret.Name.String())
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, itemAnnotation, secret.Item.String())
	return object
}

// existing lists the Secrets that were delivered for the organization.
func (s *syncer) existing(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := s.List(ctx, secrets, client.MatchingFields{snapshot.IndexOrganization: s.Organization.String()})
	return secrets.Items, err
}

func (s *syncer) deleteUnwanted(ctx context.Context) error {
	secrets, err := s.existing(ctx)
	if err != nil {
		return err
	}
	for i := range secrets {
		have := &secrets[i]
		name := client.ObjectKeyFromObject(have)
		item, managed := s.owners[ptr.Deref(metav1.GetControllerOf(have), metav1.OwnerReference{}).UID]
		switch {
		case slices.ContainsFunc(s.Secrets, func(secret Secret) bool { return secret.Name == name }):
		case !managed && have.Annotations[outlivesAnnotation] == "", s.frozen[have.Annotations[itemAnnotation]]:
			s.untouched[name] = true
		default:
			log.FromContext(ctx).Info("Deleting a Secret", "secret", name.String())
			err := s.Delete(ctx, cluster.Metadata(cluster.SecretKind, name), client.Preconditions{UID: &have.UID, ResourceVersion: &have.ResourceVersion})
			if err := s.blame(item, err, "deleting Secret", name.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// blame makes a failed write a problem of its item. It returns a conflict, which only means that the cache is behind.
func (s *syncer) blame(key item.Key, err error, doing, name string) error {
	if apierrors.IsConflict(err) {
		return err
	}
	if client.IgnoreNotFound(err) != nil {
		s.fail(cmp.Or(key, item.Key{Kind: api.KindOrganization}), problem.Retry("%s %q: %v", doing, name, err))
	}
	return nil
}
