package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// workTimeout bounds one reconcile's work in Quay; a larger job goes on in the next.
const workTimeout = 10 * time.Minute

var errWorkTimeout = fmt.Errorf("timeout: the reconcile has reached its limit of %.0f minutes", workTimeout.Minutes())

// ReconcileOrganization brings one organization and its attachments to their specs. It never returns an error, since it times its own retries.
func (o *Operator) ReconcileOrganization(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	name := request.NamespacedName
	hasTurn, passOn := o.turns.Begin(name)
	defer passOn()
	delay, cause := o.timer.Start(name)
	if delay > 0 || !hasTurn && !o.admit(ctx, name, cause) {
		o.timer.Note(name, cause)
		return reconcile.Result{RequeueAfter: delay}, nil
	}
	work, cancel := context.WithTimeoutCause(ctx, workTimeout, errWorkTimeout)
	defer cancel()
	work, end := o.budget.Begin(work, name.Namespace)
	defer end()

	o.cluster.CatchUp(work, name)
	logStep := o.beginLogStep(work, name, cause)
	if next, done := logStep.quietly(work); done && next == nil {
		return reconcile.Result{}, nil
	} else if done {
		return o.requeue(ctx, name, cause, *next), nil
	}
	gathered, err := o.loader().Load(work, name)
	if err != nil {
		return o.requeue(ctx, name, cause, followUp{err: err}), nil
	}
	union := tenancy.Merge(gathered)
	if err := delivery.Disown(work, o.cluster, name, func(types.UID) bool { return true }); err != nil {
		log.FromContext(work).Error(err, "A Secret still has its owner reference, and holds up that owner's deletion")
	}
	o.releaseOrphans(work, union)
	o.reviseOffer(work, union)
	if union.Organization != nil && awaited(union.Organization) {
		cause = schedule.Awaited
	}
	work = withPriority(work, cause)
	result, err := o.act(work, union, logStep)
	o.retractOffer(ctx, result, err)
	result, err = o.deny(work, result, err)
	if errors.Is(err, schedule.ErrNoTurn) {
		if result.Outcome != nil {
			// A long plan has stopped after its revocations, which status must not forget.
			o.timer.Spend(name, cause)
			o.report(ctx, result, converge.ErrSuperseded)
		}
		o.timer.Note(name, cause)
		return reconcile.Result{}, nil
	}
	o.timer.Spend(name, cause)
	next := o.report(ctx, result, err)
	logStep.end(result, next)
	return o.requeue(ctx, name, cause, next), nil
}

// withPriority lets the requests of a reconcile that somebody waits for go ahead at the host's limiter.
func withPriority(ctx context.Context, cause schedule.Cause) context.Context {
	if cause == schedule.Awaited {
		return connection.Urgent(ctx)
	}
	return connection.Routine(ctx)
}

// act finalizes an organization that is being deleted, and converges any other that exists.
func (o *Operator) act(ctx context.Context, union *tenancy.Union, logStep *logStep) (status.Result, error) {
	switch org := union.Organization; {
	case org == nil:
		return status.Result{Union: union}, nil
	case org.DeletionTimestamp != nil:
		return o.finalize(ctx, union)
	default:
		return o.converge(ctx, union, logStep)
	}
}

// converge observes, plans, records the intent, applies and delivers. Its error is a *problem.Problem for the
// conditions to show, or else one from Kubernetes.
func (o *Operator) converge(ctx context.Context, union *tenancy.Union, logStep *logStep) (status.Result, error) {
	org := union.Organization
	quay, err := o.takeTurn(ctx, union, union.Problem)
	// The check is a third of a new resource's cost, so it too waits for the turn.
	if !errors.Is(err, schedule.ErrNoTurn) {
		err = cmp.Or(asError(tenancy.CheckStored(org)), err)
	}
	if err != nil {
		return status.Result{Union: union}, err
	}
	if org.IsReference() {
		return o.refer(ctx, union, quay)
	}
	logStep.beforeReading(ctx, quay.Connection, union)
	seen, due, err := o.observe(ctx, union, quay, logStep.skippable(quay.Connection, union))
	if err != nil {
		return status.Result{Union: seen.Union, Due: []time.Time{due}}, err
	}
	seen.Union = seen.Union.Refuse(o.holdAttachments(ctx, seen.Union))
	return o.carryOut(ctx, seen, quay, logStep)
}

