package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// write makes one Secret as wanted. If that takes a write, mayWrite is asked first. A Secret without Data gets only its marks.
func (s *syncer) write(ctx context.Context, secret Secret, mayWrite func() error) error {
	have := &corev1.Secret{}
	err := s.Live.Get(ctx, secret.Name, have)
	missing := apierrors.IsNotFound(err)
	if err == nil {
		err = s.checkClaim(ctx, have, secret)
	}
	if err != nil && (!missing || secret.Data == nil) {
		return client.IgnoreNotFound(err)
	}
	secret.Extras = cmp.Or(secret.Extras, api.ExtrasOn(have))
	want := s.fill(have.DeepCopy(), secret)
	if equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	if err := mayWrite(); err != nil {
		return err
	}
	if !missing {
		if have.Type == want.Type && (!ptr.Deref(have.Immutable, false) || equality.Semantic.DeepEqual(have.Data, want.Data)) {
			log.FromContext(ctx).Info("Updating a Secret", "secret", secret.Name.String())
			return s.Save(ctx, s.Organization, have, want)
		}
		if err := deleteSecret(ctx, s.Client, have); err != nil {
			return err
		}
	}
	log.FromContext(ctx).Info("Creating a Secret", "secret", secret.Name.String())
	return s.Save(ctx, s.Organization, nil, s.fill(&corev1.Secret{}, secret))
}

// checkClaim returns a conflict unless the Secret that has the wanted name may be made the wanted one.
func (s *syncer) checkClaim(ctx context.Context, have *corev1.Secret, secret Secret) error {
	own := slices.Contains(DeliveredFor(have), s.Organization.String())
	switch {
	case own && (itemOf(have) == secret.Item || IsCopy(have) || s.drops(have)):
		return nil
	case own:
		return problem.Stall(api.ReasonConflict, "Secret %q already holds the credentials of %s", have.Name, itemOf(have)).Advise("choose another name")
	case isHeldBy(have, secret.Holder), itemOf(have) == secret.Item && slices.Contains(s.origins, have.Annotations[originAnnotation]) && s.isLeftBehind(ctx, have):
		return nil
	default:
		return problem.Stall(api.ReasonConflict, "Secret %q %s, so it is left alone", have.Name, describeHolder(have)).Advise("choose another name")
	}
}

// isLeftBehind reports whether a Secret was delivered for a QuayOrganization that is gone, as after a change of its name.
func (s *syncer) isLeftBehind(ctx context.Context, secret *corev1.Secret) bool {
	namespace, name, _ := strings.Cut(secret.Annotations[organizationAnnotation], "/")
	return len(DeliveredFor(secret)) > 0 && !IsCopy(secret) &&
		apierrors.IsNotFound(s.Get(ctx, types.NamespacedName{Namespace: namespace, Name: name}, &api.QuayOrganization{}, client.UnsafeDisableDeepCopy))
}

// describeHolder says whose a Secret is, as far as it tells.
func describeHolder(secret *corev1.Secret) string {
	switch owner := metav1.GetControllerOf(secret); {
	case IsCopy(secret):
		return fmt.Sprintf("is held by QuayPullSecret %q", secret.Name)
	case len(DeliveredFor(secret)) > 0:
		return fmt.Sprintf("is held by QuayOrganization %s, for its %s", secret.Annotations[organizationAnnotation], itemOf(secret))
	case owner != nil:
		return fmt.Sprintf("is held by %s %q", owner.Kind, owner.Name)
	default:
		return "exists and is not this resource's"
	}
}

// fill leaves other people's labels, annotations and owner references as they are.
func (s *syncer) fill(object *corev1.Secret, secret Secret) *corev1.Secret {
	object.Namespace, object.Name = secret.Name.Namespace, secret.Name.Name
	if secret.Data != nil {
		object.Type, object.Data = secret.Type, setExtras(object, secret)
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, originAnnotation, s.origins[0])
	}
	if secret.copyOf != "" {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, copyOfAnnotation, secret.copyOf)
	} else {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, organizationAnnotation, s.Organization.String())
	}
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, deliveredAsAnnotation, secret.Name.String())
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, itemAnnotation, secret.Item.Stored())
	setHolder(object, secret.Holder)
	return object
}
