// Package preview says what the operator would do with resources that are not applied yet. It lays them over
// the cluster's, and leaves the rest to the operator's own code.
package preview

import (
	"fmt"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/damage"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// Report is the plan for one organization. It holds no secret.
type Report struct {
	Organization string `json:"organization"`
	// Resource is the QuayOrganization, as <namespace>/<name>.
	Resource string `json:"resource"`
	Host     string `json:"host,omitempty"`
	// Connection is the QuayConnection that the resource uses, if any.
	Connection string `json:"connection,omitempty"`
	// ForConnection is set when the organization is planned only because its connection may have changed.
	ForConnection bool `json:"-"`
	// Claims is set when the resource would take on an existing organization, which writes its marker.
	Claims  bool     `json:"claims"`
	Changes []Change `json:"changes"`
	// Tags says what Quay would delete where the changes bring a prune policy or a mirror to bear.
	Tags []damage.Loss `json:"tags,omitempty"`
	// ApprovalCode is the value of the approve annotation that lets the waiting changes go ahead. ApprovalRequired is set unless the resource has it.
	ApprovalCode     string `json:"approvalCode,omitempty"`
	ApprovalRequired bool   `json:"approvalRequired,omitempty"`
	// ApprovalReasons say why the code is needed: each loss that a revert would not undo, and maxRemovals.
	ApprovalReasons []string `json:"approvalReasons,omitempty"`
	// ConnectionCode is set if the baseline's prune policies wait here for the approval of a connection that is in the files.
	ConnectionCode string `json:"-"`
	// Errors are what the operator would refuse, or what could not be read.
	Errors []Error `json:"errors"`
	// Notes are differences that stay on purpose, and what this plan cannot know.
	Notes []string `json:"notes"`
	// Unmanaged is the undeclared access that would stay.
	Unmanaged []string `json:"unmanaged"`
	// Withheld are the changes that are asked for and would not be made, each with the reason.
	Withheld []string `json:"withheld"`

	// holds is set when the resource would hold the organization afterwards.
	holds bool
}

// Change is one step of a plan.
type Change struct {
	Action item.Verb    `json:"action"`
	Kind   api.ItemKind `json:"kind"`
	// Of names the user, robot, team or repository that the item belongs to.
	Of     string `json:"of,omitempty"`
	Name   string `json:"name,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Loss is what the change takes away: access, a credential or data.
	Loss item.Loss `json:"loss,omitempty"`
	// Irreversible is set when reverting the change does not bring that back, and Waits when it needs approval.
	Irreversible bool `json:"irreversible,omitempty"`
	Waits        bool `json:"waits,omitempty"`
}

// Subject reads as, for example, `member "alice" of team "devs"`, with the detail in brackets.
func (c Change) Subject() string {
	subject := item.Key{Kind: c.Kind, Name: c.Name}.String()
	if c.Of != "" {
		subject += " of " + c.Parent().String()
	}
	if c.Detail != "" {
		subject += " (" + c.Detail + ")"
	}
	return subject
}

// Parent returns the item that Of names.
func (c Change) Parent() item.Key {
	if c.Kind == kindDeletionPolicy {
		return item.Repository(c.Of)
	}
	return item.Key{Kind: c.Kind, Of: c.Of}.Root()
}

// Error has the reason that the resource's Ready condition would show.
type Error struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (e Error) String() string { return e.Reason + ": " + e.Message }

func (r *Report) fail(failure *problem.Problem) {
	r.Errors = append(r.Errors, Error{Reason: failure.Reason, Message: failure.Error()})
}

func (r *Report) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

func (r *Report) record(planned *plan.Plan, exists bool) {
	r.holds = true
	r.Claims = exists && slices.ContainsFunc(planned.Changes, func(change *action.Change) bool { return change.Key.Kind == api.KindMarker })
	r.recordPlan(planned)
}

func (r *Report) recordPlan(planned *plan.Plan) {
	r.recordChanges(planned.Changes, false)
	r.recordChanges(planned.Waiting, true)
	r.recordApproval(planned.Admission)
	for _, failure := range slices.Concat(planned.Refusals, planned.Problems, planned.Unknown) {
		r.fail(failure.About("%s", failure.Key))
	}
	r.recordWarnings(planned.Warnings)
	for _, finding := range planned.Unmanaged {
		r.Unmanaged = append(r.Unmanaged, finding.String())
	}
	for _, finding := range planned.Withheld {
		r.Withheld = append(r.Withheld, finding.String())
	}
}

func (r *Report) recordWarnings(warnings []item.Finding) {
	for _, warning := range warnings {
		r.Notes = append(r.Notes, warning.String())
	}
}

func (r *Report) recordChanges(changes []*action.Change, wait bool) {
	for _, change := range changes {
		if key := change.Key; key.Kind != api.KindMarker {
			r.Changes = append(r.Changes, Change{
				Action: change.Verb, Kind: key.Kind, Of: key.Of, Name: key.Name, Detail: change.Detail,
				Loss: change.Loss, Irreversible: change.Loss.Irreversible(), Waits: wait,
			})
		}
	}
}

func (r *Report) recordApproval(admission removal.Admission) {
	r.ApprovalCode, r.ApprovalRequired, r.ConnectionCode = admission.Code, len(admission.Waiting) > 0, admission.ConnectionCode
	tooMany := false
	for _, request := range admission.Covered {
		if request.Loses == "" {
			tooMany = true
		} else {
			r.ApprovalReasons = append(r.ApprovalReasons, request.Loses)
		}
	}
	if tooMany {
		r.ApprovalReasons = slices.Insert(r.ApprovalReasons, 0, fmt.Sprintf("safeguards.maxRemovals is %d", *admission.Next.MaxRemovals))
	}
}
