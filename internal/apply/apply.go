// Package apply makes the changes of a plan in Quay.
package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// A plan of more than longPlan changes is made in batches. A team's whole organization takes about half as many.
const longPlan, batchSize = 200, 50

// Steering is how the caller follows a plan that is being applied, and stops it. Any field may be nil.
type Steering struct {
	// Wanted fails with ErrSuperseded if a change is no longer to be made. It is asked again just before the request is sent.
	Wanted func(context.Context, *action.Change) error
	// Confirmed takes the place of that second question for a change that cannot be undone.
	Confirmed func(context.Context, *action.Change) error
	// Pause comes before each batch of a long plan, once that is past its revocations. An error ends the plan.
	Pause func(context.Context) error
	// Rotated delivers a robot's new token. The next rotation waits for it.
	Rotated func(ctx context.Context, token string, record api.RobotStatus)
}

// applier makes a plan's changes. Its fields from failed on are guarded like the outcome, by run.Update.
type applier struct {
	Steering
	conn *connection.Connection
	run  *action.Run
	seen observe.Observation
	// destroying lets the requests that cannot be undone go one at a time, so that a change of mind saves all but the one under way.
	destroying *semaphore.Weighted
	outage     observe.Outage
	// overlong counts the changes whose reply was past a limit.
	overlong atomic.Int32

	failed  map[item.Key]*problem.Problem
	waiting []item.Problem
	// givenUp holds the items whose change was superseded. abandoned is set if the whole rest of the plan is.
	givenUp   map[item.Key]bool
	abandoned bool
	// haltedByRefusal is set when the outcome's Halted is Quay's no, and not a mishap.
	haltedByRefusal bool
}

// maxOverlong ends a plan whose host answers changes as no Quay does, since the plan holds memory for as long as it goes on.
const maxOverlong = 16

// Apply makes the changes stage by stage, those of one stage side by side. The plan's intent must have been saved.
func Apply(ctx context.Context, conn *connection.Connection, seen observe.Observation, planned *plan.Plan, steering Steering) *action.Outcome {
	outcome := planned.Unapplied()
	a := &applier{
		Steering: steering, conn: conn, seen: seen, run: &action.Run{Quay: conn.Client, Org: seen.Union.Desired.Name, Outcome: outcome, Twins: map[string]string{}},
		destroying: semaphore.NewWeighted(1), failed: map[item.Key]*problem.Problem{}, givenUp: map[item.Key]bool{},
	}
	for robot, twin := range seen.Observed.Twins {
		a.run.Twins[robot] = twin.Name
	}
	for _, failure := range planned.Problems {
		a.failed[failure.Key] = failure.Problem
	}
	var stage errgroup.Group
	stage.SetLimit(observe.Parallelism)
	nextPause := 0
	for i, change := range planned.Changes {
		if i > 0 && change.Stage != planned.Changes[i-1].Stage {
			_ = stage.Wait()
		}
		if len(planned.Changes) > longPlan && change.Stage > action.StageDissolve && i >= nextPause {
			nextPause = i + batchSize
			a.pause(ctx)
		}
		stage.Go(func() error {
			a.make(ctx, change)
			a.chargeFailure(ctx, change)
			return nil
		})
	}
	_ = stage.Wait()
	slices.SortStableFunc(outcome.Made, action.CompareChanges)
	slices.SortFunc(outcome.Problems, item.Problem.Compare)
	slices.SortFunc(a.waiting, item.Problem.Compare)
	slices.SortFunc(outcome.Warnings, item.Finding.Compare)
	slices.SortFunc(outcome.Inventory.Refused, action.CompareRefused)
	outcome.Problems, outcome.Pending = append(outcome.Problems, a.waiting...), nil
	if outcome.Halted == nil && outcome.Superseded == nil {
		outcome.ForgetRetiredRules()
	}
	return outcome
}

func (a *applier) pause(ctx context.Context) {
	var ending bool
	a.run.Update(func(outcome *action.Outcome) { ending = outcome.Halted != nil || outcome.Superseded != nil })
	if ending || a.Pause == nil {
		return
	}
	if err := a.Pause(ctx); err != nil && ctx.Err() == nil {
		a.run.Update(func(outcome *action.Outcome) { outcome.Superseded, a.abandoned = err, true })
	}
}

