package converge

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Outcome is the state of an organization after a plan was applied, as far as it went.
type Outcome struct {
	Made []*plan.Change
	// Halted is the fault that kept the rest of the plan from being tried.
	Halted *plan.Problem
	// Problems holds the plan's own and the changes that failed, then the changes that waited for those.
	Problems []plan.Problem
	Warnings []plan.Finding
	// Marked is set when the organization is known to carry its marker.
	Marked bool
	// NotCreated is set when Quay said no to creating the organization.
	NotCreated bool
	Inventory  plan.Inventory

	// Tokens holds the robots' tokens, by short name.
	Tokens map[string]string
	// Applications holds the declared applications, by name.
	Applications map[string]quayclient.Application
	// Mirrors holds the sync status of the declared mirrors, by repository; "" is the organization's.
	Mirrors map[string]string
}

// faultsInARowToHalt is how many passing faults, with no success between them, mean that Quay is down.
const faultsInARowToHalt = 16

// applier makes a plan's changes.
type applier struct {
	*Prepared
	client *quayclient.Client
	org    string

	// mu guards the fields below.
	mu sync.Mutex
	Outcome
	failed       map[plan.Key]plan.Problem
	waiting      []plan.Problem
	faultsInARow int

	linking sync.Mutex
	recheck repositoryCheck
}

// Unapplied returns the outcome of making none of the changes.
func (p *Prepared) Unapplied() *Outcome {
	outcome := &Outcome{
		Problems: slices.Clone(p.Plan.Problems), Warnings: slices.Clone(p.Plan.Warnings), Inventory: p.Plan.Intent.Clone(),
		Tokens: map[string]string{}, Applications: map[string]quayclient.Application{}, Mirrors: map[string]string{},
	}
	marker, _ := p.Observed.Marker()
	outcome.Marked = marker == p.Marker
	for name, robot := range p.Observed.Robots {
		outcome.Tokens[name] = robot.Token
	}
	for _, app := range p.Observed.Applications {
		if p.Plan.Intent.Items[plan.ApplicationKey(app.Name)].Note == app.ClientID {
			outcome.Applications[app.Name] = app
		}
	}
	if p.Desired.QuayMirror != nil && p.Observed.Mirror != nil {
		outcome.Mirrors[""] = p.Observed.Mirror.Status.SyncStatus
	}
	for i := range p.Desired.QuayRepositories {
		want := &p.Desired.QuayRepositories[i]
		if have := p.Observed.Repositories[want.Name]; want.Mirror != nil && have != nil && have.Mirror != nil {
			outcome.Mirrors[want.Name] = have.Mirror.Status.SyncStatus
		}
	}
	return outcome
}

// Apply makes the changes stage by stage, those of one stage side by side. Plan.Intent must have been saved.
func (p *Prepared) Apply(ctx context.Context) *Outcome {
	a := &applier{Prepared: p, client: p.conn.Client, org: p.Desired.Name, Outcome: *p.Unapplied(), failed: map[plan.Key]plan.Problem{}}
	for _, problem := range p.Plan.Problems {
		a.failed[problem.Key] = problem
	}
	var stage errgroup.Group
	stage.SetLimit(parallelism)
	for i, change := range p.Plan.Changes {
		if i > 0 && change.Stage != p.Plan.Changes[i-1].Stage {
			_ = stage.Wait()
		}
		stage.Go(func() error {
			if a.mayStart(change) {
				a.settle(ctx, change, a.make(ctx, change))
			}
			return nil
		})
	}
	_ = stage.Wait()
	if a.NotCreated {
		a.Inventory = p.Inventory.Clone()
	}
	slices.SortStableFunc(a.Made, plan.CompareChanges)
	slices.SortFunc(a.Problems, plan.CompareProblems)
	slices.SortFunc(a.waiting, plan.CompareProblems)
	slices.SortFunc(a.Warnings, plan.Finding.Compare)
	a.Problems = append(a.Problems, a.waiting...)
	return &a.Outcome
}

// mayStart holds a change back if the plan has halted or something that it depends on has failed.
func (a *applier) mayStart(change *plan.Change) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.Halted != nil {
		a.neverMade(change)
		return false
	}
	for i, key := range slices.Concat(change.Needs, change.Prefers) {
		if cause, failed := a.failed[key]; failed && (i < len(change.Needs) || cause.Transient) {
			waiting := plan.Problem{Key: change.Key, Reason: cause.Reason, Message: "waits for " + key.String(), Transient: cause.Transient}
			a.failed[change.Key], a.waiting = waiting, append(a.waiting, waiting)
			a.neverMade(change)
			return false
		}
	}
	return true
}

