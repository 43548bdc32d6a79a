package organization

import (
	"context"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// scheduleRotations saves in status which tokens are to be replaced because a copy was withdrawn. It brings the snapshot up to date.
func (r *Reconciler) scheduleRotations(ctx context.Context, s *snapshot.Snapshot) error {
	pending := r.copies.Withdrawals(s.Name)
	if s.Organization != nil {
		if err := r.saveWithdrawals(ctx, s, slices.Collect(maps.Values(pending))); err != nil {
			return err
		}
	}
	for name, withdrawal := range pending {
		r.copies.Answer(s.Name, name, s.Inventory.Tokens[withdrawal.Robot].RotateAt.Time)
	}
	return nil
}

func (r *Reconciler) saveWithdrawals(ctx context.Context, s *snapshot.Snapshot, withdrawals []tenancy.Withdrawal) error {
	var namespaces []string
	for _, withdrawal := range withdrawals {
		namespaces = append(namespaces, withdrawal.Namespace)
	}
	for _, record := range s.Organization.Status.Robots {
		namespaces = append(namespaces, record.WithdrawnFrom...)
	}
	if len(namespaces) == 0 {
		return nil
	}
	for _, namespace := range namespaces {
		if err := watch.Loader(r.Cluster).ReadLabels(ctx, s, namespace); err != nil {
			return err
		}
	}
	next := *s.Organization
	next.Status.Robots = make([]api.RobotStatus, len(next.Status.Robots))
	for i, record := range s.Organization.Status.Robots {
		next.Status.Robots[i] = tenancy.Reschedule(s, record, withdrawals)
		s.Inventory.Tokens[record.Name] = next.Status.Robots[i]
	}
	return r.Cluster.SaveStatus(ctx, s.Organization, &next)
}
