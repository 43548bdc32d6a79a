// Package status turns the result of a reconcile into conditions, Events and metrics. It does no I/O, and changes none of its input.
package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/quiet"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Result is what one reconcile found and did.
type Result struct {
	*tenancy.Union
	// Stopped is the problem that kept the organization as a whole from converging, or from being deleted.
	Stopped *problem.Problem
	// Host is the Quay that was reached.
	Host string
	// Referred is set if Quay was read in Reference mode.
	Referred api.Referred
	// Outcome is nil if the reconcile ended before it had a plan.
	Outcome *action.Outcome
	// Undelivered holds the items whose Secret or link could not be written.
	Undelivered []item.Problem
	// DeletedSecrets are those that have gone. A plan only gives one up, and it may outlast that.
	DeletedSecrets []item.Key
	// Remarks are warnings about the resource itself, of which the planner knows nothing.
	Remarks []item.Finding
	// HandEdits are those that Quay's log gives for the drift.
	HandEdits []quiet.HandEdit
	// Due holds the times by which the next reconcile must run, if they are sooner than a resync. A zero time is none.
	Due []time.Time
}

// Exists reports whether the QuayOrganization is still there. A deletion that nothing stopped has let it go.
func (r Result) Exists() bool {
	return r.Organization != nil && (r.Organization.DeletionTimestamp == nil || r.Stopped != nil)
}

func (r Result) applied() bool {
	return r.Outcome != nil && r.Organization.Spec.Mode != api.ModePlan && !r.Organization.IsReference()
}

// Retries reports whether another try soon may mend something. A doubt has a time of its own.
func (r Result) Retries() bool {
	passes := func(failure *problem.Problem) bool {
		return failure.Transient && failure.Reason != api.ReasonProgressing
	}
	return r.Stopped != nil && passes(r.Stopped) || slices.ContainsFunc(r.problems(), func(failure item.Problem) bool { return passes(failure.Problem) })
}

// outcome is empty if there was no plan.
func (r Result) outcome() *action.Outcome { return cmp.Or(r.Outcome, &action.Outcome{}) }

func (r Result) problems() []item.Problem {
	return slices.Concat(r.outcome().Refusals, r.outcome().Problems, r.Undelivered, r.outcome().Unknown)
}

// pending returns the changes that Plan mode or the safeguards hold back.
func (r Result) pending() []*action.Change {
	return slices.Concat(r.outcome().Pending, r.outcome().Waiting)
}

// ownProblems leaves out those of attached items, which show on their attachments. What is unknown is not among them.
func (r Result) ownProblems() []item.Problem {
	attached := map[item.Key]bool{}
	for _, verdict := range r.Verdicts {
		_, undeclared := r.Desired.Fates[verdict.Item]
		attached[verdict.Item] = attached[verdict.Item] || verdict.Active || verdict.Leaving && undeclared
	}
	known := slices.Concat(r.outcome().Refusals, r.outcome().Problems, r.Undelivered)
	return slices.DeleteFunc(known, func(failure item.Problem) bool { return attached[failure.Key.Root()] })
}

// Intended returns the organization with the claim and the inventory that must be saved before a plan is applied.
func Intended(org *api.QuayOrganization, host string, planned *plan.Plan) *api.QuayOrganization {
	next := *org
	next.Status.Host, next.Status.Organization, next.Status.Ownership = host, org.OrganizationName(), planned.Ownership
	next.Status.Conditions, next.Status.ResourceUID = ownConditions(org.Status.Conditions), string(org.UID)
	planned.Intent.Store(&next.Status)
	if announces(org, planned) {
		running := &problem.Problem{Reason: api.ReasonProgressing, Transient: true, Cause: "applying " + Count(len(planned.Changes), "change")}
		next.Status.Conditions = Progress(org, running, "").Conditions
		showPending(&next.Status, planned.Unapplied().Waiting, planned.Admission)
	}
	return &next
}

// longPlan is the most changes that are made before anyone would look at the conditions.
const longPlan = 20

// announces reports whether Ready must say that a plan runs. Another try at one that has failed leaves the failure in view.
func announces(org *api.QuayOrganization, planned *plan.Plan) bool {
	retry := org.Status.ObservedGeneration == org.Generation && !Settled(org)
	return len(planned.Changes) > 0 && (planned.Admission.Approved > 0 || len(planned.Changes) > longPlan && !retry)
}

