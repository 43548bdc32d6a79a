package organization

import (
	"cmp"
	"context"
	"errors"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// converge observes, plans, records the intent, applies and delivers. Its error is a *problem.Problem for the
// conditions to show, or else one from Kubernetes.
func (r *Reconciler) converge(ctx context.Context, union *tenancy.Union, logStep *logStep) (status.Result, error) {
	org := union.Organization
	quay, err := r.takeTurn(ctx, union, union.Problem)
	// The check is a third of a new resource's cost, so it too waits for the turn.
	if !errors.Is(err, schedule.ErrNoTurn) {
		err = cmp.Or(shared.AsError(tenancy.CheckStored(org)), err)
	}
	if err != nil {
		return status.Result{Union: union}, err
	}
	if org.IsReference() {
		return r.refer(ctx, union, quay)
	}
	logStep.beforeReading(ctx, quay.Connection, union)
	seen, due, err := r.observe(ctx, union, quay, logStep.skippable(quay.Connection, union))
	if err != nil {
		return status.Result{Union: seen.Union, Due: []time.Time{due}}, err
	}
	if former, moves := seen.Claim.MovesFrom(seen.Observed); moves && removal.Applies(org) {
		return status.Result{Union: seen.Union}, r.move(ctx, seen, quay, former)
	}
	seen.Union = seen.Union.Refuse(r.holdAttachments(ctx, seen.Union))
	return r.carryOut(ctx, seen, quay, logStep)
}

// carryOut plans for an observation and, unless the resource is in Plan mode, applies that and delivers.
func (r *Reconciler) carryOut(ctx context.Context, seen observe.Observation, quay shared.Access, logStep *logStep) (status.Result, error) {
	union, org, now := seen.Union, seen.Union.Organization, time.Now()
	planned, doubtsEnd := r.plan(seen, now)
	result := status.Result{Union: union, Host: quay.Host, Remarks: append(union.Warnings(), quay.Warnings(union, seen.Observed.Config)...)}
	result.HandEdits = logStep.afterPlanning(ctx, quay.Connection, seen, planned, result)
	if org.Spec.Mode == api.ModePlan {
		result.Outcome, result.Remarks = planned.Unapplied(), append(result.Remarks, seen.Claim.Warnings(seen.Observed)...)
		result.Due = []time.Time{logStep.settle(quay.Connection, seen, planned, result.Outcome)}
		return result, nil
	}
	planned, err := r.prepare(ctx, org, quay, planned)
	if err != nil {
		return result, err
	}
	expelled, notExpelled := r.expelDenied(ctx, seen, quay)
	applied, latest := r.apply(ctx, seen, planned, quay)
	r.memories.noteRefusals(union.Name, quay.Connection, applied)
	r.memories.resolve(union.Name, applied)
	result.Outcome = apply.Verify(ctx, quay.Connection, union, seen, applied, r.memories.repeated(union.Name, applied.Made))
	result.Outcome.Problems = append(result.Outcome.Problems, notExpelled...)
	result.Due = []time.Time{expelled, doubtsEnd, needs.NextDeadline(union.Desired, result.Outcome.Inventory, now), logStep.settle(quay.Connection, seen, planned, result.Outcome)}
	if latest != union && result.Outcome.Marked {
		// A robot may belong to another namespace by now.
		r.refresh(ctx, latest, quay, result.Outcome.Tokens, result.Outcome.Inventory.Tokens)
		return result, observe.ErrSuperseded
	}
	return r.deliver(ctx, result, quay, seen.Ended(result.Outcome))
}

// observe reads the organization. A claim that Quay contradicts is doubted until the time that it returns, whether or not that leads to a refusal.
func (r *Reconciler) observe(ctx context.Context, union *tenancy.Union, quay shared.Access, settled observe.Settled) (observe.Observation, time.Time, error) {
	org := union.Organization
	seen, refusal := observe.ForPlan(ctx, quay.Connection, union, r.claim(union), settled)
	if until, err := r.memories.doubtClaim(union.Name, seen.Contradicted, seen.Began); err != nil {
		return seen, until, err
	}
	if refusal == nil {
		seen, refusal = observe.Identify(ctx, quay.Connection, seen, removal.Applies(org))
	}
	return seen, time.Time{}, shared.AsError(refusal)
}

// plan makes the doubted items of an observation unknown, and plans the rest. It also returns when the doubts end.
func (r *Reconciler) plan(seen observe.Observation, now time.Time) (*plan.Plan, time.Time) {
	planned := plan.Build(seen.Input(seen.Union, now))
	// A claim that is believed to be contradicted explains every other contradiction.
	if seen.Contradicted || seen.Union.Organization.Spec.Mode == api.ModePlan {
		return planned, time.Time{}
	}
	doubted, until := r.memories.doubt(seen.Union.Name, planned.Contradictions, seen.Began)
	if len(doubted) == 0 {
		return planned, until
	}
	for _, key := range doubted {
		seen.Observed.Unknown[key] = model.Doubt
	}
	return plan.Build(seen.Input(seen.Union, now)), until
}
