package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

const (
	// workTimeout bounds one reconcile's work in Quay; a larger job goes on in the next.
	workTimeout = 10 * time.Minute
	// reportTimeout is kept back for the status, even when the work ran out of time or the operator is stopping.
	reportTimeout = 2 * time.Minute
)

// errNotOurTurn ends a reconcile that waits in line for its host.
var errNotOurTurn = errors.New("waiting for a turn")

// pass is one reconcile of an organization and the resources attached to it.
type pass struct {
	*Operator
	key types.NamespacedName
	// urgent is set when somebody is waiting for the result.
	urgent bool
	// org is nil if the resource does not exist or has just been let go. stored is its status in the API server.
	org         *api.QuayOrganization
	stored      api.QuayOrganizationStatus
	attachments []api.Attachment

	// The rest is filled in as far as the pass gets.
	credentials *corev1.Secret
	registry    string
	union       *tenancy.Union
	prepared    *converge.Prepared
	outcome     *converge.Outcome
	// due is the time by which the next pass must run, if that is sooner than a resync might.
	due time.Time
}

// ReconcileOrganization brings one organization to its spec. It never returns an error, since it times its own retries.
func (o *Operator) ReconcileOrganization(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	defer o.turns.Begin(key)()
	wait, prompted := o.timer.Start(key)
	if wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	p := &pass{Operator: o, key: key, urgent: prompted}
	work, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	err := p.run(work)
	if errors.Is(err, errNotOurTurn) {
		if prompted {
			o.timer.Prompt(key)
		}
		return reconcile.Result{}, nil
	}
	if ctx.Err() != nil {
		// Being stopped is no fault of Quay's, and must not show as one.
		err = ctx.Err()
	}
	reporting, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	retry, err := p.report(reporting, err)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "A request to Kubernetes failed; trying again")
	}
	return p.next(retry || err != nil), nil
}

func (p *pass) next(retry bool) reconcile.Result {
	var wait time.Duration
	if retry {
		wait = p.timer.Retry(p.key)
	} else if wait = p.timer.Resync(p.key); p.org == nil && len(p.attachments) == 0 {
		return reconcile.Result{}
	}
	if !p.due.IsZero() {
		// A time that has passed is caught up with soon, but never in a hot loop.
		wait = min(wait, max(time.Until(p.due), time.Second))
	}
	return reconcile.Result{RequeueAfter: wait, Priority: new(handler.LowPriority)}
}

// run does the work. It returns a *plan.Problem for the conditions to show, or an error from Kubernetes.
func (p *pass) run(ctx context.Context) error {
	if err := p.load(ctx); err != nil {
		return err
	}
	if p.urgent {
		ctx = connection.Urgent(ctx)
	}
	if err := p.dismissAttachments(ctx); err != nil {
		return err
	}
	switch {
	case p.org == nil:
		return p.linkServiceAccounts(ctx, nil, nil)
	case p.org.DeletionTimestamp != nil:
		return p.finalize(ctx)
	case p.org.Spec.Suspend:
		return plan.Stall(api.ReasonSuspended, "spec.suspend is true, so nothing is read or changed")
	default:
		return p.converge(ctx)
	}
}

