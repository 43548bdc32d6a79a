package organization

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// reportTimeout is kept back for the status, even when the work ran out of time or the operator is stopping.
const reportTimeout = 2 * time.Minute

// followUp is what a reconcile leaves for the next.
type followUp struct {
	// err is a failed request to Kubernetes. Like retry, it asks for another try soon.
	err   error
	retry bool
	// doubted is set when some work has been put off until Quay is read again.
	doubted bool
	// deadlines are the times by which the next one must run; a zero time is none.
	deadlines []time.Time
	// remaining are the resources that are still there.
	remaining []api.Resource
}

// report writes a result to status, Events and metrics, whichever way the work ended.
func (r *Reconciler) report(ctx context.Context, result status.Result, ending error) followUp {
	// Being stopped is no fault of Quay's, and must not show as one.
	ending = cmp.Or(ctx.Err(), ending)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	if errors.Is(ending, observe.ErrSuperseded) {
		// That is no fault, and no problem for the conditions to show.
		log.FromContext(ctx).Info("Stopped, to plan again", "cause", ending.Error())
	} else {
		result.Stopped, _ = errors.AsType[*problem.Problem](ending)
		result.Stopped = r.memories.steady(result)
	}
	events, counts := status.Changes(result, r.memories.of(result.Name).failures)
	shared.Record(ctx, r.Cluster, result.Organization, events...)
	if ending != nil && result.Stopped == nil {
		// The conditions stay as they are, but what was done in Quay is not forgotten.
		if result.Outcome != nil {
			ending = errors.Join(ending, r.saveStatus(ctx, result.Organization, status.Recorded(result)))
			r.Metrics.Record(result.Name, status.Metrics(counts, result.Resources()...))
		}
		return followUp{err: ending}
	}

	next := followUp{deadlines: result.Due}
	if result.Exists() {
		next.deadlines = append(next.deadlines, result.Desired.NextExpiry(result.Time))
		shown, err := r.reportOrganization(ctx, result)
		if tooLarge, is := errors.AsType[*problem.Problem](err); is {
			// The stored status holds the intent, so staying with it forgets no more than a crash would.
			result = status.Result{Union: result.Union, Stopped: tooLarge}
			shown, err = r.reportOrganization(ctx, result)
		}
		if err != nil {
			return followUp{err: client.IgnoreNotFound(err), retry: true}
		}
		next.remaining, next.retry = []api.Resource{result.Organization}, result.Retries()
		if next.doubted = shown != nil && shown.Reason == api.ReasonProgressing; shown == nil {
			counts.Synced = time.Now()
		}
	}
	r.memories.update(result.Name, func(last *memory) {
		last.failures = status.FailuresOf(result)
		if !result.Exists() {
			*last = memory{}
		}
	})
	next = r.reportAttachments(ctx, result, next)
	r.Metrics.Record(result.Name, status.Metrics(counts, next.remaining...))
	return next
}

func (r *Reconciler) reportOrganization(ctx context.Context, result status.Result) (*problem.Problem, error) {
	next, shown := status.Organization(result)
	shared.Record(ctx, r.Cluster, eventTarget(result.Union), append(status.Warnings(result.Organization, next, shown), status.Announcements(result, next)...)...)
	return shown, r.saveStatus(ctx, result.Organization, next)
}

// eventTarget is the organization's resource, or its namespace while that is being deleted: such a namespace takes no Events,
// but those about it go to the namespace default.
func eventTarget(union *tenancy.Union) client.Object {
	if union.Terminating[union.Name.Namespace] {
		return union.Namespace
	}
	return union.Organization
}

// reportAttachments gives each attachment its conditions, or lets it go. It returns next with what they add to it.
func (r *Reconciler) reportAttachments(ctx context.Context, result status.Result, next followUp) followUp {
	attachments := status.OfAttachments(result)
	for _, verdict := range result.Verdicts {
		shown := attachments.Problem(verdict)
		release, due := r.mayRelease(ctx, result.Union, verdict, shown)
		if release {
			err := shared.LetGo(ctx, r.Cluster, result.Name, verdict.Attachment)
			if err == nil {
				continue
			}
			shown = finalizerRefused("this resource", err)
		}
		shared.Record(ctx, r.Cluster, verdict.Attachment, status.DeletionWaits(verdict.Attachment, shown)...)
		// The organization's arrival is an event, so waiting for it needs no retry.
		next.retry = next.retry || shown != nil && shown.Transient && shown.Reason != api.ReasonOrganizationMissing && shown.Reason != api.ReasonProgressing
		next.err = errors.Join(next.err, client.IgnoreNotFound(r.Cluster.SaveStatus(ctx, verdict.Attachment, attachments.Showing(verdict, shown))))
		next.deadlines, next.remaining = append(next.deadlines, due), append(next.remaining, verdict.Attachment)
	}
	return next
}

func (r *Reconciler) requeue(ctx context.Context, name types.NamespacedName, cause schedule.Cause, next followUp) reconcile.Result {
	if errors.Is(next.err, cluster.ErrOutdated) {
		r.Timer.Prompt(name)
		cause = schedule.Awaited
	} else if next.err != nil && ctx.Err() == nil && !errors.Is(next.err, observe.ErrSuperseded) {
		log.FromContext(ctx).Error(next.err, "A request to Kubernetes failed; trying again")
	}
	retry, timer := next.retry || next.err != nil, r.Timer.Resync
	if retry {
		timer = r.Timer.Retry
	}
	wait := timer(name)
	if !retry && len(next.remaining) == 0 {
		// This is the last reconcile, so it must clear the record of its own writes itself.
		r.Cluster.CatchUp(ctx, name)
		return reconcile.Result{}
	}
	for _, due := range next.deadlines {
		if !due.IsZero() {
			// A time that has passed is caught up with soon, but never in a hot loop.
			wait = min(wait, max(time.Until(due), time.Second))
		}
	}
	if cause == schedule.Awaited && (retry || next.doubted) {
		// Whoever waited for this reconcile is still waiting.
		r.Timer.Note(name, cause)
		return reconcile.Result{RequeueAfter: wait, Priority: new(0)}
	}
	return reconcile.Result{RequeueAfter: wait, Priority: new(handler.LowPriority)}
}
