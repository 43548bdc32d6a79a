package status

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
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
	switch {
	case shown.Transient:
		set(api.ConditionReconciling, metav1.ConditionTrue, shown.Reason, shown.Error())
	case needsAttention(shown):
		set(api.ConditionStalled, metav1.ConditionTrue, shown.Reason, shown.Error())
	}
	return progress
}

// needsAttention is false for the states that the spec itself asks for.
func needsAttention(shown *problem.Problem) bool {
	return shown.Reason != api.ReasonChangesPending && shown.Reason != api.ReasonSuspended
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
		return plan.Digest(request)
	}
	return request
}

// settled reports whether a resource was Ready as it now stands, so that any difference in Quay is drift.
func settled(resource api.Resource) bool {
	ready := resource.Progress().Condition(api.ConditionReady)
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == resource.GetGeneration()
}

// summarize makes one problem of those of several items.
func summarize(problems []plan.ItemProblem) *problem.Problem {
	if len(problems) == 0 {
		return nil
	}
	summary := &problem.Problem{Reason: problems[0].Reason}
	texts := make([]string, len(problems))
	for i := range problems {
		texts[i] = problems[i].Error()
		summary.Transient = summary.Transient || problems[i].Transient
		if problems[i].Reason != summary.Reason || problems[i].Reason == api.ReasonQuayUnavailable {
			summary.Reason = api.ReasonPartiallyApplied
		}
	}
	summary.Cause = enumerate(texts, maxMessageBytes)
	return summary
}
