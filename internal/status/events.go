package status

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// The reasons of Events, beside those of the conditions.
const (
	ReasonApplied       = "Applied"
	ReasonDriftRepaired = "DriftRepaired"
	ReasonApproved      = "Approved"
	ReasonSecretDeleted = "SecretDeleted"
	ReasonDeleted       = "Deleted"
	ReasonArchived      = "Archived"
)

// maxNoteBytes is the API server's limit on an Event's text.
const maxNoteBytes = 1024

// Event is one to record on a resource.
type Event struct{ Type, Reason, Note string }

// Deleted returns the Event for an organization that was deleted in Quay.
func Deleted(organization string) Event {
	return Event{corev1.EventTypeNormal, ReasonDeleted, "Deleted organization " + organization + " in Quay"}
}

// Archived returns the Event, if any, for one try at archiving an organization. It lists what no spec would bring back.
func Archived(organization string, handMade []*action.Change, finished bool) []Event {
	event := Event{corev1.EventTypeNormal, ReasonArchived, "Archived organization " + organization + " in Quay"}
	if !finished {
		event.Reason, event.Note = ReasonApplied, "Began to archive organization "+organization
	}
	if len(handMade) > 0 {
		event.Note += ". Of what was made by hand: "
		event.Note += enumerate(lines(handMade), maxNoteBytes-len(event.Note))
	} else if !finished {
		return nil
	}
	return []Event{event}
}

// Lapsed returns the Event, if any, for access that has ended while no spec was applied.
func Lapsed(made []*action.Change) []Event {
	if len(made) == 0 {
		return nil
	}
	const summary = "Ended expired access: "
	return []Event{{corev1.EventTypeNormal, ReasonApplied, summary + enumerate(lines(made), maxNoteBytes-len(summary))}}
}

// Warnings returns an Event for a problem that the stored resource does not show yet, or for other changes than those that waited before.
func Warnings(stored, next *api.QuayOrganization, shown *problem.Problem) []Event {
	if waits := DeletionWaits(stored, shown); waits != nil {
		return waits
	}
	if shown == nil || !needsAttention(shown) || shown.Reason == stored.Status.Condition(api.ConditionReady).Reason && next.Status.ApprovalCode == stored.Status.ApprovalCode {
		return nil
	}
	return []Event{{corev1.EventTypeWarning, shown.Reason, Clip(shown.Error(), maxNoteBytes)}}
}

// Announcements returns the Events of the warnings that ask for one, when status first shows them.
func Announcements(r Result, next *api.QuayOrganization) (events []Event) {
	for _, warning := range r.outcome().Warnings {
		line := Clip(warning.String(), maxLineBytes)
		if warning.Event != "" && slices.Contains(next.Status.Warnings, line) && !slices.Contains(r.Organization.Status.Warnings, line) {
			events = append(events, Event{corev1.EventTypeWarning, warning.Event, Clip(warning.String(), maxNoteBytes)})
		}
	}
	return events
}

// DeletionWaits returns an Event for an obstacle that a deleted resource has not shown since its deletion, which counts as a
// generation. Argo CD shows such a resource's Events, but not its conditions.
func DeletionWaits(stored api.Resource, obstacle *problem.Problem) []Event {
	ready := stored.Progress().Condition(api.ConditionReady)
	if stored.GetDeletionTimestamp() == nil || obstacle == nil || !needsAttention(obstacle) || ready.Reason == obstacle.Reason && ready.ObservedGeneration == stored.GetGeneration() {
		return nil
	}
	return []Event{{corev1.EventTypeWarning, obstacle.Reason, Clip(obstacle.Error(), maxNoteBytes)}}
}

// CredentialsInUse is the Event for a deleted credentials Secret that has to stay.
func CredentialsInUse() Event {
	return Event{corev1.EventTypeWarning, api.ReasonInUse, "this Secret is being deleted, and waits: deleting a QuayOrganization that uses it would need it; " +
		"delete those resources, give them other credentials, or set their deletionPolicy to Orphan"}
}

// Failures is what the next reconcile can use from one that left lasting problems with some items. Without it,
// drift beside such a problem is announced as an ordinary change.
type Failures struct {
	generation int64
	// items tells of each whether its problem needs a person.
	items map[item.Key]bool
	// unmade holds those of them that Quay lacks for that reason. A Secret that is not delivered, or a read that is refused, says nothing of that.
	unmade map[item.Key]bool
	// Unsupported is set when Quay lacked a feature, which somebody may be about to turn on.
	Unsupported bool
	// Transient is set when some of the problems may pass by themselves.
	Transient bool
}

// None reports whether there is nothing to remember.
func (f Failures) None() bool { return len(f.items) == 0 && !f.Transient }

// Unmade reports whether an item's change had a problem that does not pass by itself.
func (f Failures) Unmade(item item.Key) bool { return f.unmade[item] }

