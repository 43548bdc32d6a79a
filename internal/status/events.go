package status

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// The reasons of Events, beside those of the conditions.
const (
	ReasonApplied       = "Applied"
	ReasonDriftRepaired = "DriftRepaired"
	ReasonDeleted       = "Deleted"
)

// maxNoteBytes is the API server's limit on an Event's text.
const maxNoteBytes = 1024

// Event is one to record on a resource.
type Event struct{ Type, Reason, Note string }

// Deleted returns the Event for an organization that was deleted in Quay.
func Deleted(organization string) Event {
	return Event{corev1.EventTypeNormal, ReasonDeleted, "Deleted organization " + organization + " in Quay"}
}

// Warnings returns an Event for a problem that the resource does not show yet.
func Warnings(resource api.Resource, shown *problem.Problem) []Event {
	if shown == nil || !needsAttention(shown) || shown.Reason == resource.Progress().Condition(api.ConditionReady).Reason {
		return nil
	}
	return []Event{{corev1.EventTypeWarning, shown.Reason, Clip(shown.Error(), maxNoteBytes)}}
}

// Failures is what the next reconcile can use from one that left lasting problems with some items. Without it,
// drift beside such a problem is announced as an ordinary change.
type Failures struct {
	generation int64
	items      map[plan.Key]bool
	// Unsupported is set when Quay lacked a feature, which somebody may be about to turn on.
	Unsupported bool
}

// FailuresOf reports false if a result has nothing to remember.
func FailuresOf(r Result) (Failures, bool) {
	if r.Stopped != nil || len(r.problems()) == 0 {
		return Failures{}, false
	}
	failures := Failures{items: map[plan.Key]bool{}}
	if r.applied() {
		failures.generation = r.Organization.Generation
	}
	for _, failure := range r.problems() {
		failures.items[failure.Key] = true
		failures.Unsupported = failures.Unsupported || failure.Reason == api.ReasonUnsupported
		if failure.Transient {
			failures.generation = 0 // Much may not have been tried.
		}
	}
	return failures, true
}

// Changes returns one Event for all that a reconcile changed, and the counts of the changes.
func Changes(r Result, earlier Failures) (events []Event, counts metrics.Report) {
	made := r.outcome().Made
	counts.Changes = len(made)
	if len(made) == 0 {
		return nil, counts
	}
	edited := map[plan.Key]bool{}
	for _, verdict := range r.Verdicts {
		edited[verdict.Item] = edited[verdict.Item] || !settled(verdict.Attachment)
	}
	for _, change := range made {
		failed := earlier.items[change.Key] || earlier.items[plan.Scope(change.Key.Kind, change.Key.Of)]
		wasInPlace := settled(r.Organization) || earlier.generation == r.Organization.Generation && !failed
		if wasInPlace && !change.Routine && !edited[change.Key.Root()] {
			counts.DriftRepairs++
		}
	}
	reason, summary := ReasonApplied, "Applied "+Count(len(made), "change")
	if counts.DriftRepairs > 0 {
		reason, summary = ReasonDriftRepaired, "Repaired drift with "+Count(len(made), "change")
	}
	return []Event{{corev1.EventTypeNormal, reason, summary + ": " + enumerate(lines(made), maxNoteBytes-len(summary)-2)}}, counts
}

// Metrics returns a report with the series of these resources, as they are now stored.
func Metrics(report metrics.Report, resources ...api.Resource) metrics.Report {
	for _, resource := range resources {
		ready := resource.Progress().Condition(api.ConditionReady)
		report.Resources = append(report.Resources, metrics.Readiness{
			Kind: reflect.TypeOf(resource).Elem().Name(), Namespace: resource.GetNamespace(), Name: resource.GetName(),
			Reason: ready.Reason, Ready: ready.Status == metav1.ConditionTrue,
		})
		if org, isOrg := resource.(*api.QuayOrganization); isOrg {
			report.Organization, report.Unmanaged = true, int(org.Status.UnmanagedCount)
			for _, robot := range org.Status.Robots {
				if report.OldestToken.IsZero() || robot.TokenIssuedAt.Time.Before(report.OldestToken) {
					report.OldestToken = robot.TokenIssuedAt.Time
				}
			}
		}
	}
	return report
}
