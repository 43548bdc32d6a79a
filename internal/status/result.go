// Package status turns the result of a reconcile into conditions, Events and metrics. It does no I/O, and changes none of its input.
package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Result is what one reconcile found and did.
type Result struct {
	*tenancy.Union
	// Stopped is the problem that kept the organization as a whole from converging, or from being deleted.
	Stopped *problem.Problem
	// Host is the Quay that was reached.
	Host string
	// Outcome is nil if the reconcile ended before it had a plan.
	Outcome *plan.Outcome
	// Denial is the outcome of removing only the denied users, where Stopped allowed no more.
	Denial *plan.Outcome
	// Undelivered holds the items whose Secret or link could not be written.
	Undelivered []item.Problem
	// Remarks are warnings about the resource itself, of which the planner knows nothing.
	Remarks []item.Finding
	// HandEdits are those that Quay's log gives for the drift.
	HandEdits []plan.HandEdit
	// Due is when the next reconcile must run, if that may be sooner than a resync.
	Due time.Time
}

// Exists reports whether the QuayOrganization is still there. A deletion that nothing stopped has let it go.
func (r Result) Exists() bool {
	return r.Organization != nil && (r.Organization.DeletionTimestamp == nil || r.Stopped != nil)
}

func (r Result) applied() bool {
	return r.Outcome != nil && r.Organization.Spec.Mode != api.ModePlan && !r.Organization.IsReference()
}

// outcome is empty if there was no plan.
func (r Result) outcome() *plan.Outcome { return cmp.Or(r.Outcome, &plan.Outcome{}) }

func (r Result) problems() []item.Problem {
	return slices.Concat(r.outcome().Refusals, r.outcome().Problems, r.Undelivered)
}

// pending returns the changes that Plan mode or the safeguards hold back.
func (r Result) pending() []*plan.Change {
	return slices.Concat(r.outcome().Pending, r.outcome().Waiting)
}

// ownProblems leaves out those of attached items, which show on their attachments.
func (r Result) ownProblems() []item.Problem {
	attached := map[item.Key]bool{}
	for _, verdict := range r.Verdicts {
		_, undeclared := r.Desired.Fates[verdict.Item]
		attached[verdict.Item] = attached[verdict.Item] || verdict.Active || verdict.Leaving && undeclared
	}
	return slices.DeleteFunc(r.problems(), func(failure item.Problem) bool { return attached[failure.Key.Root()] })
}

// Intended returns the organization with the claim and the inventory that must be saved before a plan is applied.
func Intended(org *api.QuayOrganization, host string, planned *plan.Plan) *api.QuayOrganization {
	next := *org
	next.Status.Host, next.Status.Organization, next.Status.Ownership = host, org.OrganizationName(), planned.Ownership
	next.Status.Conditions, next.Status.ResourceUID = ownConditions(org.Status.Conditions), string(org.UID)
	planned.Intent.Store(&next.Status)
	return &next
}

// Recorded returns the organization with what was done in Quay, and its conditions as they were.
func Recorded(r Result) *api.QuayOrganization {
	next := *r.Organization
	next.Status.Conditions = ownConditions(next.Status.Conditions)
	if next.Status.UsedTakeOverFrom != next.Spec.TakeOverFrom {
		next.Status.UsedTakeOverFrom = ""
	}
	if r.applied() && r.Outcome.Marked {
		next.Status.UsedTakeOverFrom = next.Spec.TakeOverFrom
	}
	foreign := r.Outcome == nil && r.Stopped != nil && (r.Stopped.Reason == api.ReasonOwnedElsewhere || r.Stopped.Reason == api.ReasonAlreadyExists)
	switch {
	case foreign, (r.applied() || r.referred()) && r.Outcome.Ownership == "":
		next.Status = api.QuayOrganizationStatus{Progress: next.Status.Progress, SpecDigest: next.Status.SpecDigest, UsedTakeOverFrom: next.Status.UsedTakeOverFrom}
	case r.applied():
		next.Status.Host, next.Status.Organization, next.Status.Ownership = r.Host, next.OrganizationName(), r.Outcome.Ownership
		next.Status.ResourceUID = string(next.UID)
		r.Outcome.Inventory.Store(&next.Status)
	}
	return &next
}

