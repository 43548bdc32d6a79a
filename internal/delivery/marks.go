package delivery

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// A delivered Secret is known by these marks. It has no owner reference, since it must be able to outlive its resource.
const (
	// organizationAnnotation names the QuayOrganization. A copy has copyOfAnnotation in its place, so that the
	// organization does not count it among its own.
	organizationAnnotation = api.Group + "/organization"
	copyOfAnnotation       = api.Group + "/copy-of"
	// deliveredAsAnnotation names the Secret itself, so that a duplicate is not mistaken for it.
	deliveredAsAnnotation = api.Group + "/delivered-as"
	// itemAnnotation and originAnnotation say whose credentials it holds, and of which organization in which Quay.
	itemAnnotation   = api.Group + "/item"
	originAnnotation = api.Group + "/origin"
	// holderLabel has the UID of the resource that last asked for it.
	holderLabel = api.Group + "/held-by"
)

// DeliveredFor returns the organization that a Secret was delivered for, if any. A copy gives the key of its QuayPullSecret.
func DeliveredFor(secret client.Object) []string {
	switch name, marks := client.ObjectKeyFromObject(secret), secret.GetAnnotations(); {
	case marks[deliveredAsAnnotation] != name.String():
		return nil
	case marks[copyOfAnnotation] != "":
		return []string{cluster.PullSecretKey(name).String()}
	default:
		return []string{marks[organizationAnnotation]}
	}
}

// IsCopy reports whether a Secret was delivered for a QuayPullSecret.
func IsCopy(secret client.Object) bool {
	return len(DeliveredFor(secret)) > 0 && secret.GetAnnotations()[copyOfAnnotation] != ""
}

func itemOf(secret client.Object) item.Key {
	kind, quoted, _ := strings.Cut(secret.GetAnnotations()[itemAnnotation], " ")
	name, _ := strconv.Unquote(quoted)
	return item.Key{Kind: api.ItemKind(kind), Name: name}
}

func holderOf(secret client.Object) types.UID { return types.UID(secret.GetLabels()[holderLabel]) }

// isHeldBy also knows a Secret whose annotations someone has removed.
func isHeldBy(secret client.Object, holder types.UID) bool {
	name := secret.GetAnnotations()[deliveredAsAnnotation]
	return holder != "" && holderOf(secret) == holder && (name == "" || len(DeliveredFor(secret)) > 0)
}

// originsOf returns an organization's origin under each name of its Quay. A Secret gets the first, and may have any.
func originsOf(hosts []string, organization string) (origins []string) {
	for _, host := range hosts {
		registry, _, _ := strings.Cut(host, "/")
		origins = append(origins, registry+"/"+organization)
	}
	return origins
}

// Disown takes these resources' owner references, which releases up to 0.2.0 wrote, off an organization's Secrets.
// Kubernetes would otherwise delete each Secret with its resource.
func Disown(ctx context.Context, c *cluster.Client, org types.NamespacedName, isOwner func(types.UID) bool) error {
	secrets, err := deliveredFor(ctx, c, org)
	for _, secret := range secrets {
		if at := slices.IndexFunc(secret.OwnerReferences, isOldOwner); at >= 0 && isOwner(secret.OwnerReferences[at].UID) {
			err = errors.Join(err, client.IgnoreNotFound(disown(ctx, c, org, client.ObjectKeyFromObject(&secret), secret.OwnerReferences[at].UID)))
		}
	}
	return err
}

func disown(ctx context.Context, c *cluster.Client, org, name types.NamespacedName, owner types.UID) error {
	have := &corev1.Secret{}
	if err := c.Live.Get(ctx, name, have); err != nil || !slices.ContainsFunc(have.OwnerReferences, isOldOwner) {
		return err
	}
	want := have.DeepCopy()
	setHolder(want, owner)
	return c.Save(ctx, org, have, want)
}

func setHolder(secret *corev1.Secret, holder types.UID) {
	metav1.SetMetaDataLabel(&secret.ObjectMeta, holderLabel, string(holder))
	secret.OwnerReferences = slices.DeleteFunc(secret.OwnerReferences, isOldOwner)
}

func isOldOwner(owner metav1.OwnerReference) bool {
	return owner.APIVersion == api.GroupVersion.String() && owner.Controller != nil && *owner.Controller
}
