package organization

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// withdrawIfAssignedAway takes the Secrets and copies from a resource whose organization is now another namespace's.
// It asks nothing of Quay, and leaves the inventory for a revert.
func (r *Reconciler) withdrawIfAssignedAway(ctx context.Context, union *tenancy.Union) []item.Problem {
	org := union.Organization
	if org == nil || union.AssignedAway() == nil || org.Spec.Suspend || org.Spec.Mode == api.ModePlan {
		return nil
	}
	quay, err := r.Connect(ctx, shared.SecretOfConnection(union.Connection))
	if err == nil {
		err = r.withdraw(ctx, org, quay)
	}
	if err != nil {
		return []item.Problem{{Key: item.Key{Kind: api.KindOrganization}, Problem: problem.Retry("taking away its Secrets: %v", err)}}
	}
	return nil
}

// withdraw deletes and unlinks all of an organization's Secrets and copies.
func (r *Reconciler) withdraw(ctx context.Context, org *api.QuayOrganization, quay shared.Access) error {
	return errors.Join(delivery.Withdraw(ctx, r.Cluster, client.ObjectKeyFromObject(org), org.OrganizationName(), quay.Registries), r.copies.WithdrawCopies(ctx, org))
}

// move takes the organization from its former resource, which may be gone. The next pass plans, with the new tokens.
func (r *Reconciler) move(ctx context.Context, seen observe.Observation, quay shared.Access, from types.NamespacedName) error {
	former := &api.QuayOrganization{}
	if err := r.Cluster.Live.Get(ctx, from, former); client.IgnoreNotFound(err) != nil {
		return err
	}
	if former.Status.Organization != seen.Union.Desired.Name {
		former = &api.QuayOrganization{}
	}
	rotated, err := apply.Move(ctx, quay.Connection, seen, inventory.Load(&former.Status))
	if err != nil {
		return observe.Explain(err, quay.Connection)
	}
	shared.Record(ctx, r.Cluster, seen.Union.Organization, status.Moved(from, rotated))
	return cluster.ErrOutdated
}
