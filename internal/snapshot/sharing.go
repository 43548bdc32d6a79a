package snapshot

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Ask is a robot that a QuayPullSecret in a namespace asks for.
type Ask struct{ Namespace, Robot string }

func asksOf(pullSecrets []*api.QuayPullSecret) map[Ask]bool {
	asks := map[Ask]bool{}
	for _, pullSecret := range pullSecrets {
		asks[Ask{pullSecret.Namespace, pullSecret.RobotName()}] = true
	}
	return asks
}

// PullSecretsOf returns the QuayPullSecrets that name an organization. They are the cache's own, and must not be changed.
func PullSecretsOf(ctx context.Context, cached client.Reader, org types.NamespacedName) ([]*api.QuayPullSecret, error) {
	return List[*api.QuayPullSecret](ctx, cached, []client.ObjectList{&api.QuayPullSecretList{}}, client.MatchingFields{IndexOrganization: org.String()}, client.UnsafeDisableDeepCopy)
}

// LoadFor reads from the cache all that decides whether a QuayPullSecret may have its token. The attachments are only
// those that declare its robot. The snapshot holds the cache's own objects, which must not be changed.
func (l Loader) LoadFor(ctx context.Context, pullSecret *api.QuayPullSecret) (*Snapshot, error) {
	s := &Snapshot{Name: pullSecret.Organization(), Time: time.Now(), Labels: map[string]map[string]string{}}
	org := &api.QuayOrganization{}
	if err := l.Cached.Get(ctx, s.Name, org, client.UnsafeDisableDeepCopy); err != nil {
		return s, client.IgnoreNotFound(err)
	}
	s.Organization, s.Inventory = org, inventoryOf(org, s.Time)
	declaresIt := func(robot api.Attachment) bool {
		_, name := robot.Item()
		return name == pullSecret.RobotName()
	}
	var err error
	s.Attachments, err = Select(ctx, l.Cached, []client.ObjectList{&api.QuayRobotList{}}, declaresIt, client.MatchingFields{IndexOrganization: s.Name.String()}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, err
	}
	return s, errors.Join(l.labels(ctx, s), l.ReadLabels(ctx, s, pullSecret.Namespace))
}

// SharedRobots keeps of an organization's robots what LoadFor's callers need.
func SharedRobots(robots []api.Robot) []api.Robot {
	shared := slices.Clone(robots)
	for i, robot := range shared {
		shared[i].RobotSettings = api.RobotSettings{ShareWith: robot.ShareWith, Expiry: robot.Expiry}
	}
	return shared
}
