package delivery

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// syncer carries out one Sync.
type syncer struct {
	*cluster.Client
	Wanted
	// askedBy holds the items that ask for each Secret.
	askedBy map[types.NamespacedName][]item.Key
	// The links of the delivered Secrets are to be as toLink says. Those of any other untouched one stay as they are.
	delivered, untouched sets.Set[types.NamespacedName]
	toLink               []Secret
	// unlinked holds the Secrets of toLink that a service account has refused.
	unlinked sets.Set[types.NamespacedName]
	// withSiblings, if set, adds to an update of a service account.
	withSiblings func(context.Context, *corev1.ServiceAccount) *corev1.ServiceAccount
	problems     []item.Problem
	deleted      []item.Key
}

func newSyncer(c *cluster.Client, wanted Wanted) *syncer {
	none := sets.New[types.NamespacedName]
	s := &syncer{Client: c, Wanted: wanted, askedBy: map[types.NamespacedName][]item.Key{}, delivered: none(), untouched: none(), unlinked: none()}
	for _, secret := range wanted.Secrets {
		s.askedBy[secret.Name] = append(s.askedBy[secret.Name], secret.Item)
	}
	return s
}

// Sync writes the Secrets that are wanted, and deletes those that are to go. An object that cannot be written is a
// problem of its item alone.
func Sync(ctx context.Context, c *cluster.Client, wanted Wanted) (deleted []item.Key, _ []item.Problem, _ error) {
	s := newSyncer(c, wanted)
	for _, secret := range wanted.Secrets {
		s.deliver(ctx, secret)
	}
	replaced, err := s.deleteDropped(ctx)
	if err == nil {
		err = s.linkServiceAccounts(ctx, s.untouched.Has)
	}
	if err != nil {
		return s.deleted, s.problems, err
	}
	for _, old := range replaced {
		if successor, _ := s.successorOf(&old); s.unlinked.Has(successor.Name) {
			s.standIn(ctx, &old, successor)
		} else {
			s.delete(ctx, &old)
		}
	}
	return s.deleted, s.problems, nil
}

// Refresh writes the Secrets whose credentials are at hand, and changes nothing else. The next Sync reports what fails.
func Refresh(ctx context.Context, c *cluster.Client, wanted Wanted) {
	s := newSyncer(c, wanted)
	for _, secret := range wanted.Secrets {
		if secret.Data != nil {
			s.deliver(ctx, secret)
		}
	}
}

// Withdraw deletes and unlinks the Secrets of an organization that is gone from Quay, whichever resource asked for them.
func Withdraw(ctx context.Context, c *cluster.Client, org types.NamespacedName, name string, registries []string) error {
	_, problems, err := Sync(ctx, c, Wanted{Organization: org, origins: originsOf(registries, name), ended: func(item.Key) bool { return true }})
	return asError(problems, err)
}

// asError is for a caller that has no items to blame.
func asError(problems []item.Problem, err error) error {
	if err == nil && len(problems) > 0 {
		return errors.New(problems[0].Cause)
	}
	return err
}

func (s *syncer) fail(key item.Key, failure *problem.Problem) {
	s.problems = append(s.problems, item.Problem{Key: key, Problem: failure})
}

func (s *syncer) deliver(ctx context.Context, secret Secret) {
	if secret.Data == nil && !secret.Lingering {
		s.untouched.Insert(secret.Name)
		return
	}
	err := s.write(ctx, secret, func() error { return nil })
	switch conflict, isConflict := errors.AsType[*problem.Problem](err); {
	case isConflict:
		s.fail(secret.Item, conflict)
	case err != nil:
		s.untouched.Insert(secret.Name)
		s.fail(secret.Item, problem.Retry("writing Secret %q: %v", secret.Name.Name, err))
	case secret.Lingering:
		s.untouched.Insert(secret.Name)
	default:
		s.markDelivered(secret)
	}
}

