package delivery

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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

// linksAnnotation, on a service account, holds the links that the operator made. It is written together with
// them, so a crash cannot leave a link that nobody will undo.
const linksAnnotation = api.Group + "/linked-secrets"

// foundAnnotation holds the entries that a service account had already when the operator linked their Secret. They outlast the link.
const foundAnnotation = api.Group + "/already-listed"

// The starts of the entries in foundAnnotation. A Secret's name follows.
const (
	foundInPulls   = "imagePullSecrets/"
	foundInSecrets = "secrets/"
)

// link names a Secret, and the organization that linked it or the key of its QuayPullSecret.
type link struct{ secret, linker string }

// linkersOf returns the linker of each Secret. An annotation that someone has garbled is replaced by the next link.
func linkersOf(account client.Object) (linkers map[string]string) {
	if json.Unmarshal([]byte(account.GetAnnotations()[linksAnnotation]), &linkers) != nil || linkers == nil {
		return map[string]string{}
	}
	return linkers
}

// listedBy returns the Secrets that the kubelet and OpenShift builds use, and those that Tekton pushes with.
func listedBy(account *corev1.ServiceAccount) (pulls, pushes sets.Set[string]) {
	pulls, pushes = sets.New[string](), sets.New[string]()
	for _, ref := range account.ImagePullSecrets {
		pulls.Insert(ref.Name)
	}
	for _, ref := range account.Secrets {
		pushes.Insert(ref.Name)
	}
	return pulls, pushes
}

// Linked returns the Secrets that the operator has linked to a service account, and whose link is whole.
func Linked(account *corev1.ServiceAccount) sets.Set[string] {
	pulls, pushes := listedBy(account)
	return sets.KeySet(linkersOf(account)).Intersection(pulls).Intersection(pushes)
}

// LinkedFor returns what a service account is looked up by: each Secret that the operator has linked, and for whom.
func LinkedFor(account client.Object) (keys []string) {
	for secret, linker := range linkersOf(account) {
		keys = append(keys, linker, linkKey(types.NamespacedName{Namespace: account.GetNamespace(), Name: secret}))
	}
	return keys
}

func linkKey(secret types.NamespacedName) string { return "Secret " + secret.String() }

// relinked returns a copy of an account that has these links, and lacks those of the dropped Secrets.
func relinked(have *corev1.ServiceAccount, wanted []link, dropped sets.Set[string]) *corev1.ServiceAccount {
	want, linkers, found := have.DeepCopy(), linkersOf(have), sets.New(strings.Fields(have.Annotations[foundAnnotation])...)
	want.ImagePullSecrets = slices.DeleteFunc(want.ImagePullSecrets, func(ref corev1.LocalObjectReference) bool {
		return dropped.Has(ref.Name) && !found.Has(foundInPulls+ref.Name)
	})
	want.Secrets = slices.DeleteFunc(want.Secrets, func(ref corev1.ObjectReference) bool {
		return dropped.Has(ref.Name) && !found.Has(foundInSecrets+ref.Name)
	})
	for secret := range dropped {
		delete(linkers, secret)
		found.Delete(foundInPulls+secret, foundInSecrets+secret)
	}
	pulls, pushes := listedBy(want)
	for _, link := range wanted {
		_, linked := linkers[link.secret]
		if !pulls.Has(link.secret) {
			want.ImagePullSecrets = append(want.ImagePullSecrets, corev1.LocalObjectReference{Name: link.secret})
			found.Delete(foundInPulls + link.secret)
		} else if !linked {
			found.Insert(foundInPulls + link.secret)
		}
		if !pushes.Has(link.secret) {
			want.Secrets = append(want.Secrets, corev1.ObjectReference{Name: link.secret})
			found.Delete(foundInSecrets + link.secret)
		} else if !linked {
			found.Insert(foundInSecrets + link.secret)
		}
		linkers[link.secret] = link.linker
	}
	delete(want.Annotations, foundAnnotation)
	if len(found) > 0 {
		metav1.SetMetaDataAnnotation(&want.ObjectMeta, foundAnnotation, strings.Join(sets.List(found), " "))
	}
	delete(want.Annotations, linksAnnotation)
	if len(linkers) > 0 {
		encoded, _ := json.Marshal(linkers)
		metav1.SetMetaDataAnnotation(&want.ObjectMeta, linksAnnotation, string(encoded))
	}
	return want
}