func showPending(status *api.QuayOrganizationStatus, pending []*action.Change, admission removal.Admission) {
	status.PendingChanges, status.PendingChangesCount = listed(pending)
	status.ApprovalCode = ""
	if len(admission.Waiting) > 0 {
		status.ApprovalCode = admission.Code
	}
}

// Recorded returns the organization with what was done in Quay, and its conditions as they were.
func Recorded(r Result) *api.QuayOrganization {
	next := *r.Organization
	next.Status.Conditions = ownConditions(next.Status.Conditions)
	if next.Status.UsedTakeOverFrom != next.Spec.TakeOverFrom {
		next.Status.UsedTakeOverFrom = ""
	}
	if r.applied() && r.Outcome.Marked {
		next.Status.UsedTakeOverFrom, next.Status.ClusterUID = next.Spec.TakeOverFrom, r.Outcome.ClusterUID
	}
	foreign := r.Outcome == nil && r.Stopped != nil && (r.Stopped.Reason == api.ReasonOwnedElsewhere || r.Stopped.Reason == api.ReasonAlreadyExists)
	switch {
	case foreign, (r.applied() || r.referred()) && r.Outcome.Ownership == "":
		// The last two keep the resource from taking the organization back unasked.
		was := next.Status
		next.Status = api.QuayOrganizationStatus{Progress: was.Progress, SpecDigest: was.SpecDigest, UsedTakeOverFrom: was.UsedTakeOverFrom, ClusterUID: was.ClusterUID}
	case r.applied():
		next.Status.Host, next.Status.Organization, next.Status.Ownership = r.Host, next.OrganizationName(), r.Outcome.Ownership
		next.Status.ResourceUID = string(next.UID)
		r.Outcome.Inventory.Store(&next.Status)
	}
	if next.Status.Host != "" {
		next.Status.Referred = api.Referred{}
	} else if r.referred() {
		next.Status.Referred = r.Referred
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
		showPending(&next.Status, r.pending(), r.Outcome.Admission)
	}
	if r.Outcome != nil && next.DeletionTimestamp == nil {
		next.Status.Unmanaged, next.Status.UnmanagedCount = listed(r.Outcome.Unmanaged)
		next.Status.Warnings, next.Status.WarningsCount = listed(warnings)
		next.Status.Mirrors, next.Status.MirrorsCount = mirrors(r.Outcome.Mirrors, next.Status.Mirrors)
	}
	shown := whileDeleted(next, cmp.Or(r.Stopped, itemsProblem(r)))
	next.Status.Progress = Progress(next, shown, r.readyMessage(warnings))
	return next, shown
}

// conditionsStillHold reports whether nothing but suspend has changed in the spec since the conditions were written.
func conditionsStillHold(org *api.QuayOrganization) bool {
	ready := org.Status.Condition(api.ConditionReady)
	return ready.Type != "" && ready.Reason != api.ReasonProgressing && (org.Status.ObservedGeneration == org.Generation || org.Status.SpecDigest == specDigest(org))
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
	own, unknown := r.ownProblems(), r.outcome().Unknown
	failures, summary := summarize(slices.Concat(own, unknown)), r.outcome().Admission.Problem()
	if len(own) == 0 && slices.ContainsFunc(unknown, func(fault item.Problem) bool { return fault.Reason == api.ReasonQuayUnavailable }) {
		failures.Reason = api.ReasonQuayUnavailable
	}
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

// mirrors lists the failed ones first. One that is unknown now stays as it was stored.
func mirrors(syncStatuses map[string]string, stored []api.MirrorStatus) ([]api.MirrorStatus, int32) {
	all := slices.DeleteFunc(slices.Clone(stored), func(mirror api.MirrorStatus) bool {
		syncStatus, declared := syncStatuses[mirror.Repository]
		return !declared || syncStatus != ""
	})
	for repository, syncStatus := range syncStatuses {
		if syncStatus != "" {
			all = append(all, api.MirrorStatus{Repository: repository, SyncStatus: Clip(syncStatus, 64)})
		}
	}
	rank := func(m api.MirrorStatus) string { return fmt.Sprint(m.SyncStatus != "FAIL", m.Repository) }
	slices.SortFunc(all, func(a, b api.MirrorStatus) int { return cmp.Compare(rank(a), rank(b)) })
	shown, _ := capped(all)
	return shown, int32(len(syncStatuses))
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
