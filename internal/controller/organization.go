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
	"github.com/conclusionxforce/quay-config-operator/internal/item"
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
	seen, err := o.observe(ctx, union, quay)
	if err != nil {
		return status.Result{Union: seen.Union}, err
	}
	union = seen.Union.Refuse(o.holdAttachments(ctx, seen.Union))
	now := time.Now()
	planned := plan.Build(seen.Input(union, now))
	result := status.Result{Union: union, Host: quay.Host, Remarks: append(union.Warnings(), quay.warnings(union, seen.Observed.Config)...)}
	if org.Spec.Mode == api.ModePlan {
		logStep.afterPlanning(ctx, quay.Connection, seen, planned, result)
		result.Outcome = planned.Unapplied()
		return result, nil
	}
	if err := o.memories.believe(union.Name, append(seen.Contradictions, planned.Contradictions...), seen.Began); err != nil {
		return result, err
	}
	result.HandEdits = logStep.afterPlanning(ctx, quay.Connection, seen, planned, result)
	if planned, err = o.prepare(ctx, org, quay, planned); err != nil {
		return result, err
	}
	applied := converge.Apply(ctx, quay.Connection, seen, planned, o.stillWanted(union), func(ctx context.Context) error { return o.turns.Yield(ctx, union.Name) })
	o.memories.noteRefusals(union.Name, quay.Connection, applied)
	result.Outcome = converge.Verify(ctx, quay.Connection, union, seen, applied, o.memories.repeated(union.Name, applied.Made))
	result.Due = plan.NextDeadline(union.Desired, result.Outcome.Inventory, now)
	return o.deliver(ctx, result, quay, seen.Ended(result.Outcome))
}

// observe reads the organization. A refusal that rests on a doubtful reply counts only once a later read agrees.
func (o *Operator) observe(ctx context.Context, union *tenancy.Union, quay access) (converge.Observation, error) {
	org := union.Organization
	seen, refusal := converge.ObserveToApply(ctx, quay.Connection, union, ownership.ClaimOf(org, o.options.OwnerID))
	if refusal == nil {
		seen, refusal = converge.Identify(ctx, quay.Connection, seen, removal.Applies(org))
	}
	if refusal != nil && len(seen.Contradictions) > 0 {
		return seen, cmp.Or(o.memories.believe(union.Name, seen.Contradictions, seen.Began), error(refusal))
	}
	return seen, asError(refusal)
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

func (o *Operator) loader() snapshot.Loader {
	return snapshot.Loader{Cached: o.cluster, Live: o.cluster.Live}
}

func (o *Operator) stillWanted(union *tenancy.Union) converge.StillWanted {
	return func(ctx context.Context, item item.Key) error { return o.loader().Unchanged(ctx, union.Snapshot, item) }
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
