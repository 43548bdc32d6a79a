package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Progress returns a resource's conditions for the generation that was acted on. Without a problem it is Ready.
func Progress(resource api.Resource, shown *problem.Problem, readyMessage string) api.Progress {
	progress := api.Progress{ObservedGeneration: resource.GetGeneration(), LastHandledReconcile: ReconcileRequest(resource)}
	set := func(conditionType string, status metav1.ConditionStatus, reason, message string) {
		since := metav1.Now().Rfc3339Copy()
		if before := resource.Progress().Condition(conditionType); before.Status == status && !before.LastTransitionTime.IsZero() {
			since = before.LastTransitionTime
		}
		progress.Conditions = append(progress.Conditions, api.Condition{
			Type: conditionType, Status: status, ObservedGeneration: resource.GetGeneration(), LastTransitionTime: since,
			Reason: reason, Message: Clip(message, maxMessageBytes),
		})
	}
	if shown == nil {
		set(api.ConditionReady, metav1.ConditionTrue, api.ReasonConverged, readyMessage)
		return progress
	}
	set(api.ConditionReady, metav1.ConditionFalse, shown.Reason, shown.Error())
	switch brief := cmp.Or(shown.Brief, shown.Error()); {
	case shown.Transient:
		set(api.ConditionReconciling, metav1.ConditionTrue, shown.Reason, brief)
	case needsAttention(shown):
		set(api.ConditionStalled, metav1.ConditionTrue, shown.Reason, brief)
	}
	return progress
}

// needsAttention is false for the states that the spec itself asks for, and for work under way.
func needsAttention(shown *problem.Problem) bool {
	return shown.Reason != api.ReasonChangesPending && shown.Reason != api.ReasonSuspended && shown.Reason != api.ReasonProgressing
}

// ownConditions leaves out those that the Ansible operator left.
func ownConditions(conditions []api.Condition) []api.Condition {
	return slices.DeleteFunc(slices.Clone(conditions), func(c api.Condition) bool {
		return c.Type != api.ConditionReady && c.Type != api.ConditionReconciling && c.Type != api.ConditionStalled
	})
}

// ReconcileRequest returns the reconcile annotation as status can hold it.
func ReconcileRequest(resource api.Resource) string {
	request := resource.GetAnnotations()[api.ReconcileAnnotation]
	if len(request) > 256 {
		return item.Digest(request)
	}
	return request
}

// inPlace reports whether a resource was Ready as it now stands, apart from work under way. Any difference in Quay is then drift.
func inPlace(resource api.Resource) bool {
	progress := resource.Progress()
	return Settled(resource) || progress.Condition(api.ConditionReady).Reason == api.ReasonProgressing && progress.ObservedGeneration == resource.GetGeneration()
}

// Settled reports whether a resource was Ready as it now stands.
func Settled(resource api.Resource) bool {
	ready := resource.Progress().Condition(api.ConditionReady)
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == resource.GetGeneration()
}

const (
	maxMessageBytes = 2000
	maxLineBytes    = 400
)

// enumerate joins as many texts as fit, and counts the rest.
func enumerate(texts []string, maxBytes int) string {
	const roomForCount = 24
	joined := Clip(texts[0], maxBytes-roomForCount)
	for i, text := range texts[1:] {
		if len(joined)+len(text) > maxBytes-roomForCount {
			return fmt.Sprintf("%s. And %d more", joined, len(texts)-1-i)
		}
		joined += ". " + text
	}
	return joined
}

// capped returns the items that status has room for, and the number of all.
func capped[T any](items []T) ([]T, int32) {
	return items[:min(len(items), api.MaxListed)], int32(len(items))
}

func listed[T fmt.Stringer](items []T) ([]string, int32) {
	shown, count := capped(items)
	return lines(shown), count
}

func lines[T fmt.Stringer](items []T) []string {
	var texts []string
	for _, item := range items {
		texts = append(texts, Clip(item.String(), maxLineBytes))
	}
	return texts
}

// Clip shortens a text that is too long for its field.
func Clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-3], "") + "..."
}

// Count reads as "1 change" or "2 changes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
