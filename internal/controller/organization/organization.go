// Package organization reconciles a QuayOrganization together with its attachments.
package organization

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/pullsecret"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Options are the settings that only organizations have.
type Options struct {
	// Cluster is this cluster's part of every marker.
	Cluster ownership.Cluster
	// FullReadPeriod is the longest that quiet resyncs stand in for a full read; 0 has none.
	FullReadPeriod time.Duration
	// OrphanAfter is how long an obstacle may hold up a namespace that is being deleted.
	OrphanAfter time.Duration
}

// Reconciler brings organizations to their specs. Losing what it remembers loses nothing but time.
type Reconciler struct {
	shared.Services
	options  Options
	turns    *schedule.Turns
	copies   *pullsecret.Reconciler
	memories memories
}

// New returns one that takes these turns, and leaves the tokens for copies with that reconciler.
func New(shared shared.Services, options Options, turns *schedule.Turns, copies *pullsecret.Reconciler) *Reconciler {
	return &Reconciler{Services: shared, options: options, turns: turns, copies: copies}
}

// Reconcile brings one organization and its attachments to their specs. It never returns an error, since it times its own retries.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	name := request.NamespacedName
	hasTurn, passOn := r.turns.Begin(name)
	defer passOn()
	delay, cause := r.Timer.Start(name)
	if delay > 0 || !hasTurn && !r.admit(ctx, name, cause) {
		r.Timer.Note(name, cause)
		return reconcile.Result{RequeueAfter: delay}, nil
	}
	work, cancel := context.WithTimeoutCause(ctx, workTimeout, errWorkTimeout)
	defer cancel()
	work, end := r.Budget.Begin(work, name.Namespace)
	defer end()

	r.Cluster.CatchUp(work, name)
	logStep := r.beginLogStep(work, name, cause)
	switch next, done := logStep.quietly(work); {
	case !done:
		return r.pass(ctx, work, name, cause, logStep), nil
	case next != nil:
		return r.requeue(ctx, name, cause, *next), nil
	default:
		return reconcile.Result{}, nil
	}
}

// pass reads the resources, acts on them and reports. The report uses ctx, which outlasts the time for the work.
func (r *Reconciler) pass(ctx, work context.Context, name types.NamespacedName, cause schedule.Cause, logStep *logStep) reconcile.Result {
	union, err := r.gather(work, name)
	if err != nil {
		return r.requeue(ctx, name, cause, followUp{err: err})
	}
	if union.Organization != nil && watch.Awaited(union.Organization) {
		cause = schedule.Awaited
	}
	work = withPriority(work, cause)
	result, err := r.act(work, union, logStep)
	r.retractOffer(ctx, result, err)
	result, err = r.lapseDespite(work, union, result, err)
	if errors.Is(err, schedule.ErrNoTurn) {
		if result.Outcome != nil {
			// A long plan has stopped after its revocations, which status must not forget.
			r.Timer.Spend(name, cause)
			r.report(ctx, result, observe.ErrSuperseded)
		}
		r.Timer.Note(name, cause)
		return reconcile.Result{}
	}
	r.Timer.Spend(name, cause)
	next := r.report(ctx, result, err)
	logStep.end(result, next)
	return r.requeue(ctx, name, cause, next)
}

// gather merges an organization's resources, and does what needs neither Quay nor a turn.
func (r *Reconciler) gather(ctx context.Context, name types.NamespacedName) (*tenancy.Union, error) {
	gathered, err := watch.Loader(r.Cluster).Load(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := r.scheduleRotations(ctx, gathered); err != nil {
		return nil, err
	}
	union := tenancy.Merge(gathered)
	if err := delivery.Disown(ctx, r.Cluster, name, func(types.UID) bool { return true }); err != nil {
		log.FromContext(ctx).Error(err, "A Secret still has its owner reference, and holds up that owner's deletion")
	}
	r.releaseOrphans(ctx, union)
	r.reviseOffer(ctx, union)
	return union, r.linkAhead(ctx, union)
}

func (r *Reconciler) claim(union *tenancy.Union) ownership.Claim {
	return union.Claim(ownership.Home{Cluster: r.options.Cluster, NamespaceUID: string(union.Namespace.UID)})
}

// workTimeout bounds one reconcile's work in Quay; a larger job goes on in the next.
const workTimeout = 10 * time.Minute

var errWorkTimeout = fmt.Errorf("timeout: the reconcile has reached its limit of %.0f minutes", workTimeout.Minutes())

// withPriority lets the requests of a reconcile that somebody waits for go ahead at the host's limiter.
func withPriority(ctx context.Context, cause schedule.Cause) context.Context {
	if cause == schedule.Awaited {
		return connection.Urgent(ctx)
	}
	return connection.Routine(ctx)
}

// act finalizes an organization that is being deleted, and converges any other that exists.
func (r *Reconciler) act(ctx context.Context, union *tenancy.Union, logStep *logStep) (status.Result, error) {
	if err := r.withdrawIfAssignedAway(ctx, union); err != nil {
		return status.Result{Union: union}, err
	}
	switch org := union.Organization; {
	case org == nil:
		return status.Result{Union: union}, nil
	case org.DeletionTimestamp != nil:
		return r.finalize(ctx, union)
	default:
		return r.converge(ctx, union, logStep)
	}
}
