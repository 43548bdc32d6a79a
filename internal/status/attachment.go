package status

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Attachments is a result sorted by the items of attachments.
type Attachments struct {
	result   Result
	problems map[item.Key][]item.Problem
	pending  map[item.Key][]*action.Change
	warnings map[item.Key][]item.Finding
}

// OfAttachments sorts a result.
func OfAttachments(r Result) Attachments {
	return Attachments{
		result:   r,
		problems: item.GroupBy(r.problems(), func(failure item.Problem) item.Key { return failure.Key.Root() }),
		pending:  item.GroupBy(r.pending(), func(change *action.Change) item.Key { return change.Key.Root() }),
		warnings: item.GroupBy(r.outcome().Warnings, func(warning item.Finding) item.Key { return warning.Key.Root() }),
	}
}

// OrganizationMissing is for an attachment or a QuayPullSecret whose organization is not there.
func OrganizationMissing(org types.NamespacedName) *problem.Problem {
	return &problem.Problem{
		Reason: api.ReasonOrganizationMissing, Transient: true,
		Cause: fmt.Sprintf("QuayOrganization %s does not exist, or is being deleted; this resource waits for it", org),
	}
}

// Problem returns what is wrong with an attachment, if anything.
func (a Attachments) Problem(verdict tenancy.Verdict) *problem.Problem {
	switch r := a.result; {
	case r.Organization == nil || r.Organization.DeletionTimestamp != nil:
		return OrganizationMissing(r.Name)
	case verdict.Problem != nil:
		return verdict.Problem
	case r.Organization.IsReference():
		return nil
	case r.Stopped != nil:
		return r.Stopped.About("QuayOrganization %s", r.Name)
	case len(a.pending[verdict.Item]) > 0 && r.applied():
		// A deleted one is let go, and the organization keeps what waits.
		if verdict.Attachment.GetDeletionTimestamp() != nil && !r.Desired.Departures[verdict.Item].Terminating {
			return summarize(a.problems[verdict.Item])
		}
		return r.Outcome.Admission.Problem().About("QuayOrganization %s", r.Name)
	case len(a.pending[verdict.Item]) > 0:
		return problem.Stall(api.ReasonChangesPending, "the organization is in Plan mode: %s", enumerate(lines(a.pending[verdict.Item]), maxMessageBytes))
	default:
		return summarize(a.problems[verdict.Item])
	}
}

// Showing returns a copy of an attachment with its new status, which shows this problem.
func (a Attachments) Showing(verdict tenancy.Verdict, shown *problem.Problem) api.Attachment {
	next, item := verdict.Attachment.DeepCopyObject().(api.Attachment), verdict.Item
	if shown != nil && shown.Reason == api.ReasonSuspended && Settled(next) {
		return next
	}
	*next.Progress() = Progress(next, whileDeleted(next, shown), readyMessage(item, a.warnings[item]))
	if shown == nil && a.result.Organization.IsReference() {
		*next.Progress() = ignored(next, a.result.Name)
	}
	switch next := next.(type) {
	case *api.QuayRobot:
		if verdict.Active && a.result.applied() {
			next.Status.TokenIssuedAt = a.result.Outcome.Inventory.Tokens[item.Name].TokenIssuedAt
		}
	case *api.QuayRepository:
		if syncStatus, declared := a.result.outcome().Mirrors[verdict.Item.Name]; verdict.Active && a.result.Outcome != nil && (!declared || syncStatus != "") {
			next.Status.MirrorSyncStatus = syncStatus
		}
	}
	return next
}
