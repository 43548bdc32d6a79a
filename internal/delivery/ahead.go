package delivery

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// LinkAhead links the Secrets that are declared and do not exist yet, and reports whether there are any. A pod takes its
// account's links only when it is created, but the kubelet keeps trying for a Secret, so the links must not wait for Quay.
func LinkAhead(ctx context.Context, c *cluster.Client, union *tenancy.Union) (awaited bool, _ error) {
	s, taken := newSyncer(c, Wanted{Organization: union.Name}), sets.New[types.NamespacedName]()
	for _, robot := range union.Desired.QuayRobots {
		if robot.Secret == nil || len(robot.Secret.ServiceAccounts) == 0 {
			continue
		}
		name := types.NamespacedName{Namespace: union.HolderOf(item.Robot(robot.Name)).GetNamespace(), Name: robot.Secret.Name}
		have := cluster.Metadata(cluster.SecretKind, name)
		switch err := c.Get(ctx, name, have); {
		case apierrors.IsNotFound(err):
			s.toLink = append(s.toLink, Secret{Name: name, ServiceAccounts: robot.Secret.ServiceAccounts})
		case err == nil && holderOf(have) == "" && len(DeliveredFor(have)) == 0:
			// Someone else's may have arrived since the link was made.
			taken.Insert(name)
		}
	}
	if len(s.toLink)+len(taken) == 0 {
		return false, nil
	}
	err := s.linkServiceAccounts(ctx, func(secret types.NamespacedName) bool { return !taken.Has(secret) })
	return len(s.toLink) > 0, asError(s.problems, err)
}

// UnlinkMissing undoes LinkAhead for an organization whose resource went before its Secrets came.
func UnlinkMissing(ctx context.Context, c *cluster.Client, org types.NamespacedName) error {
	s := newSyncer(c, Wanted{Organization: org})
	err := s.linkServiceAccounts(ctx, func(secret types.NamespacedName) bool { return !isMissing(ctx, c, secret) })
	return asError(s.problems, err)
}

// isMissing reports whether the cache shows no Secret of this name, whoever's it may be.
func isMissing(ctx context.Context, c *cluster.Client, name types.NamespacedName) bool {
	return apierrors.IsNotFound(c.Get(ctx, name, cluster.Metadata(cluster.SecretKind, name)))
}
