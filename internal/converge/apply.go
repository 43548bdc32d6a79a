package converge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// faultsInARowToHalt is how many transient faults, with no success between them, mean that Quay is down.
const faultsInARowToHalt = 16

// A plan of more than longPlan changes is made in batches. A team's whole organization takes about half as many.
const longPlan, batchSize = 200, 50

// applier makes a plan's changes. Its fields are guarded like the outcome, by run.Update.
type applier struct {
	conn *connection.Connection
	run  *plan.Run
	seen Observation
	look *lastLook
	// irreversible lets such requests go one at a time, so that a change of mind saves all but the one under way.
	irreversible *semaphore.Weighted

	failed       map[item.Key]*problem.Problem
	waiting      []item.Problem
	faultsInARow int
	// haltedByRefusal is set when the outcome's Halted is Quay's no, and not a mishap.
	haltedByRefusal bool
}

// Apply makes the changes stage by stage, those of one stage side by side. The plan's intent must have been saved.
// Past its revocations, a long plan calls pause, if there is one, before each batch. An error of that ends the plan.
func Apply(ctx context.Context, conn *connection.Connection, seen Observation, planned *plan.Plan, stillWanted StillWanted, pause func(context.Context) error) *plan.Outcome {
	outcome, look := planned.Unapplied(), newLastLook(conn, seen, stillWanted)
	a := &applier{conn: conn, seen: seen, look: look, irreversible: semaphore.NewWeighted(1), failed: map[item.Key]*problem.Problem{}, run: &plan.Run{
		Quay: conn.Client, Org: seen.Union.Desired.Name, Outcome: outcome, StillWanted: look.atCluster,
		LookFirst: func(ctx context.Context) context.Context { return look.before(ctx, &plan.Change{}, nil) },
	}}
	for _, failure := range planned.Problems {
		a.failed[failure.Key] = failure.Problem
	}
	var stage errgroup.Group
	stage.SetLimit(parallelism)
	nextPause := 0
	for i, change := range planned.Changes {
		if i > 0 && change.Stage != planned.Changes[i-1].Stage {
			_ = stage.Wait()
		}
		if pause != nil && len(planned.Changes) > longPlan && change.Stage > plan.StageDissolve && i >= nextPause {
			nextPause = i + batchSize
			a.pause(ctx, pause)
		}
		stage.Go(func() error {
			a.make(ctx, change)
			a.chargeFailure(ctx, change)
			return nil
		})
	}
	_ = stage.Wait()
	slices.SortStableFunc(outcome.Made, plan.CompareChanges)
	slices.SortFunc(outcome.Problems, item.Problem.Compare)
	slices.SortFunc(a.waiting, item.Problem.Compare)
	slices.SortFunc(outcome.Warnings, item.Finding.Compare)
	slices.SortFunc(outcome.Inventory.Refused, plan.CompareRefused)
	outcome.Problems, outcome.Pending = append(outcome.Problems, a.waiting...), nil
	if outcome.Halted == nil && outcome.Superseded == nil {
		outcome.ForgetRetiredRules()
	}
	if seen.tooLarge != nil && outcome.Halted == nil {
		outcome.Halted = seen.partialProblem(outcome)
	}
	return outcome
}

func (a *applier) pause(ctx context.Context, pause func(context.Context) error) {
	var ended bool
	a.run.Update(func(outcome *plan.Outcome) { ended = outcome.Halted != nil || outcome.Superseded != nil })
	if ended {
		return
	}
	if err := pause(ctx); err != nil && ctx.Err() == nil {
		a.run.Update(func(outcome *plan.Outcome) { outcome.Superseded = err })
	}
}

func (a *applier) make(ctx context.Context, change *plan.Change) {
	if change.Destroys && change.Loss.Irreversible() && a.irreversible.Acquire(ctx, 1) == nil {
		defer a.irreversible.Release(1)
	}
	var held bool
	a.run.Update(func(outcome *plan.Outcome) {
		held = outcome.Halted != nil || outcome.Superseded != nil || a.waits(change)
		if held {
			cause := a.failed[change.Key]
			a.neverMade(outcome, change, a.haltedByRefusal || cause != nil && !cause.Transient)
		}
	})
	if held {
		return
	}
	err := change.Op(a.withLastLook(ctx, change), a.run)
	if change.Stage == plan.StageCreate && errors.Is(err, quayclient.ErrForbidden) {
		err = whyNotCreated(ctx, a.conn, err)
	}
	log := logr.FromContextOrDiscard(ctx).WithValues("change", change.String())
	a.run.Update(func(outcome *plan.Outcome) {
		switch {
		case errors.Is(err, plan.ErrKept):
		case errors.Is(err, ErrSuperseded):
			outcome.Superseded = err
		case err == nil, change.Verb == item.Remove && errors.Is(err, quayclient.ErrNotFound):
			log.Info("Changed Quay", "loss", change.Loss)
			a.succeed(outcome, change)
		default:
			failure := a.fail(ctx, outcome, change, err)
			log.Info("Change failed", "reason", failure.Reason, "message", failure.Error())
		}
	})
}

