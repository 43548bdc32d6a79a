package delivery

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// linksAnnotation, on a service account, holds the links that the operator made. It is written together with
// them, so a crash cannot leave a link that nobody will undo.
const linksAnnotation = api.Group + "/linked-secrets"

// links maps the name of a Secret to the organization that linked it, or to the key of its QuayPullSecret.
type links map[string]string

func linksOf(account client.Object) links {
	var made links
	// An annotation that someone has garbled is replaced by the next link.
	if json.Unmarshal([]byte(account.GetAnnotations()[linksAnnotation]), &made) != nil || made == nil {
		return links{}
	}
	return made
}

// LinkedFor returns what a service account is looked up by: each Secret that the operator has linked, and for whom.
func LinkedFor(account client.Object) (keys []string) {
	for secret, org := range linksOf(account) {
		keys = append(keys, org, linkKey(types.NamespacedName{Namespace: account.GetNamespace(), Name: secret}))
	}
	return keys
}

func linkKey(secret types.NamespacedName) string { return "Secret " + secret.String() }

// LinksDiffer reports whether two states of a service account differ in the links that the operator made.
func LinksDiffer(before, after *corev1.ServiceAccount) bool {
	has := func(account *corev1.ServiceAccount, secret string) [2]bool {
		return [2]bool{
			slices.Contains(account.ImagePullSecrets, corev1.LocalObjectReference{Name: secret}),
			slices.ContainsFunc(account.Secrets, func(ref corev1.ObjectReference) bool { return ref.Name == secret }),
		}
	}
	made := linksOf(after)
	return before.UID != after.UID || !maps.Equal(linksOf(before), made) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(made)), func(secret string) bool { return has(before, secret) != has(after, secret) })
}

// linkServiceAccounts links the delivered Secrets and undoes the organization's other links, except those of untouched Secrets.
func (s *syncer) linkServiceAccounts(ctx context.Context) error {
	wanted, items := map[types.NamespacedName][]string{}, map[types.NamespacedName]item.Key{}
	// A Secret that was left behind may still have the links of its former organization.
	keys := []string{s.Organization.String()}
	for _, secret := range s.delivered {
		keys = append(keys, linkKey(secret.Name))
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
	for _, secret := range s.delivered {
		names, err := s.accountsOf(ctx, secret)
		if err != nil {
			return err
		}
		for _, name := range names {
			account := types.NamespacedName{Namespace: secret.Name.Namespace, Name: name}
			wanted[account], items[account] = append(wanted[account], secret.Name.Name), secret.Item
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(wanted), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
		switch err := s.link(ctx, name, wanted[name]); {
		case apierrors.IsConflict(err):
			return err // The cache is behind.
		case client.IgnoreNotFound(err) != nil: // One that does not exist yet is linked when it appears.
			s.fail(cmp.Or(items[name], item.Key{Kind: api.KindOrganization}), problem.Retry("updating service account %q: %v", name.Name, err))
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

func (s *syncer) mayUnlink(secret types.NamespacedName, linkedFor string) bool {
	return linkedFor == s.Organization.String() && !s.untouched[secret] || hasName(s.delivered, secret)
}

func (s *syncer) link(ctx context.Context, name types.NamespacedName, secrets []string) error {
	have := &corev1.ServiceAccount{}
	if err := s.Get(ctx, name, have); err != nil {
		return err
	}
	want, made := have.DeepCopy(), linksOf(have)
	for secret, org := range maps.Clone(made) {
		if !slices.Contains(secrets, secret) && s.mayUnlink(types.NamespacedName{Namespace: name.Namespace, Name: secret}, org) {
			delete(made, secret)
			want.ImagePullSecrets = slices.DeleteFunc(want.ImagePullSecrets, func(ref corev1.LocalObjectReference) bool { return ref.Name == secret })
			want.Secrets = slices.DeleteFunc(want.Secrets, func(ref corev1.ObjectReference) bool { return ref.Name == secret })
		}
	}
	// The kubelet pulls with imagePullSecrets; OpenShift builds and Tekton push with secrets.
	for _, secret := range secrets {
		if pull := (corev1.LocalObjectReference{Name: secret}); !slices.Contains(want.ImagePullSecrets, pull) {
			want.ImagePullSecrets = append(want.ImagePullSecrets, pull)
		}
		if !slices.ContainsFunc(want.Secrets, func(ref corev1.ObjectReference) bool { return ref.Name == secret }) {
			want.Secrets = append(want.Secrets, corev1.ObjectReference{Name: secret})
		}
		made[secret] = s.Organization.String()
	}
	delete(want.Annotations, linksAnnotation)
	if len(made) > 0 {
		encoded, _ := json.Marshal(made)
		metav1.SetMetaDataAnnotation(&want.ObjectMeta, linksAnnotation, string(encoded))
	}
	if equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	log.FromContext(ctx).Info("Updating a service account's Secrets", "serviceAccount", name.String())
	return s.Save(ctx, s.Organization, have, want)
}