func (a *applier) make(ctx context.Context, change *action.Change) {
	if change.Destroys() && a.destroying.Acquire(ctx, 1) == nil {
		defer a.destroying.Release(1)
	}
	if a.held(change) {
		return
	}
	err := a.wanted(ctx, change)
	if err == nil {
		err = change.Op(connection.WithLastLook(ctx, func(ctx context.Context) error { return a.lastLook(ctx, change) }), a.run)
	}
	if change.Stage == action.StageCreate && errors.Is(err, quayclient.ErrForbidden) {
		err = whyNotCreated(ctx, a.conn, err)
	}
	log := logr.FromContextOrDiscard(ctx).WithValues("change", change.String())
	switch {
	case errors.Is(err, action.ErrKept):
	case errors.Is(err, observe.ErrSuperseded):
		a.run.Update(func(outcome *action.Outcome) { a.giveUp(outcome, change, err) })
	case err == nil, change.Verb == item.Remove && errors.Is(err, quayclient.ErrNotFound):
		log.Info("Changed Quay", "loss", change.Loss)
		a.succeed(ctx, change)
	default:
		failure := a.explain(change, err)
		var down error
		if failure.Transient && !errors.Is(err, quayclient.ErrSyncInProgress) {
			down = a.outage.Failed(ctx, a.conn.Client, a.run.Org)
		}
		if budget.Exceeded(err) && a.overlong.Add(1) >= maxOverlong {
			down = err
		}
		a.run.Update(func(outcome *action.Outcome) { a.fail(ctx, outcome, change, failure, err, down) })
		log.Info("Change failed", "reason", failure.Reason, "message", failure.Error())
	}
}

// held reports whether a change is not to be tried, because of what has become of others.
func (a *applier) held(change *action.Change) (held bool) {
	a.run.Update(func(outcome *action.Outcome) {
		if slices.ContainsFunc(slices.Concat(change.Needs, change.Prefers), func(key item.Key) bool { return a.givenUp[key] }) {
			a.givenUp[change.Key], held = true, true
		}
		if held = held || outcome.Halted != nil || a.abandoned || a.waits(change); held {
			cause := a.failed[change.Key]
			a.neverMade(outcome, change, a.haltedByRefusal || cause != nil && !cause.Transient)
		}
	})
	return held
}

func (a *applier) wanted(ctx context.Context, change *action.Change) error {
	if a.Wanted == nil {
		return nil
	}
	return a.Wanted(ctx, change)
}

func (a *applier) lastLook(ctx context.Context, change *action.Change) error {
	if !change.Destroys() {
		return a.wanted(ctx, change)
	}
	if err := a.seen.LastLook(ctx, a.conn, change); err != nil || a.Confirmed == nil {
		return err
	}
	return a.Confirmed(ctx, change)
}

func (a *applier) giveUp(outcome *action.Outcome, change *action.Change, err error) {
	outcome.Superseded, a.givenUp[change.Key] = err, true
	a.abandoned = a.abandoned || change.Stage <= action.StageMark || errors.Is(err, observe.ErrMarkerChanged)
	a.neverMade(outcome, change, false)
}

// chargeFailure pays for the problem of a change, if it has one: a host can refuse a great many, each at length.
func (a *applier) chargeFailure(ctx context.Context, change *action.Change) {
	var failure *problem.Problem
	a.run.Update(func(*action.Outcome) { failure = a.failed[change.Key] })
	if failure == nil {
		return
	}
	// The report makes a second copy of the text.
	if err := meter.Of(ctx).Take(meter.EntryCost + 2*int64(len(failure.Cause)+len(change.Key.Of)+len(change.Key.Name))); err != nil {
		a.run.Update(func(outcome *action.Outcome) { outcome.Halted = cmp.Or(outcome.Halted, observe.Explain(err, a.conn)) })
	}
}