// carryOut plans for an observation and, unless the resource is in Plan mode, applies that and delivers.
func (o *Operator) carryOut(ctx context.Context, seen converge.Observation, quay access, logStep *logStep) (status.Result, error) {
	union, org, now := seen.Union, seen.Union.Organization, time.Now()
	planned, doubtsEnd := o.plan(seen, now)
	result := status.Result{Union: union, Host: quay.Host, Remarks: append(union.Warnings(), quay.warnings(union, seen.Observed.Config)...)}
	result.HandEdits = logStep.afterPlanning(ctx, quay.Connection, seen, planned, result)
	if org.Spec.Mode == api.ModePlan {
		result.Outcome = planned.Unapplied()
		result.Due = []time.Time{logStep.settle(quay.Connection, seen, planned, result.Outcome)}
		return result, nil
	}
	planned, err := o.prepare(ctx, org, quay, planned)
	if err != nil {
		return result, err
	}
	applied := converge.Apply(ctx, quay.Connection, seen, planned, o.steer(seen, planned, quay))
	o.memories.noteRefusals(union.Name, quay.Connection, applied)
	o.memories.resolve(union.Name, applied)
	result.Outcome = converge.Verify(ctx, quay.Connection, union, seen, applied, o.memories.repeated(union.Name, applied.Made))
	result.Due = []time.Time{doubtsEnd, plan.NextDeadline(union.Desired, result.Outcome.Inventory, now), logStep.settle(quay.Connection, seen, planned, result.Outcome)}
	return o.deliver(ctx, result, quay, seen.Ended(result.Outcome))
}

// observe reads the organization. A claim that Quay contradicts is doubted until the time that it returns, whether or not that leads to a refusal.
func (o *Operator) observe(ctx context.Context, union *tenancy.Union, quay access, settled converge.Settled) (converge.Observation, time.Time, error) {
	org := union.Organization
	seen, refusal := converge.Observe(ctx, quay.Connection, union, ownership.ClaimOf(org, o.options.OwnerID), settled)
	if until, err := o.memories.doubtClaim(union.Name, seen.Contradicted, seen.Began); err != nil {
		return seen, until, err
	}
	if refusal == nil {
		seen, refusal = converge.Identify(ctx, quay.Connection, seen, removal.Applies(org))
	}
	return seen, time.Time{}, asError(refusal)
}

// plan makes the doubted items of an observation unknown, and plans the rest. It also returns when the doubts end.
func (o *Operator) plan(seen converge.Observation, now time.Time) (*plan.Plan, time.Time) {
	planned := plan.Build(seen.Input(seen.Union, now))
	// A claim that is believed to be contradicted explains every other contradiction.
	if seen.Contradicted || seen.Union.Organization.Spec.Mode == api.ModePlan {
		return planned, time.Time{}
	}
	doubted, until := o.memories.doubt(seen.Union.Name, planned.Contradictions, seen.Began)
	if len(doubted) == 0 {
		return planned, until
	}
	for _, key := range doubted {
		seen.Observed.Unknown[key] = model.Doubt
	}
	return plan.Build(seen.Input(seen.Union, now)), until
}

