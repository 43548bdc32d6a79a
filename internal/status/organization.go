package status

import (
	"cmp"
	"fmt"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Intended returns the organization with the claim and the inventory that must be saved before a plan is applied.
func Intended(org *api.QuayOrganization, host string, planned *plan.Plan) *api.QuayOrganization {
	next := *org
	next.Status.Host, next.Status.Organization, next.Status.Ownership = host, org.OrganizationName(), planned.Ownership
	next.Status.Conditions = ownConditions(org.Status.Conditions)
	planned.Intent.Store(&next.Status)
	return &next
}

// Recorded returns the organization with what was done in Quay, and its conditions as they were.
func Recorded(r Result) *api.QuayOrganization {
	next := *r.Organization
	next.Status.Conditions = ownConditions(next.Status.Conditions)
	foreign := r.Outcome == nil && r.Stopped != nil && (r.Stopped.Reason == api.ReasonOwnedElsewhere || r.Stopped.Reason == api.ReasonAlreadyExists)
	switch {
	case foreign, r.applied() && r.Outcome.Ownership == "":
		next.Status = api.QuayOrganizationStatus{Progress: next.Status.Progress}
	case r.applied():
		next.Status.Host, next.Status.Organization, next.Status.Ownership = r.Host, next.OrganizationName(), r.Outcome.Ownership
		r.Outcome.Inventory.Store(&next.Status)
	}
	return &next
}

// Organization returns the organization with its whole new status, and the problem that this shows.
func Organization(r Result) (*api.QuayOrganization, *problem.Problem) {
	next := Recorded(r)
	if r.Stopped != nil && r.Stopped.Reason == api.ReasonSuspended && next.Status.Condition(api.ConditionReady).Type != "" {
		// The conditions go on describing the generation that was last compared with Quay.
		next.Status.ObservedGeneration, next.Status.LastHandledReconcile = next.Generation, ReconcileRequest(next)
		return next, r.Stopped
	}
	warnings := slices.Concat(r.Remarks, r.outcome().Warnings)
	if r.Outcome != nil {
		next.Status.PendingChanges, next.Status.PendingChangesCount = listed(r.Outcome.Pending)
		next.Status.Unmanaged, next.Status.UnmanagedCount = listed(r.Outcome.Unmanaged)
		next.Status.Warnings, next.Status.WarningsCount = listed(warnings)
		next.Status.Mirrors, next.Status.MirrorsCount = mirrors(r.Outcome.Mirrors)
	}
	shown := cmp.Or(r.Stopped, itemsProblem(r))
	next.Status.Progress = Progress(next, shown, readyMessage(plan.Key{Kind: api.KindOrganization, Name: next.OrganizationName()}, warnings))
	return next, shown
}

func itemsProblem(r Result) *problem.Problem {
	failures, pending := summarize(r.ownProblems()), len(r.outcome().Pending)
	if pending == 0 {
		return failures
	}
	summary := problem.Stall(api.ReasonChangesPending, "%s would be made, listed in status.pendingChanges", Count(pending, "change")).Advise("set mode to Apply to make them")
	if failures == nil {
		return summary
	}
	return problem.Stall(summary.Reason, "%v. %v", summary, failures)
}

// mirrors lists the failed ones first.
func mirrors(syncStatuses map[string]string) ([]api.MirrorStatus, int32) {
	var all []api.MirrorStatus
	for repository, syncStatus := range syncStatuses {
		all = append(all, api.MirrorStatus{Repository: repository, SyncStatus: Clip(syncStatus, 64)})
	}
	rank := func(m api.MirrorStatus) string { return fmt.Sprint(m.SyncStatus != "FAIL", m.Repository) }
	slices.SortFunc(all, func(a, b api.MirrorStatus) int { return cmp.Compare(rank(a), rank(b)) })
	return all[:min(len(all), api.MaxListed)], int32(len(all))
}

func readyMessage(item plan.Key, warnings []plan.Finding) string {
	if len(warnings) == 0 {
		return item.String() + " matches the spec"
	}
	return item.String() + " matches the spec, except: " + enumerate(lines(warnings), maxMessageBytes/2)
}
