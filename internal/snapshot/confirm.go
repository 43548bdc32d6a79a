package snapshot

import (
	"context"
	"maps"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
)

// confirmedFor is how long one answer about an organization serves its copies. Even its metadata grows with its spec.
const confirmedFor = time.Second

// Confirmer checks consent against the API server. The cache follows each kind apart, so it can show a selector
// and a label together that never stood at the same time.
type Confirmer struct {
	live   Loader
	asking singleflight.Group
	// stood holds, for a SpecVersion of an organization, the version that the namespaces had reached before it was seen.
	stood *cache.Expiring
}

// SpecVersion tells one spec from any other.
type SpecVersion struct {
	UID        types.UID
	Generation int64
}

// VersionOf returns that of a resource.
func VersionOf(resource client.Object) SpecVersion {
	return SpecVersion{resource.GetUID(), resource.GetGeneration()}
}

// NewConfirmer takes a reader of the API server.
func NewConfirmer(live client.Reader) *Confirmer {
	return &Confirmer{live: Loader{Live: live}, stood: cache.NewExpiring()}
}

// Confirm returns cluster.ErrOutdated unless a snapshot from LoadFor holds for a namespace and a robot's holder, which may be nil.
func (c *Confirmer) Confirm(ctx context.Context, s *Snapshot, namespace string, holder api.Resource) error {
	key := types.NamespacedName{Name: namespace}
	labelled := cluster.Metadata(cluster.NamespaceKind, key)
	if err := c.live.Live.Get(ctx, key, labelled); err != nil {
		return err
	} else if !maps.Equal(labelled.Labels, s.Labels[namespace]) {
		return cluster.ErrOutdated
	}
	if robot, attached := holder.(api.Attachment); attached {
		if now, err := c.live.liveMetadata(ctx, robot); client.IgnoreNotFound(err) != nil {
			return err
		} else if VersionOf(now) != VersionOf(robot) {
			return cluster.ErrOutdated
		}
	}
	// The first question may be another copy's, from before these labels were set.
	for asked := 0; !c.stoodWith(s.Organization, labelled); asked++ {
		if asked == 2 {
			return cluster.ErrOutdated
		}
		if _, err, _ := c.asking.Do(s.Name.String(), func() (any, error) { return nil, c.ask(ctx, s.Organization) }); err != nil {
			return err
		}
	}
	return nil
}

// stoodWith reports whether the API server has just shown this spec, and the namespace has not changed since before that.
func (c *Confirmer) stoodWith(org *api.QuayOrganization, namespace client.Object) bool {
	reached, seen := c.stood.Get(VersionOf(org))
	if !seen {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(namespace.GetResourceVersion(), reached.(string))
	return err == nil && order <= 0
}

func (c *Confirmer) ask(ctx context.Context, org *api.QuayOrganization) error {
	namespaces := &metav1.PartialObjectMetadataList{}
	namespaces.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NamespaceList"))
	if err := c.live.Live.List(ctx, namespaces, client.Limit(1)); err != nil {
		return err
	}
	now, err := c.live.liveMetadata(ctx, org)
	if err == nil {
		c.stood.Set(VersionOf(now), namespaces.ResourceVersion, confirmedFor)
	}
	return client.IgnoreNotFound(err)
}
