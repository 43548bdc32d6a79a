// Package status turns the result of a reconcile into conditions, Events and metrics. It does no I/O, and changes none of its input.
package status

import (
	"cmp"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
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
	// Undelivered holds the items whose Secret or link could not be written.
	Undelivered []plan.ItemProblem
	// Remarks are warnings about the resource itself, of which the planner knows nothing.
	Remarks []plan.Finding
	// Due is when the next reconcile must run, if that may be sooner than a resync.
	Due time.Time
}

// Exists reports whether the QuayOrganization is still there. A deletion that nothing stopped has let it go.
func (r Result) Exists() bool {
	return r.Organization != nil && (r.Organization.DeletionTimestamp == nil || r.Stopped != nil)
}

func (r Result) applied() bool { return r.Outcome != nil && r.Organization.Spec.Mode != api.ModePlan }

// outcome is empty if there was no plan.
func (r Result) outcome() *plan.Outcome { return cmp.Or(r.Outcome, &plan.Outcome{}) }

func (r Result) problems() []plan.ItemProblem {
	return slices.Concat(r.outcome().Problems, r.Undelivered)
}

// ownProblems leaves out those of attached items, which show on their attachments.
func (r Result) ownProblems() []plan.ItemProblem {
	attached := map[plan.Key]bool{}
	for _, verdict := range r.Verdicts {
		_, undeclared := r.Desired.Fates[verdict.Item]
		attached[verdict.Item] = attached[verdict.Item] || verdict.Active || verdict.Leaving && undeclared
	}
	return slices.DeleteFunc(r.problems(), func(failure plan.ItemProblem) bool { return attached[failure.Key.Root()] })
}