// waits reports whether something that a change depends on has failed.
func (a *applier) waits(change *action.Change) bool {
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
func (a *applier) neverMade(outcome *action.Outcome, change *action.Change, refused bool) {
	switch kind := change.Key.Kind; {
	case change.Verb != item.Add, a.seen.Union.Managed.Has(change.Key):
	case kind == api.KindUser, kind == api.KindRobot, kind == api.KindTeam, kind == api.KindRepository, kind == api.KindApplication:
		delete(outcome.Inventory.Items, change.Key)
		if refused {
			outcome.NotCreated = append(outcome.NotCreated, change)
		}
	}
}

func (a *applier) succeed(ctx context.Context, change *action.Change) {
	a.outage.Succeeded()
	var token string
	var record api.RobotStatus
	a.run.Update(func(outcome *action.Outcome) {
		outcome.Record(change)
		if change.Stage == action.StageMark {
			outcome.Marked, outcome.Ownership = true, a.seen.Marker.Ownership()
		}
		robot := change.Key.Root().Name
		token, record = outcome.Tokens[robot], outcome.Inventory.Tokens[robot]
	})
	if change.Stage == action.StageRotate && a.Rotated != nil {
		a.Rotated(ctx, token, record)
	}
}

// fail records the failure that an error has been explained as. down is set if Quay has turned out to be down.
func (a *applier) fail(ctx context.Context, outcome *action.Outcome, change *action.Change, failure *problem.Problem, err, down error) {
	if _, futile := errors.AsType[action.Futile](err); futile && !failure.Transient {
		failure = action.Refuse(&outcome.Inventory, change, failure, time.Now())
	}
	a.failed[change.Key], outcome.Problems = failure, append(outcome.Problems, item.Problem{Key: change.Key, Problem: failure})
	refused := isRefusal(err, failure)
	if refused || !errors.Is(err, quayclient.ErrUnavailable) {
		a.neverMade(outcome, change, refused)
	}
	if change.Stage == action.StageCreate && refused {
		outcome.Inventory, outcome.NotCreated = a.seen.Union.Managed.Clone(), append(outcome.NotCreated, change)
		// An earlier try whose reply was lost may be why the name is taken, so only the first refusal ends the intent.
		if a.seen.Claim.Held != api.OwnershipCreating {
			outcome.Ownership = ""
		}
	}
	switch {
	case outcome.Halted != nil:
	case quayclient.CauseOf(err) == quayclient.CauseReadOnly:
		outcome.Halted, a.haltedByRefusal = failure, true
	case failure.Reason == api.ReasonInvalidCredentials, down != nil, ctx.Err() != nil:
		outcome.Halted = observe.Explain(err, a.conn)
	case change.Stage <= action.StageMark:
		outcome.Halted, a.haltedByRefusal = failure.About("%s", change.Key), refused
	}
}

// Verify reads an organization again after changes that the reconcile before had made too. It returns the outcome with
// those that are still due as problems, and not to be repeated: Quay accepts them, but keeps something else.
func Verify(ctx context.Context, conn *connection.Connection, union *tenancy.Union, seen observe.Observation, outcome *action.Outcome, repeated []*action.Change) *action.Outcome {
	if len(repeated) == 0 || outcome.Halted != nil || outcome.Superseded != nil {
		return outcome
	}
	again, failure := observe.ForPlan(ctx, conn, union.With(outcome.Inventory), seen.Claim, observe.Settled{})
	if failure != nil {
		return outcome
	}
	verified := *outcome
	verified.Inventory, verified.Problems = outcome.Inventory.Clone(), slices.Clone(outcome.Problems)
	for _, due := range plan.Build(again.Input(again.Union, time.Now())).Changes {
		if slices.ContainsFunc(repeated, func(made *action.Change) bool { return made.Attempt == due.Attempt }) {
			verified.Problems = append(verified.Problems, item.Problem{Key: due.Key, Problem: action.Refuse(&verified.Inventory, due, action.ReadsBackDifferently(""), time.Now())})
		}
	}
	slices.SortFunc(verified.Problems, item.Problem.Compare)
	slices.SortFunc(verified.Inventory.Refused, action.CompareRefused)
	return &verified
}
