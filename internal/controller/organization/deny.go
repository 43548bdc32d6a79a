package organization

import (
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// denialRetry is the wait after a denial has failed in an organization that is otherwise stalled until its resync.
const denialRetry = 30 * time.Second

// deny removes the connection's denied users from an organization that has stalled, so that no spec can keep them in.
// ending is the reconcile's error so far, and is returned unless the denial must wait for a turn.
func (r *Reconciler) deny(ctx context.Context, result status.Result, ending error) (status.Result, error) {
	union, org := result.Union, result.Organization
	stopped, _ := errors.AsType[*problem.Problem](ending)
	if stopped == nil || !union.EnforcesDenials() {
		return result, ending
	}
	// Any other problem either left the plan's own denials to go ahead, or would stop these too.
	ofResources := []string{api.ReasonInvalidSpec, api.ReasonNotAllowed, api.ReasonPartiallyApplied}
	if org.DeletionTimestamp == nil && (result.Outcome != nil || !slices.Contains(ofResources, stopped.Reason)) {
		return result, ending
	}
	quay, err := r.takeTurn(ctx, union, nil)
	if errors.Is(err, schedule.ErrNoTurn) {
		return result, err
	} else if err == nil {
		var failure *problem.Problem
		result.Denial, failure = apply.Deny(ctx, quay.Connection, union, r.claim(union), apply.Steering{Wanted: func(ctx context.Context, _ *plan.Change) error { return r.unedited(ctx, union) }})
		err = shared.AsError(failure)
	}
	if err != nil {
		log.FromContext(ctx).Info("The denied users were not looked for", "message", err.Error())
	}
	if result.DenialFailed(err) {
		result.Due = append(result.Due, time.Now().Add(denialRetry))
	}
	return result, ending
}