// Organization returns the organization with its whole new status, and the problem that this shows.
func Organization(r Result) (*api.QuayOrganization, *problem.Problem) {
	next := Recorded(r)
	next.Status.Policy = policyOf(r, next.Status.Ownership)
	if r.Stopped != nil && r.Stopped.Reason == api.ReasonSuspended && conditionsStillHold(next) {
		next.Status.ObservedGeneration, next.Status.LastHandledReconcile = next.Generation, ReconcileRequest(next)
		return next, r.Stopped
	}
	next.Status.SpecDigest = specDigest(next)
	warnings := slices.Concat(r.Remarks, r.outcome().Warnings)
	if r.Outcome != nil {
		next.Status.PendingChanges, next.Status.PendingChangesCount = listed(r.pending())
		next.Status.ApprovalCode = ""
		if len(r.Outcome.Admission.Waiting) > 0 {
			next.Status.ApprovalCode = r.Outcome.Admission.Code
		}
	}
	if r.Outcome != nil && next.DeletionTimestamp == nil && !r.Outcome.Admission.Uncounted {
		next.Status.Unmanaged, next.Status.UnmanagedCount = listed(r.Outcome.Unmanaged)
		next.Status.Warnings, next.Status.WarningsCount = listed(warnings)
		next.Status.Mirrors, next.Status.MirrorsCount = mirrors(r.Outcome.Mirrors)
	}
	shown := whileDeleted(next, cmp.Or(r.Stopped, itemsProblem(r)))
	next.Status.Progress = Progress(next, shown, r.readyMessage(warnings))
	return next, shown
}

// conditionsStillHold reports whether nothing but suspend has changed in the spec since the conditions were written.
func conditionsStillHold(org *api.QuayOrganization) bool {
	return org.Status.Condition(api.ConditionReady).Type != "" && (org.Status.ObservedGeneration == org.Generation || org.Status.SpecDigest == specDigest(org))
}

func specDigest(org *api.QuayOrganization) string {
	if org.Status.SpecDigest != "" && org.Status.ObservedGeneration == org.Generation {
		return org.Status.SpecDigest
	}
	spec := org.Spec
	spec.Suspend = false
	text, _ := json.Marshal(spec) // It was decoded from JSON.
	return item.Digest(string(text))
}

func itemsProblem(r Result) *problem.Problem {
	failures, summary := summarize(r.ownProblems()), r.outcome().Admission.Problem()
	if pending := len(r.pending()); pending > 0 && !r.applied() {
		summary = problem.Stall(api.ReasonChangesPending, "%s would be made, listed in status.pendingChanges", Count(pending, "change")).Advise("set mode to Apply to make them")
	}
	if failures == nil || summary == nil {
		return cmp.Or(summary, failures)
	}
	return &problem.Problem{
		Reason: summary.Reason, Cause: fmt.Sprintf("%v. %v", summary, failures), Transient: failures.Transient && r.applied(),
		Brief: fmt.Sprintf("%v. %s", summary, cmp.Or(failures.Brief, failures.Error())),
	}
}

// whileDeleted says of a problem that it holds up a deletion, which the resource itself hardly shows, and how to undo that.
func whileDeleted(resource api.Resource, obstacle *problem.Problem) *problem.Problem {
	if obstacle == nil || resource.GetDeletionTimestamp() == nil {
		return obstacle
	}
	undo := "To undo the deletion, set deletionPolicy to Orphan, and apply the resource again once it is gone"
	switch resource.(type) {
	case *api.QuayTeam, *api.QuayRobot:
		undo = "To undo the deletion, suspend the QuayOrganization until this resource is gone, and apply it again"
	}
	return &problem.Problem{Reason: obstacle.Reason, Cause: fmt.Sprintf("this resource is being deleted, and waits: %v. %s", obstacle, undo), Transient: obstacle.Transient}
}

// mirrors lists the failed ones first.
func mirrors(syncStatuses map[string]string) ([]api.MirrorStatus, int32) {
	var all []api.MirrorStatus
	for repository, syncStatus := range syncStatuses {
		all = append(all, api.MirrorStatus{Repository: repository, SyncStatus: Clip(syncStatus, 64)})
	}
	rank := func(m api.MirrorStatus) string { return fmt.Sprint(m.SyncStatus != "FAIL", m.Repository) }
	slices.SortFunc(all, func(a, b api.MirrorStatus) int { return cmp.Compare(rank(a), rank(b)) })
	return capped(all)
}

func readyMessage(item item.Key, warnings []item.Finding) string {
	return except(item.String()+" matches the spec", warnings)
}

func except(message string, warnings []item.Finding) string {
	if len(warnings) == 0 {
		return message
	}
	return message + ", except: " + enumerate(lines(warnings), maxMessageBytes/2)
}
