package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// report writes what a pass found to status, Events and metrics, whichever way it ended.
// It reports whether another try is worth making soon.
func (p *pass) report(ctx context.Context, ending error) (retry bool, err error) {
	report := metrics.Report{Organization: p.org != nil}
	if p.outcome != nil {
		report.Changes, report.DriftRepairs = len(p.outcome.Made), p.announceChanges(ctx)
	}
	whole, isProblem := errors.AsType[*plan.Problem](ending)
	if ending != nil && !isProblem {
		// The conditions stay as they are, but what was done in Quay is not forgotten.
		if p.outcome != nil {
			ending = errors.Join(ending, p.saveStatus(ctx))
			p.recordMetrics(report)
		}
		return true, ending
	}
	if p.org != nil {
		problem := p.concludeOrganization(ctx, whole)
		err := p.saveStatus(ctx)
		if tooLarge, is := errors.AsType[*plan.Problem](explainTooLarge(err)); is {
			// The stored status holds the intent, so going back to it forgets no more than a crash would.
			p.org.Status, p.outcome, whole = *p.stored.DeepCopy(), nil, tooLarge
			problem, err = p.concludeOrganization(ctx, whole), p.saveStatus(ctx)
		}
		if err != nil {
			return true, client.IgnoreNotFound(err)
		}
		if retry = problem != nil && problem.Transient; problem == nil {
			report.Synced = time.Now()
		}
	}
	retryAttachments, err := p.reportAttachments(ctx, whole)
	p.recordMetrics(report)
	return retry || retryAttachments, err
}

// concludeOrganization fills in the status, and returns the problem that it shows.
func (p *pass) concludeOrganization(ctx context.Context, whole *plan.Problem) *plan.Problem {
	problem, before := whole, p.stored.Condition(api.ConditionReady)
	if whole != nil && whole.Reason == api.ReasonSuspended && before.Type != "" {
		// The conditions go on describing the generation that was last compared with Quay.
		p.org.Status.ObservedGeneration, p.org.Status.LastHandledReconcile = p.org.Generation, reconcileRequest(p.org)
		return whole
	}
	var warnings []plan.Finding
	if p.outcome != nil {
		warnings = slices.Concat(p.ownWarnings(), p.outcome.Warnings)
		p.listFindings(warnings)
		problem = cmp.Or(problem, p.itemsProblem())
	}
	conclude(p.org, problem, readyMessage(plan.Key{Kind: api.KindOrganization, Name: p.org.OrganizationName()}, warnings))
	if problem != nil && problem.Reason != before.Reason && problem.Reason != api.ReasonChangesPending && problem.Reason != api.ReasonSuspended {
		p.recordEvent(ctx, p.org, warningEvent(problem.Reason), problem.Error())
	}
	return problem
}

// itemsProblem sums up the organization's own items. Those of an attached resource show on that resource.
func (p *pass) itemsProblem() *plan.Problem {
	problem := summarize(slices.DeleteFunc(slices.Clone(p.outcome.Problems), func(problem plan.Problem) bool {
		item := problem.Key.Item()
		return p.union.Desired.Sources[item] != "" || p.prepared.Plan.Intent.Items[item].Source != ""
	}))
	pending := len(p.pendingChanges())
	if pending == 0 {
		return problem
	}
	summary := plan.Stall(api.ReasonChangesPending, "%s would be made, listed in status.pendingChanges; set mode to Apply to make them", count(pending, "change"))
	if problem != nil {
		summary.Message += ". " + problem.Message
	}
	return summary
}

func (p *pass) pendingChanges() []*plan.Change {
	if p.org.Spec.Mode != api.ModePlan {
		return nil
	}
	return p.prepared.Plan.Changes
}

// ownWarnings are those about the resource itself, of which the planner knows nothing.
func (p *pass) ownWarnings() []plan.Finding {
	var warnings []plan.Finding
	declared := p.union.Desired.RotationRequests
	named := tenancy.RobotsToRotate(p.org)
	if len(named) == 0 && p.org.Annotations[api.RotateAnnotation] != "" {
		warnings = append(warnings, plan.Finding{
			Key: plan.Key{Kind: api.KindToken}, Detail: `the rotate annotation names no robot; write it as "robot[,robot...][@anything]"`,
		})
	}
	for _, name := range named {
		if declared[name] == "" {
			warnings = append(warnings, plan.Finding{Key: plan.RobotKey(name), Detail: "the rotate annotation names it, but quayRobots does not"})
		}
	}
	if p.credentials.DeletionTimestamp != nil {
		warnings = append(warnings, plan.Finding{
			Key: plan.Key{Kind: "Secret", Name: p.credentials.Name}, Detail: "it is being deleted, and is held until no organization's deletion would need it",
		})
	}
	return warnings
}

func (p *pass) listFindings(warnings []plan.Finding) {
	status := &p.org.Status
	status.PendingChanges, status.PendingChangesCount = listed(p.pendingChanges())
	status.Unmanaged, status.UnmanagedCount = listed(p.prepared.Plan.Unmanaged)
	status.Warnings, status.WarningsCount = listed(warnings)

	var mirrors []api.MirrorStatus
	for repository, syncStatus := range p.outcome.Mirrors {
		mirrors = append(mirrors, api.MirrorStatus{Repository: repository, SyncStatus: clip(syncStatus, 64)})
	}
	failedFirst := func(m api.MirrorStatus) string { return fmt.Sprint(m.SyncStatus != "FAIL", m.Repository) }
	slices.SortFunc(mirrors, func(a, b api.MirrorStatus) int { return cmp.Compare(failedFirst(a), failedFirst(b)) })
	status.Mirrors, status.MirrorsCount = mirrors[:min(len(mirrors), api.MaxListed)], int32(len(mirrors))
}

func readyMessage(item plan.Key, warnings []plan.Finding) string {
	if len(warnings) == 0 {
		return item.String() + " matches the spec"
	}
	return item.String() + " matches the spec, except: " + enumerate(lines(warnings), maxMessageBytes/2)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// saveStatus writes the organization's status, if it has changed.
func (p *pass) saveStatus(ctx context.Context) error {
	dropForeignConditions(&p.org.Status.Progress)
	if equality.Semantic.DeepEqual(&p.stored, &p.org.Status) {
		return nil
	}
	if err := writeStatus(ctx, p.Operator, p.org, p.org.Status); err != nil {
		return fmt.Errorf("saving the status: %w", err)
	}
	p.stored = *p.org.Status.DeepCopy()
	return nil
}

// explainTooLarge turns etcd's refusal of a status into a problem of the spec. The API server gives it no type of its own.
func explainTooLarge(err error) error {
	if text := fmt.Sprint(err); apierrors.IsRequestEntityTooLargeError(err) || strings.Contains(text, "request is too large") || strings.Contains(text, "larger than max") {
		return plan.Stall(api.ReasonInvalidSpec, "spec: together with its inventory, the resource is too large for etcd; shorten it, or move repositories to QuayRepository resources")
	}
	return err
}

func (p *pass) recordMetrics(report metrics.Report) {
	if p.org != nil {
		report.Resources, report.Unmanaged = []metrics.Readiness{p.readiness(p.org)}, int(p.org.Status.UnmanagedCount)
		for _, robot := range p.org.Status.Robots {
			if report.OldestToken.IsZero() || robot.TokenIssuedAt.Time.Before(report.OldestToken) {
				report.OldestToken = robot.TokenIssuedAt.Time
			}
		}
	}
	for _, attachment := range p.attachments {
		report.Resources = append(report.Resources, p.readiness(attachment))
	}
	p.Metrics.Record(p.key, report)
}