// load reads the organization from the API server: a cached status could lack what the last pass recorded.
func (p *pass) load(ctx context.Context) error {
	// A periodic resync takes its place in line first, so that a restart does not read every resource twice.
	known := &api.QuayOrganization{}
	if err := p.cached.Get(ctx, p.key, known, client.UnsafeDisableDeepCopy); err == nil && !p.urgent && !awaited(known) && known.Status.Host != "" &&
		!p.turns.Enter(p.key, schedule.Target{Host: known.Status.Host, Organization: known.OrganizationName()}, false) {
		return errNotOurTurn
	}
	p.catchUp(ctx)
	// Attachments come first, so that one's deletion is never seen without an earlier edit that took its item over.
	var err error
	if p.attachments, err = listAttachments(ctx, p.cached, client.MatchingFields{indexOrganization: p.key.String()}); err != nil {
		return err
	}
	org := &api.QuayOrganization{}
	if err := p.live.Get(ctx, p.key, org); err == nil {
		p.org, p.stored, p.urgent = org, *org.Status.DeepCopy(), p.urgent || awaited(org)
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// awaited reports whether somebody has asked something of a resource that the operator has yet to answer.
func awaited(org *api.QuayOrganization) bool {
	return org.Generation != org.Status.ObservedGeneration || reconcileRequest(org) != org.Status.LastHandledReconcile || org.DeletionTimestamp != nil
}

// converge flows one way: merge, connect, observe and plan, record intent, apply, deliver.
func (p *pass) converge(ctx context.Context) error {
	// A resource that has never passed may be from the Ansible operator, whose CRD checked nothing.
	if p.org.Status.Ownership == "" && p.org.Spec.Malformed == "" {
		if p.mustWait(ctx) {
			return errNotOurTurn
		}
		if faults := schema.Check(p.org); len(faults) > 0 {
			return tenancy.InvalidSpec(faults)
		}
	}
	if err := p.merge(ctx); err != nil {
		return err
	}
	conn, err := p.takeTurn(ctx, p.union.Connection)
	if err != nil {
		return err
	}
	claim := plan.ClaimOf(p.org, p.options.OwnerID)
	prepared, problem := converge.Prepare(ctx, conn, p.union, claim, time.Now())
	if problem != nil {
		if problem.Reason == api.ReasonOwnedElsewhere || problem.Reason == api.ReasonAlreadyExists {
			p.disclaim()
		}
		return problem
	}
	p.prepared = prepared
	if err := p.spareOrphans(ctx); err != nil {
		return err
	}
	if p.org.Spec.Mode == api.ModePlan {
		p.outcome = prepared.Unapplied()
		return nil
	}
	if err := p.recordIntent(ctx, conn.Host); err != nil {
		return err
	}
	return p.apply(ctx, claim.Held)
}

// mustWait puts a new resource in line before it is checked. The check is a third of its cost, and a fleet that
// arrives at once would otherwise be checked all together, and then again. Any fault is met again in its proper place.
func (p *pass) mustWait(ctx context.Context) bool {
	through, err := p.connectionOf(ctx)
	if err == nil {
		_, err = p.takeTurn(ctx, through)
	}
	return errors.Is(err, errNotOurTurn)
}

// takeTurn connects to the host that the organization is pinned to, if it is the organization's turn there.
func (p *pass) takeTurn(ctx context.Context, through *api.QuayConnection) (*connection.Connection, error) {
	name, named := credentialsOf(p.org, through)
	if !named {
		return nil, plan.Stall(api.ReasonInvalidSpec, "spec: exactly one of quaySecret and connectionRef is required")
	}
	conn, secret, err := p.connect(ctx, name)
	if err != nil {
		return nil, err
	}
	if pinned := p.org.Status.Host; pinned != "" && pinned != conn.Host {
		return nil, plan.Stall(api.ReasonHostChanged, "the organization was claimed on %s, and quayHost now names %s; change it back, "+
			"or move: set deletionPolicy to Orphan, delete this resource and apply it again", pinned, conn.Host)
	}
	if !p.turns.Enter(p.key, schedule.Target{Host: conn.Host, Organization: p.org.OrganizationName()}, p.urgent) {
		return nil, errNotOurTurn
	}
	if p.urgent && p.stored.Condition(api.ConditionReady).Reason == api.ReasonUnsupported {
		conn.Forget()
	}
	p.credentials, p.registry = secret, conn.Registry
	return conn, nil
}

// recordIntent makes sure that whatever the plan does can be finished or undone after a crash.
func (p *pass) recordIntent(ctx context.Context, host string) error {
	if err := p.addFinalizer(ctx, p.org, api.Finalizer); err != nil {
		return err
	}
	for _, part := range p.union.Parts {
		if part.Active {
			if err := p.addFinalizer(ctx, part.Resource, api.Finalizer); err != nil {
				return err
			}
		}
	}
	status := &p.org.Status
	status.Host, status.Organization, status.Ownership = host, p.org.OrganizationName(), p.prepared.Marker.Ownership()
	if _, marked := p.prepared.Observed.Marker(); !marked && !p.prepared.Marker.Adopted {
		status.Ownership = api.OwnershipCreating
	}
	p.prepared.Plan.Intent.Store(status)
	if len(p.prepared.Plan.Changes) > 0 {
		if err := p.saveStatus(ctx); err != nil {
			p.org.Status = *p.stored.DeepCopy()
			return explainTooLarge(err)
		}
	}
	if holdsCredentials(p.org) && p.credentials.DeletionTimestamp == nil {
		return p.holdSecret(ctx, p.credentials)
	}
	return nil
}

func (p *pass) apply(ctx context.Context, heldBefore api.Ownership) error {
	p.outcome = p.prepared.Apply(ctx)
	p.outcome.Inventory.Store(&p.org.Status)
	if p.outcome.Marked {
		p.org.Status.Ownership = p.prepared.Marker.Ownership()
	}
	// An earlier try whose reply was lost may be why the name is taken, so only the first refusal ends the intent.
	if p.outcome.NotCreated && heldBefore != api.OwnershipCreating {
		p.disclaim()
	}
	for _, robot := range p.prepared.Desired.QuayRobots {
		token, known := p.outcome.Inventory.Tokens[robot.Name]
		if due, scheduled := plan.RotationDue(robot, token); known && scheduled && due.After(p.prepared.Now) {
			p.runAgainBy(due)
		}
	}
	var err error
	if p.outcome.Marked {
		err = p.deliver(ctx)
	}
	if p.outcome.Halted != nil {
		return p.outcome.Halted
	}
	if err != nil || !slices.Contains(p.org.Finalizers, api.AnsibleFinalizer) {
		return err
	}
	return p.removeFinalizers(ctx, p.org, api.AnsibleFinalizer)
}

// disclaim forgets an organization that turned out not to be this resource's.
func (p *pass) disclaim() {
	p.org.Status = api.QuayOrganizationStatus{Progress: p.org.Status.Progress}
}

func (p *pass) runAgainBy(due time.Time) {
	if p.due.IsZero() || due.Before(p.due) {
		p.due = due
	}
}
