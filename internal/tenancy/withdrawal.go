package tenancy

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// rotationDelay lets a slip be reverted before it costs a token, and lets one rotation serve many withdrawals.
const rotationDelay = 10 * time.Minute

// Withdrawal is a namespace's loss of a robot's copy.
type Withdrawal struct {
	snapshot.Ask
	At time.Time
}

// Rotates reports whether a refusal leads to a new token. Only the cluster that owns a declared robot can make one.
func (c Consent) Rotates(org *api.QuayOrganization) bool {
	return c.Answer == Refused && c.Declared && !org.IsReference()
}

// Reschedule returns a robot's record after these withdrawals, which may be of any robot, and without those whose consent has
// returned. The snapshot must have the labels of their namespaces, and of the record's.
func Reschedule(s *snapshot.Snapshot, record api.RobotStatus, withdrawals []Withdrawal) api.RobotStatus {
	if !record.RotateAt.IsZero() && len(record.WithdrawnFrom) == 0 {
		return record // They were too many to follow.
	}
	hasReturned := func(namespace string) bool {
		// A deleted namespace has no labels, which some selectors would match.
		return len(s.Labels[namespace]) > 0 && mayHaveAgain(s, record.Name, namespace)
	}
	var fresh []string
	first := s.Time
	for _, withdrawal := range withdrawals {
		if withdrawal.Robot == record.Name && !hasReturned(withdrawal.Namespace) {
			if fresh = append(fresh, withdrawal.Namespace); withdrawal.At.Before(first) {
				first = withdrawal.At
			}
		}
	}
	// A namespace that loses its copy again has had consent in between.
	earlier := slices.DeleteFunc(slices.Clone(record.WithdrawnFrom), func(namespace string) bool { return slices.Contains(fresh, namespace) || hasReturned(namespace) })
	record.WithdrawnFrom = slices.Compact(slices.Sorted(slices.Values(append(fresh, earlier...))))
	if len(record.WithdrawnFrom) == 0 {
		record.RotateAt = metav1.Time{}
	} else if len(earlier) == 0 {
		record.RotateAt = metav1.NewTime(first.Add(rotationDelay)).Rfc3339Copy()
	}
	if len(record.WithdrawnFrom) > api.MaxWithdrawals {
		record.WithdrawnFrom = nil
	}
	return record
}

// mayHaveAgain looks ahead for a kept robot, since the plan that declares it again must not rotate it. Only its own namespace gets the old token.
func mayHaveAgain(s *snapshot.Snapshot, robot, namespace string) bool {
	if !s.Inventory.IsKept(item.Robot(robot)) {
		return ConsentTo(s, &api.QuayPullSecret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: api.QuayPullSecretSpec{Robot: robot}}).Answer == Granted
	}
	home := inventory.NamespaceIn(s.Inventory.Items[item.Robot(robot)].Source, s.Name.Namespace)
	return slices.ContainsFunc(claimsTo(s, robot), func(c claim) bool {
		return c.resource.GetNamespace() == home && c.answer(s, namespace) == Granted
	})
}
