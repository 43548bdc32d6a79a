package delivery

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Copy is the Secret of one QuayPullSecret, with its links.
type Copy struct {
	Cluster *cluster.Client
	// Name is that of both the resource and the Secret.
	Name types.NamespacedName
	// Resource is nil if it does not exist.
	Resource *api.QuayPullSecret
}

func (c Copy) syncer() *syncer {
	return newSyncer(c.Cluster, Wanted{Organization: cluster.PullSecretKey(c.Name)})
}

// CopiesLinkedTo returns the QuayPullSecrets that have linked their Secret to a service account.
func CopiesLinkedTo(account client.Object) (names []types.NamespacedName) {
	for secret, linker := range linkersOf(account) {
		if name := (types.NamespacedName{Namespace: account.GetNamespace(), Name: secret}); linker == cluster.PullSecretKey(name).String() {
			names = append(names, name)
		}
	}
	return names
}

// Find returns the Secret's metadata from the cache, or nil if there is none or it is someone else's.
func (c Copy) Find(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
	have := cluster.Metadata(cluster.SecretKind, c.Name)
	if err := c.Cluster.Get(ctx, c.Name, have); err != nil || !IsCopy(have) && (c.Resource == nil || !isHeldBy(have, c.Resource.UID)) {
		return nil, client.IgnoreNotFound(err)
	}
	return have, nil
}

// HoldsAskedRobot reports whether a Secret that Find returned is of the robot that the resource asks for now. It may be nil.
func (c Copy) HoldsAskedRobot(have *metav1.PartialObjectMetadata) bool {
	return have != nil && have.Annotations[copyOfAnnotation] == c.Resource.Organization().String() && itemOf(have) == item.Robot(c.Resource.RobotName())
}

// Write makes the Secret hold a token. If that takes a write, mayWrite is asked first. A Secret that is someone
// else's gives a *problem.Problem. While the resource is invalid, the Secret keeps its extras and still follows the token.
func (c Copy) Write(ctx context.Context, offer tenancy.Offer, token string, mayWrite func() error) error {
	s, robot := c.syncer(), c.Resource.RobotName()
	s.origins = originsOf(offer.Registries, offer.Name)
	secret := Secret{Item: item.Robot(robot), Holder: c.Resource.UID, Name: c.Name, copyOf: c.Resource.Organization().String()}
	secret.setLogin(entries(offer.Registries, offer.Name, c.Resource.Spec.Scoped), offer.Username(robot), token)
	if len(c.Resource.Validate()) == 0 {
		secret.Extras = &c.Resource.Spec.SecretExtras
	}
	return s.write(ctx, secret, mayWrite)
}

// Delete deletes a Secret that Find returned, if there is one.
func (c Copy) Delete(ctx context.Context, have *metav1.PartialObjectMetadata) error {
	if have == nil {
		return nil
	}
	return deleteSecret(ctx, c.Cluster, have)
}

// Link links the Secret to the resource's service accounts, and undoes its other links.
func (c Copy) Link(ctx context.Context) error {
	s := c.syncer()
	s.markDelivered(Secret{Name: c.Name, ServiceAccounts: c.Resource.Spec.ServiceAccounts})
	return c.relink(ctx, s)
}

// LinkAhead is Link for a Secret whose token has yet to come. If someone else's Secret has the name, it is Unlink.
func (c Copy) LinkAhead(ctx context.Context) error {
	s := c.syncer()
	if isMissing(ctx, c.Cluster, c.Name) {
		s.toLink = []Secret{{Name: c.Name, ServiceAccounts: c.Resource.Spec.ServiceAccounts}}
	}
	return c.relink(ctx, s)
}

// awaitsToken reports whether a copy is about to get its first Secret, as far as its resource tells. The finalizer shows consent.
func (c Copy) awaitsToken(ctx context.Context) bool {
	return slices.Contains(c.Resource.Finalizers, api.Finalizer) && c.Resource.Status.DeliveredRobot == "" &&
		LinksAhead(c.Resource.Status.Condition(api.ConditionReady).Reason) && isMissing(ctx, c.Cluster, c.Name)
}

// LinksAhead reports whether a copy that lacks its token for this reason is linked meanwhile.
func LinksAhead(reason string) bool {
	return !slices.Contains([]string{api.ReasonNotAllowed, api.ReasonOrganizationMissing, api.ReasonSuspended, api.ReasonChangesPending}, reason)
}

// Unlink undoes the links that were made for the resource.
func (c Copy) Unlink(ctx context.Context) error { return c.relink(ctx, c.syncer()) }

func (c Copy) relink(ctx context.Context, s *syncer) error {
	s.withSiblings = c.withSiblings
	err := s.linkServiceAccounts(ctx, s.untouched.Has)
	return asError(s.problems, err)
}

// Siblings returns the namespace's other copies. Their resources are the cache's own, and must not be changed.
func (c Copy) Siblings(ctx context.Context) (siblings []Copy) {
	var all api.QuayPullSecretList
	_ = c.Cluster.List(ctx, &all, client.InNamespace(c.Name.Namespace), client.UnsafeDisableDeepCopy) // Each can do without the others.
	for i := range all.Items {
		if name := client.ObjectKeyFromObject(&all.Items[i]); name != c.Name {
			siblings = append(siblings, Copy{c.Cluster, name, &all.Items[i]})
		}
	}
	return siblings
}

// withSiblings makes the changes to an account that the other copies are about to make. Each update carries all links, and
// conflicts with any other, so one for each copy would cost the square of their number.
func (c Copy) withSiblings(ctx context.Context, account *corev1.ServiceAccount) *corev1.ServiceAccount {
	var wanted []link
	linkers, dropped := linkersOf(account), sets.New[string]()
	for _, sibling := range c.Siblings(ctx) {
		own, accounts := link{sibling.Name.Name, cluster.PullSecretKey(sibling.Name).String()}, sibling.Resource.Spec.ServiceAccounts
		asks := slices.Contains(accounts, account.Name) || slices.Contains(accounts, api.EveryServiceAccount)
		switch have, err := sibling.Find(ctx); {
		case asks && sibling.Resource.DeletionTimestamp == nil && (sibling.HoldsAskedRobot(have) || sibling.awaitsToken(ctx)):
			wanted = append(wanted, own)
		case err == nil && (have == nil && sibling.Resource.Status.DeliveredRobot != "" || !asks) && linkers[own.secret] == own.linker:
			dropped.Insert(own.secret)
		}
	}
	return relinked(account, wanted, dropped)
}
