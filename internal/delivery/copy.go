package delivery

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// copyOfAnnotation names the organization whose token a QuayPullSecret's Secret holds. It takes the place of
// organizationAnnotation, so that the organization does not count the Secret among its own.
const copyOfAnnotation = api.Group + "/copy-of"

// Copy is the Secret of one QuayPullSecret, with its links.
type Copy struct {
	Cluster *cluster.Client
	// Name is that of both the resource and the Secret.
	Name types.NamespacedName
	// Resource is nil if it does not exist.
	Resource *api.QuayPullSecret
}

func (c Copy) syncer() *syncer {
	return &syncer{Client: c.Cluster, Wanted: Wanted{Organization: cluster.PullSecretKey(c.Name)}}
}

// IsCopy reports whether a Secret was delivered for a QuayPullSecret.
func IsCopy(secret client.Object) bool {
	annotations := secret.GetAnnotations()
	return annotations[deliveredAsAnnotation] == client.ObjectKeyFromObject(secret).String() && annotations[copyOfAnnotation] != ""
}

// CopiesLinkedTo returns the QuayPullSecrets that have linked their Secret to a service account.
func CopiesLinkedTo(account client.Object) (names []types.NamespacedName) {
	for secret, linker := range linksOf(account) {
		if name := (types.NamespacedName{Namespace: account.GetNamespace(), Name: secret}); linker == cluster.PullSecretKey(name).String() {
			names = append(names, name)
		}
	}
	return names
}

// Find returns the Secret's metadata from the cache, or nil if there is none or it is someone else's.
func (c Copy) Find(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
	have := cluster.Metadata(cluster.SecretKind, c.Name)
	if err := c.Cluster.Get(ctx, c.Name, have); err != nil || !IsCopy(have) && (c.Resource == nil || !metav1.IsControlledBy(have, c.Resource)) {
		return nil, client.IgnoreNotFound(err)
	}
	return have, nil
}

// HoldsAskedRobot reports whether a Secret that Find returned is of the robot that the resource asks for now. It may be nil.
func (c Copy) HoldsAskedRobot(have *metav1.PartialObjectMetadata) bool {
	return have != nil && have.Annotations[copyOfAnnotation] == c.Resource.Organization().String() &&
		have.Annotations[itemAnnotation] == item.Robot(c.Resource.RobotName()).String()
}

// Write makes the Secret hold a token. If that takes a write, mayWrite is asked first. A Secret that is someone
// else's gives a *problem.Problem.
func (c Copy) Write(ctx context.Context, offer tenancy.Offer, token string, mayWrite func() error) error {
	s, robot := c.syncer(), c.Resource.RobotName()
	s.mayWrite = mayWrite
	return s.write(ctx, Secret{
		Item: item.Robot(robot), Owner: c.Resource, Name: c.Name, Type: corev1.SecretTypeDockerConfigJson,
		Data: dockerConfig(entries(offer.Registries, offer.Name, c.Resource.Spec.Scoped), api.RobotUsername(offer.Name, robot), token),
	})
}

// Delete deletes a Secret that Find returned.
func (c Copy) Delete(ctx context.Context, have *metav1.PartialObjectMetadata) error {
	log.FromContext(ctx).Info("Deleting a Secret", "secret", c.Name.String())
	// A precondition on its version would let whoever keeps editing it keep it.
	err := c.Cluster.Delete(ctx, cluster.Metadata(cluster.SecretKind, c.Name), client.Preconditions{UID: &have.UID})
	if apierrors.IsConflict(err) {
		return nil // It is gone, and another has its name.
	}
	return client.IgnoreNotFound(err)
}

// Link links the Secret to these service accounts, and undoes its other links.
func (c Copy) Link(ctx context.Context, accounts []string) error {
	s := c.syncer()
	s.delivered = []Secret{{Name: c.Name, ServiceAccounts: accounts}}
	return s.relink(ctx)
}