// linkServiceAccounts links the Secrets of toLink and undoes the organization's other links, except those of spared Secrets.
func (s *syncer) linkServiceAccounts(ctx context.Context, spared func(secret types.NamespacedName) bool) error {
	wanted, items := map[types.NamespacedName][]link{}, map[types.NamespacedName]item.Key{}
	// A Secret that was left behind may still have the links of its former organization.
	keys := []string{s.Organization.String()}
	for name := range s.delivered {
		keys = append(keys, linkKey(name))
	}
	for _, key := range keys {
		var linked corev1.ServiceAccountList
		if err := s.List(ctx, &linked, client.MatchingFields{snapshot.IndexOrganization: key}, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		for i := range linked.Items {
			wanted[client.ObjectKeyFromObject(&linked.Items[i])] = nil
		}
	}
	for _, secret := range s.toLink {
		names, err := s.accountsOf(ctx, secret)
		if err != nil {
			return err
		}
		for _, name := range names {
			account := types.NamespacedName{Namespace: secret.Name.Namespace, Name: name}
			wanted[account], items[account] = append(wanted[account], link{secret.Name.Name, s.Organization.String()}), secret.Item
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(wanted), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
		switch err := s.link(ctx, name, wanted[name], spared); {
		case apierrors.IsConflict(err):
			return cluster.ErrOutdated
		case client.IgnoreNotFound(err) != nil: // One that does not exist yet is linked when it appears.
			s.fail(cmp.Or(items[name], item.Key{Kind: api.KindOrganization}), problem.Retry("updating service account %q: %v", name.Name, err))
			for _, refused := range wanted[name] {
				s.unlinked.Insert(types.NamespacedName{Namespace: name.Namespace, Name: refused.secret})
			}
		}
	}
	return nil
}

// accountsOf returns the service accounts that a Secret names, or all those of its namespace.
func (s *syncer) accountsOf(ctx context.Context, secret Secret) (names []string, _ error) {
	if !slices.Contains(secret.ServiceAccounts, api.EveryServiceAccount) {
		return secret.ServiceAccounts, nil
	}
	var accounts corev1.ServiceAccountList
	err := s.List(ctx, &accounts, client.InNamespace(secret.Name.Namespace), client.UnsafeDisableDeepCopy)
	for i := range accounts.Items {
		names = append(names, accounts.Items[i].Name)
	}
	return names, err
}

func (s *syncer) link(ctx context.Context, name types.NamespacedName, wanted []link, spared func(types.NamespacedName) bool) error {
	have := &corev1.ServiceAccount{}
	if err := s.Get(ctx, name, have); err != nil {
		return err
	}
	dropped := sets.New[string]()
	for secret, linker := range linkersOf(have) {
		if key := (types.NamespacedName{Namespace: name.Namespace, Name: secret}); s.delivered.Has(key) || linker == s.Organization.String() && !spared(key) {
			dropped.Insert(secret)
		}
	}
	for _, link := range wanted {
		dropped.Delete(link.secret)
	}
	want := relinked(have, wanted, dropped)
	if equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	log.FromContext(ctx).Info("Updating a service account's Secrets", "serviceAccount", name.String())
	if s.withSiblings != nil {
		if together := s.withSiblings(ctx, want); !equality.Semantic.DeepEqual(want, together) {
			// A policy may refuse another copy's link, and allow this one.
			if err := s.Save(ctx, s.Organization, have, together); err == nil || apierrors.IsConflict(err) {
				return err
			}
		}
	}
	return s.Save(ctx, s.Organization, have, want)
}