// FailuresOf returns those of a result.
func FailuresOf(r Result) Failures {
	if r.Stopped != nil || len(r.problems()) == 0 {
		return Failures{}
	}
	failures := Failures{items: map[item.Key]bool{}, unmade: map[item.Key]bool{}}
	if r.applied() {
		failures.generation = r.Organization.Generation
	}
	// Of the items that only Quay names, a host could have any number remembered.
	declared := item.Roots(&r.Desired.Contents)
	for _, failure := range r.problems() {
		if failure.Reason == api.ReasonProgressing {
			continue
		}
		if key := failure.Key; declared[key] || r.outcome().Inventory.Has(key) || len(failures.items) < api.MaxListed && len(key.Of)+len(key.Name) < maxLineBytes {
			failures.items[key] = !failure.Transient
		}
		failures.Unsupported = failures.Unsupported || failure.Reason == api.ReasonUnsupported
		if failure.Transient {
			failures.generation, failures.Transient = 0, true // Much may not have been tried.
		}
	}
	for _, failure := range r.outcome().Problems {
		if failures.items[failure.Key] && !failure.Transient {
			failures.unmade[failure.Key] = true
		}
	}
	return failures
}

// Changes returns one Event for all that a reconcile changed, and the counts of the changes.
func Changes(r Result, earlier Failures) (events []Event, counts metrics.Report) {
	made := r.outcome().Made
	if approved := r.outcome().Admission.Approved; approved > 0 && r.applied() {
		events = []Event{{corev1.EventTypeNormal, ReasonApproved, fmt.Sprintf("The code %s approved %s", r.Outcome.Admission.Code, Count(approved, "change"))}}
	}
	// Workloads fail without their Secret, so it must not be cut off the end of a long list.
	if len(r.DeletedSecrets) > 0 {
		events = append(events, Event{corev1.EventTypeNormal, ReasonSecretDeleted, enumerate(lines(r.DeletedSecrets), maxNoteBytes)})
	}
	if len(made) == 0 {
		return events, counts
	}
	for _, change := range made {
		if !change.Key.InCluster() {
			counts.Changes++
		}
	}
	reason, summary, blame := ReasonApplied, "Applied "+Count(len(made), "change"), ""
	if counts.DriftRepairs = len(Drift(r, earlier, made)); counts.DriftRepairs > 0 {
		reason, summary = ReasonDriftRepaired, "Repaired drift with "+Count(len(made), "change")
		if len(r.HandEdits) > 0 {
			blame = ". By Quay's log and clock, " + enumerate(lines(r.HandEdits), maxNoteBytes/2)
		}
	}
	events = append(events, Event{corev1.EventTypeNormal, reason, summary + ": " + enumerate(lines(made), maxNoteBytes-len(summary)-2-len(blame)) + blame})
	return events, counts
}

// Drift returns those of the changes that undo an edit made outside the spec.
func Drift(r Result, earlier Failures, changes []*action.Change) (drift []*action.Change) {
	if r.outcome().Admission.Approved > 0 {
		return nil
	}
	newPolicy := r.Organization.Status.Policy.Digest != r.Policy.BaselineDigest
	edited := map[item.Key]bool{}
	for _, verdict := range r.Verdicts {
		edited[verdict.Item] = edited[verdict.Item] || !inPlace(verdict.Attachment)
	}
	for _, change := range changes {
		failed := earlier.items[change.Key] || earlier.items[item.Scope(change.Key.Kind, change.Key.Of)]
		wasInPlace := inPlace(r.Organization) || earlier.generation == r.Organization.Generation && !failed
		// A removal that the inventory explains follows an edit, however long it was put off.
		putOff := change.Verb == item.Remove && r.Inventory.Has(change.Key)
		if wasInPlace && !newPolicy && !change.Routine && !putOff && !edited[change.Key.Root()] && !change.Key.InCluster() {
			drift = append(drift, change)
		}
	}
	return drift
}

// Metrics returns a report with the series of these resources, as they are now stored.
func Metrics(report metrics.Report, resources ...api.Resource) metrics.Report {
	for _, resource := range resources {
		ready := resource.Progress().Condition(api.ConditionReady)
		report.Resources = append(report.Resources, metrics.Readiness{
			Kind: cluster.KindName(resource), Namespace: resource.GetNamespace(), Name: resource.GetName(),
			Reason: ready.Reason, Ready: ready.Status == metav1.ConditionTrue,
		})
		if connection, is := resource.(*api.QuayConnection); is {
			report.Connection, report.Organizations, report.LackingPolicy = true, int(connection.Status.Organizations), int(connection.Status.LackingPolicyCount)
		}
		if org, isOrg := resource.(*api.QuayOrganization); isOrg {
			report.Organization, report.Unmanaged = true, int(org.Status.UnmanagedCount)
			if org.IsReference() {
				// What its status holds of tokens and removals is from its time as an owner.
				continue
			}
			report.KeptRobots = len(org.Status.KeptRobots)
			if org.Status.ApprovalCode != "" && org.Spec.Mode != api.ModePlan {
				report.WaitingRemovals = int(org.Status.PendingChangesCount)
			}
			for _, robot := range org.Status.Robots {
				if report.OldestToken.IsZero() || robot.TokenIssuedAt.Time.Before(report.OldestToken) {
					report.OldestToken = robot.TokenIssuedAt.Time
				}
			}
		}
	}
	return report
}