// neverMade takes back the intent to create a user, robot, team, repository or application that is known not to
// have been created. If someone else makes one of that name, it must not pass for the spec's.
func (a *applier) neverMade(change *plan.Change) {
	switch kind := change.Key.Kind; {
	case change.Verb != plan.Add, a.Input.Inventory.Has(change.Key):
	case kind == api.KindUser, kind == api.KindRobot, kind == api.KindTeam, kind == api.KindRepository, kind == api.KindApplication:
		delete(a.Inventory.Items, change.Key)
	}
}

// settle records how a change ended.
func (a *applier) settle(ctx context.Context, change *plan.Change, err error) {
	log := logr.FromContextOrDiscard(ctx).WithValues("change", change.String())
	a.mu.Lock()
	defer a.mu.Unlock()
	if kept, ok := errors.AsType[keptError](err); ok {
		a.Warnings = append(a.Warnings, plan.Finding{Key: change.Key, Detail: kept.Error()})
		return
	}
	if err == nil || change.Verb == plan.Remove && errors.Is(err, quayclient.ErrNotFound) {
		log.Info("Changed Quay")
		a.succeed(change)
		return
	}
	problem := a.explain(change, err)
	log.Info("Change failed", "reason", problem.Reason, "message", problem.Message)
	if problem.Transient {
		a.faultsInARow++
	}
	if !errors.Is(err, quayclient.ErrUnavailable) {
		a.neverMade(change)
	}
	a.NotCreated = a.NotCreated || change.Stage == plan.StageCreate && !problem.Transient
	switch {
	case a.Halted != nil:
	case problem.Reason == api.ReasonInvalidCredentials, a.faultsInARow >= faultsInARowToHalt, ctx.Err() != nil:
		a.Halted = Explain(err, a.conn)
	case change.Stage <= plan.StageMark:
		a.Halted = &problem
	}
	a.failed[change.Key], a.Problems = problem, append(a.Problems, problem)
}

func (a *applier) succeed(change *plan.Change) {
	a.Made, a.faultsInARow = append(a.Made, change), 0
	a.Marked = a.Marked || change.Stage == plan.StageMark
	for _, key := range change.Forgets {
		delete(a.Inventory.Items, key)
	}
	if change.Note != nil {
		a.Inventory.Note(change.Key, *change.Note)
	}
}

// keptError is Quay's refusal to remove something that then stays on purpose.
type keptError string

func (e keptError) Error() string { return string(e) }

func (a *applier) explain(change *plan.Change, err error) plan.Problem {
	_, isProblem := errors.AsType[*plan.Problem](err)
	feature, optional := plan.FeatureOf(change.Key)
	var problem *plan.Problem
	switch {
	case optional && errors.Is(err, quayclient.ErrNoRoute):
		problem = feature.Unsupported()
	case change.Stage == plan.StageCreate && errors.Is(err, quayclient.ErrAlreadyExists):
		problem = plan.Stall(api.ReasonAlreadyExists, "the name was taken while the operator was creating it")
	case errors.Is(err, quayclient.ErrAlreadyExists) && change.Key.Kind != api.KindUser, errors.Is(err, quayclient.ErrNotFound):
		problem = plan.Retry("Quay changed while the operator was at work (%v); it reads the organization again", err)
	case errors.Is(err, quayclient.ErrUnknownUser):
		problem = plan.Stall(api.ReasonPartiallyApplied, "Quay knows no such user; correct the name, or have the user sign in once")
	case isProblem, slices.ContainsFunc(notAboutTheInput, func(kind error) bool { return errors.Is(err, kind) }):
		problem = Explain(err, a.conn)
	case change.Stage == plan.StageCreate:
		problem = plan.Stall(api.ReasonInvalidSpec, "Quay refused to create it (%v); check quayOrgName and quayOrgEmail", err)
	default:
		problem = plan.Stall(api.ReasonPartiallyApplied, "Quay refused to %s it (%v); correct the spec", change.Verb, err)
	}
	return plan.Problem{Key: change.Key, Reason: problem.Reason, Message: problem.Message, Transient: problem.Transient}
}

var notAboutTheInput = []error{
	quayclient.ErrUnauthorized, quayclient.ErrForbidden, quayclient.ErrNoRoute, quayclient.ErrRateLimited, quayclient.ErrUnavailable,
}

// record changes the outcome from within a change.
func (a *applier) record(update func(*Outcome)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	update(&a.Outcome)
}