func (s *syncer) markDelivered(secret Secret) {
	s.delivered.Insert(secret.Name)
	s.toLink = append(s.toLink, secret)
}

// deleteDropped returns, and does not yet delete, the Secrets whose successor is written but has yet to be linked.
func (s *syncer) deleteDropped(ctx context.Context) (replaced []metav1.PartialObjectMetadata, _ error) {
	secrets, err := deliveredFor(ctx, s.Client, s.Organization)
	for _, have := range secrets {
		if name := client.ObjectKeyFromObject(&have); len(s.askedBy[name]) > 0 || !s.drops(&have) {
			s.untouched.Insert(name)
			continue
		}
		switch successor, renamed := s.successorOf(&have); {
		case !renamed:
			s.delete(ctx, &have)
		case s.delivered.Has(successor.Name):
			replaced = append(replaced, have)
		default:
			s.standIn(ctx, &have, successor)
		}
	}
	return replaced, err
}

// successorOf returns the Secret that a spec asks for in place of a dropped one.
func (s *syncer) successorOf(dropped client.Object) (_ Secret, renamed bool) {
	subject := itemOf(dropped)
	for _, secret := range s.Secrets {
		if secret.Item == subject && secret.Name.Namespace == dropped.GetNamespace() && !secret.Lingering {
			return secret, true
		}
	}
	return Secret{}, false
}

// standIn keeps a renamed Secret, with its links and the newest credentials, until its successor can be used.
func (s *syncer) standIn(ctx context.Context, old client.Object, successor Secret) {
	successor.Name, successor.Lingering, successor.Extras = client.ObjectKeyFromObject(old), true, nil
	s.deliver(ctx, successor)
}

func (s *syncer) delete(ctx context.Context, have client.Object) {
	subject := itemOf(have)
	if err := deleteSecret(ctx, s.Client, have); err != nil {
		s.fail(subject, problem.Retry("deleting Secret %q: %v", have.GetName(), err))
		return
	}
	key := item.Key{Kind: item.KindPullSecret, Of: subject.Name, Name: have.GetName()}
	if subject.Kind == api.KindApplication {
		key.Kind = item.KindClientSecret
	}
	s.deleted = append(s.deleted, key)
}

// drops reports whether a Secret that was delivered for the organization is to go. Any other stays, even if no resource asks for it.
func (s *syncer) drops(secret client.Object) bool {
	name, subject := client.ObjectKeyFromObject(secret), itemOf(secret)
	switch {
	case s.frozen[subject], slices.Contains(s.askedBy[name], subject):
		return false
	case s.holders[holderOf(secret)]:
		return true
	case !slices.Contains(s.origins, cmp.Or(secret.GetAnnotations()[originAnnotation], s.origins[0])):
		// An earlier resource of this name left it, for another organization in Quay.
		return false
	default:
		return s.declared[subject].Namespace == name.Namespace || s.ended(subject)
	}
}

// deliveredFor lists an organization's Secrets. They are the cache's own, and must not be changed.
func deliveredFor(ctx context.Context, c *cluster.Client, org types.NamespacedName) ([]metav1.PartialObjectMetadata, error) {
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := c.List(ctx, secrets, client.MatchingFields{snapshot.IndexOrganization: org.String()}, client.UnsafeDisableDeepCopy)
	return secrets.Items, err
}

func deleteSecret(ctx context.Context, c *cluster.Client, have client.Object) error {
	name := client.ObjectKeyFromObject(have)
	log.FromContext(ctx).Info("Deleting a Secret", "secret", name.String())
	// A precondition on its version would let whoever keeps editing it keep it.
	err := c.Delete(ctx, cluster.Metadata(cluster.SecretKind, name), client.Preconditions{UID: new(have.GetUID())})
	if apierrors.IsConflict(err) {
		return nil // It is gone, and another has its name.
	}
	return client.IgnoreNotFound(err)
}
