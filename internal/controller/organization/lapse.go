package organization

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// standstills are the reasons that keep a spec from being applied, though nobody has asked for that and Quay may be fine.
var standstills = []string{api.ReasonInvalidSpec, api.ReasonNotAllowed, api.ReasonHasImages, api.ReasonApprovalRequired}

// lapseDespite ends the access whose time has come, if a pass has ended in a standstill. It returns the pass's result and ending.
func (r *Reconciler) lapseDespite(ctx context.Context, union *tenancy.Union, result status.Result, ending error) (status.Result, error) {
	refusal, refused := errors.AsType[*problem.Problem](ending)
	if !refused || !slices.Contains(standstills, refusal.Reason) || union.Organization.Spec.Mode == api.ModePlan || union.Organization.IsReference() {
		return result, ending
	}
	if ends := union.Inventory.Deadlines(); len(ends) == 0 || time.Now().Before(ends[0]) {
		result.Due = append(result.Due, ends...)
		return result, ending
	}
	err := r.lapse(ctx, union)
	if failure, is := errors.AsType[*problem.Problem](err); is {
		log.FromContext(ctx).Info("Expired access could not be ended; the next resync tries again", "message", failure.Error())
		return result, ending
	}
	// The next pass shows the standstill again, from the new status.
	return status.Result{Union: union}, cmp.Or(err, cluster.ErrOutdated)
}

func (r *Reconciler) lapse(ctx context.Context, union *tenancy.Union) error {
	org := union.Organization
	quay, err := r.takeTurn(ctx, union, union.CredentialsProblem())
	if err != nil {
		return err
	}
	outcome, err := apply.Lapse(ctx, quay.Connection, union, r.claim(union), time.Now(), r.whileUnedited(union))
	shared.Record(context.WithoutCancel(ctx), r.Cluster, eventTarget(union), status.Lapsed(outcome.Made)...)
	if err != nil {
		return err
	}
	next := *org
	outcome.Inventory.Store(&next.Status)
	return r.Cluster.SaveStatus(ctx, org, &next)
}
