package organization

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// withdrawIfAssignedAway takes the Secrets and copies from a resource whose organization is now another namespace's.
// It asks nothing of Quay, and leaves the inventory for a revert.
func (r *Reconciler) withdrawIfAssignedAway(ctx context.Context, union *tenancy.Union) error {
	org, refusal := union.Organization, union.AssignedAway()
	if refusal == nil || org.Spec.Suspend || org.Spec.Mode == api.ModePlan {
		return nil
	}
	err := r.withdraw(ctx, org, append(snapshot.HostsOf(union.Connection), org.Status.Host, org.Status.Referred.Host))
	if err == nil || union.Terminating[org.Namespace] {
		return nil
	}
	return &problem.Problem{Reason: refusal.Reason, Cause: fmt.Sprintf("%s; taking them away: %v", refusal.Cause, err), Transient: true}
}

// withdraw deletes and unlinks all of an organization's Secrets and copies. hosts are the names of its Quay.
func (r *Reconciler) withdraw(ctx context.Context, org *api.QuayOrganization, hosts []string) error {
	return errors.Join(delivery.Withdraw(ctx, r.Cluster, client.ObjectKeyFromObject(org), org.OrganizationName(), hosts), r.copies.WithdrawCopies(ctx, org))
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
