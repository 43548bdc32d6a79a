package organization

import (
	"context"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/denial"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// expelDenied removes the denied users whom a pass has met, such as one who was added by hand since the connection's last check.
// The plan passes them over, but may depend on their absence, so the next pass is then due.
func (r *Reconciler) expelDenied(ctx context.Context, seen observe.Observation, quay shared.Access) (due time.Time, _ []item.Problem) {
	desired := seen.Union.Desired
	if !denial.Shows(desired.Name, seen.Observed, desired.Denied) {
		return time.Time{}, nil
	}
	var outcome denial.Outcome
	org, err := denial.Open(ctx, quay.Connection, desired.Name)
	if err == nil {
		outcome, err = org.Enforce(ctx, desired.Denied)
	}
	shared.Record(ctx, r.Cluster, seen.Union.Organization, status.UserDenied(desired.Name, outcome)...)
	if err != nil {
		return time.Time{}, []item.Problem{{Key: item.Key{Kind: api.KindOrganization}, Problem: denial.Explain(err, quay.Connection).About("removing denied users")}}
	}
	return time.Now(), nil
}