// deliver writes the Secrets of an applied plan. If all went well, it ends the takeover from the Ansible operator.
func (o *Operator) deliver(ctx context.Context, result status.Result, quay access, ended func(item.Key) bool) (_ status.Result, err error) {
	union, outcome := result.Union, result.Outcome
	if outcome.Marked {
		o.offer(ctx, union.Name, union.Offer(outcome, quay.registries, ended))
		result.Undelivered, err = delivery.Sync(ctx, o.cluster, delivery.Want(union, outcome, quay.registries, ended))
	}
	if err := cmp.Or(outcome.Superseded, asError(outcome.Halted), err); err != nil {
		return result, err
	}
	return result, o.cluster.RemoveFinalizers(ctx, union.Organization, api.AnsibleFinalizer)
}

// deliverToken puts one robot's new token in its Secret and its copies, since the old one is dead already.
func (o *Operator) deliverToken(ctx context.Context, union *tenancy.Union, quay access, token string, record api.RobotStatus) {
	only := &plan.Outcome{Known: model.Known{Tokens: map[string]string{record.Name: token}}, Inventory: inventory.New()}
	only.Inventory.Tokens[record.Name] = record
	nothingEnded := func(item.Key) bool { return false }
	o.offer(ctx, union.Name, o.offers.of(union.Name).Updated(union.Offer(only, quay.registries, nothingEnded)))
	delivery.Refresh(ctx, o.cluster, delivery.Want(union, only, quay.registries, nothingEnded))
}

func (o *Operator) loader() snapshot.Loader {
	return snapshot.Loader{Cached: o.cluster, Live: o.cluster.Live}
}

// asError keeps a nil problem from becoming an error that is not nil.
func asError(failure *problem.Problem) error {
	if failure == nil {
		return nil
	}
	return failure
}

// holdAttachments gives a finalizer to each attachment that is about to be applied. It returns the items of those
// that the API server refused it, as a webhook may.
func (o *Operator) holdAttachments(ctx context.Context, union *tenancy.Union) map[item.Key]*problem.Problem {
	refused := map[item.Key]*problem.Problem{}
	for _, verdict := range union.Verdicts {
		if verdict.Active && removal.Applies(union.Organization) {
			if err := o.cluster.AddFinalizer(ctx, verdict.Attachment, api.Finalizer); err != nil {
				refused[verdict.Item] = finalizerRefused("this resource", err)
			}
		}
	}
	return refused
}

func finalizerRefused(object string, err error) *problem.Problem {
	return &problem.Problem{
		Reason: api.ReasonPartiallyApplied, Cause: fmt.Sprintf("Kubernetes did not accept a change to the finalizers of %s (%v)", object, err),
		Advice: "the operator keeps trying; if an admission policy refuses it, exempt the operator", Transient: true,
	}
}

// recordIntent makes sure that whatever the plan does can be finished or undone after a crash.
func (o *Operator) recordIntent(ctx context.Context, org *api.QuayOrganization, quay access, planned *plan.Plan) error {
	if err := o.cluster.AddFinalizer(ctx, org, api.Finalizer); err != nil {
		return finalizerRefused("this resource", err)
	}
	intended := status.Intended(org, quay.Host, planned)
	if len(planned.Changes) > 0 {
		if err := o.saveStatus(ctx, org, intended); err != nil {
			return err
		}
	}
	if holdsCredentials(intended) && quay.secret.DeletionTimestamp == nil {
		if err := o.holdSecret(ctx, quay.secret); err != nil {
			return finalizerRefused(fmt.Sprintf("Secret %q", quay.secret.Name), err)
		}
	}
	return nil
}

// saveStatus turns etcd's refusal of a status into a problem of the spec. The API server gives it no type of its own.
func (o *Operator) saveStatus(ctx context.Context, stored, next *api.QuayOrganization) error {
	err := o.cluster.SaveStatus(ctx, stored, next)
	if text := fmt.Sprint(err); apierrors.IsRequestEntityTooLargeError(err) || strings.Contains(text, "request is too large") || strings.Contains(text, "larger than max") {
		return problem.Stall(api.ReasonInvalidSpec, "spec: together with its inventory, the resource is too large for etcd").
			Advise("shorten it, or move repositories to QuayRepository resources")
	}
	return err
}