// chargeFailure pays for the problem of a change, if it has one: a host can refuse a great many, each at length.
func (a *applier) chargeFailure(ctx context.Context, change *plan.Change) {
	var failure *problem.Problem
	a.run.Update(func(*plan.Outcome) { failure = a.failed[change.Key] })
	if failure == nil {
		return
	}
	// The report makes a second copy of the text.
	if err := meter.Of(ctx).Take(meter.EntryCost + 2*int64(len(failure.Cause)+len(change.Key.Of)+len(change.Key.Name))); err != nil {
		a.run.Update(func(outcome *plan.Outcome) { outcome.Halted = cmp.Or(outcome.Halted, Explain(err, a.conn)) })
	}
}

func (a *applier) withLastLook(ctx context.Context, change *plan.Change) context.Context {
	switch {
	case change.SparesImages:
		return a.look.before(ctx, change, a.look.noNewImages(change))
	case change.Destroys:
		return a.look.before(ctx, change, nil)
	default:
		return ctx
	}
}

// waits reports whether something that a change depends on has failed.
func (a *applier) waits(change *plan.Change) bool {
	for i, key := range slices.Concat(change.Needs, change.Prefers) {
		if cause := a.failed[key]; cause != nil && (i < len(change.Needs) || cause.Transient) {
			a.failed[change.Key] = &problem.Problem{Reason: cause.Reason, Cause: "waits for " + key.String(), Transient: cause.Transient}
			a.waiting = append(a.waiting, item.Problem{Key: change.Key, Problem: a.failed[change.Key]})
			return true
		}
	}
	return false
}

// neverMade takes back the intent to create a user, robot, team, repository or application that is known not to
// have been created. If someone else makes one of that name, it must not pass for the spec's.
func (a *applier) neverMade(outcome *plan.Outcome, change *plan.Change, refused bool) {
	switch kind := change.Key.Kind; {
	case change.Verb != item.Add, a.seen.Union.Managed.Has(change.Key):
	case kind == api.KindUser, kind == api.KindRobot, kind == api.KindTeam, kind == api.KindRepository, kind == api.KindApplication:
		delete(outcome.Inventory.Items, change.Key)
		if refused {
			outcome.NotCreated = append(outcome.NotCreated, change)
		}
	}
}

func (a *applier) succeed(outcome *plan.Outcome, change *plan.Change) {
	outcome.Record(change)
	a.faultsInARow = 0
	if change.Stage == plan.StageMark {
		outcome.Marked, outcome.Ownership = true, a.seen.Marker.Ownership()
	}
}

func (a *applier) fail(ctx context.Context, outcome *plan.Outcome, change *plan.Change, err error) *problem.Problem {
	failure := a.explain(change, err)
	if _, futile := errors.AsType[plan.Futile](err); futile && !failure.Transient {
		failure = plan.Refuse(&outcome.Inventory, change, failure, time.Now())
	}
	a.failed[change.Key], outcome.Problems = failure, append(outcome.Problems, item.Problem{Key: change.Key, Problem: failure})
	if failure.Transient && !errors.Is(err, quayclient.ErrSyncInProgress) {
		a.faultsInARow++
	}
	refused := isRefusal(err, failure)
	if refused || !errors.Is(err, quayclient.ErrUnavailable) {
		a.neverMade(outcome, change, refused)
	}
	if change.Stage == plan.StageCreate && refused {
		outcome.Inventory, outcome.NotCreated = a.seen.Union.Managed.Clone(), append(outcome.NotCreated, change)
		// An earlier try whose reply was lost may be why the name is taken, so only the first refusal ends the intent.
		if a.seen.claim.Held != api.OwnershipCreating {
			outcome.Ownership = ""
		}
	}
	switch {
	case outcome.Halted != nil:
	case quayclient.CauseOf(err) == quayclient.CauseReadOnly:
		outcome.Halted, a.haltedByRefusal = failure, true
	case failure.Reason == api.ReasonInvalidCredentials, a.faultsInARow >= faultsInARowToHalt, ctx.Err() != nil:
		outcome.Halted = Explain(err, a.conn)
	case change.Stage <= plan.StageMark:
		outcome.Halted, a.haltedByRefusal = failure.About("%s", change.Key), refused
	}
	return failure
}

// Verify reads an organization again after changes that the reconcile before had made too. It returns the outcome with
// those that are still due as problems, and not to be repeated: Quay accepts them, but keeps something else.
func Verify(ctx context.Context, conn *connection.Connection, union *tenancy.Union, seen Observation, outcome *plan.Outcome, repeated []*plan.Change) *plan.Outcome {
	if len(repeated) == 0 || outcome.Halted != nil || outcome.Superseded != nil {
		return outcome
	}
	again, failure := Observe(ctx, conn, union.With(outcome.Inventory), seen.claim)
	if failure != nil {
		return outcome
	}
	verified := *outcome
	verified.Inventory, verified.Problems = outcome.Inventory.Clone(), slices.Clone(outcome.Problems)
	for _, due := range plan.Build(again.Input(again.Union, time.Now())).Changes {
		if slices.ContainsFunc(repeated, func(made *plan.Change) bool { return made.Attempt == due.Attempt }) {
			verified.Problems = append(verified.Problems, item.Problem{Key: due.Key, Problem: plan.Refuse(&verified.Inventory, due, plan.ReadsBackDifferently(""), time.Now())})
		}
	}
	slices.SortFunc(verified.Problems, item.Problem.Compare)
	slices.SortFunc(verified.Inventory.Refused, plan.CompareRefused)
	return &verified
}
