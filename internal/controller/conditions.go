package controller

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

const (
	maxMessageBytes = 2000
	maxLineBytes    = 400
)

// conclude sets a resource's conditions for the generation that was acted on. Without a problem it is Ready.
func conclude(resource api.Resource, problem *plan.Problem, readyMessage string) {
	progress := resource.Progress()
	earlier := *progress
	progress.Conditions, progress.ObservedGeneration = nil, resource.GetGeneration()
	progress.LastHandledReconcile = reconcileRequest(resource)
	set := func(conditionType string, status metav1.ConditionStatus, reason, message string) {
		since := metav1.Now().Rfc3339Copy()
		if before := earlier.Condition(conditionType); before.Status == status && !before.LastTransitionTime.IsZero() {
			since = before.LastTransitionTime
		}
		progress.Conditions = append(progress.Conditions, api.Condition{
			Type: conditionType, Status: status, ObservedGeneration: resource.GetGeneration(), LastTransitionTime: since,
			Reason: reason, Message: clip(message, maxMessageBytes),
		})
	}
	if problem == nil {
		set(api.ConditionReady, metav1.ConditionTrue, api.ReasonConverged, readyMessage)
		return
	}
	set(api.ConditionReady, metav1.ConditionFalse, problem.Reason, problem.Error())
	switch {
	case problem.Transient:
		set(api.ConditionReconciling, metav1.ConditionTrue, problem.Reason, problem.Error())
	case problem.Reason != api.ReasonChangesPending && problem.Reason != api.ReasonSuspended:
		set(api.ConditionStalled, metav1.ConditionTrue, problem.Reason, problem.Error())
	}
}

// dropForeignConditions removes those that the Ansible operator left.
func dropForeignConditions(progress *api.Progress) {
	progress.Conditions = slices.DeleteFunc(progress.Conditions, func(c api.Condition) bool {
		return c.Type != api.ConditionReady && c.Type != api.ConditionReconciling && c.Type != api.ConditionStalled
	})
}

// reconcileRequest returns the reconcile annotation as status can hold it.
func reconcileRequest(resource api.Resource) string {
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
func summarize(problems []plan.Problem) *plan.Problem {
	if len(problems) == 0 {
		return nil
	}
	summary := &plan.Problem{Reason: problems[0].Reason}
	texts := make([]string, len(problems))
	for i := range problems {
		texts[i] = problems[i].Error()
		summary.Transient = summary.Transient || problems[i].Transient
		if problems[i].Reason != summary.Reason || problems[i].Reason == api.ReasonQuayUnavailable {
			summary.Reason = api.ReasonPartiallyApplied
		}
	}
	summary.Message = enumerate(texts, maxMessageBytes)
	return summary
}

// enumerate joins as many texts as fit, and counts the rest.
func enumerate(texts []string, maxBytes int) string {
	const roomForCount = 24
	joined := clip(texts[0], maxBytes-roomForCount)
	for i, text := range texts[1:] {
		if len(joined)+len(text) > maxBytes-roomForCount {
			return fmt.Sprintf("%s. And %d more", joined, len(texts)-1-i)
		}
		joined += ". " + text
	}
	return joined
}

// listed returns the lines that status has room for, and the number of all.
func listed[T fmt.Stringer](items []T) ([]string, int32) {
	return lines(items[:min(len(items), api.MaxListed)]), int32(len(items))
}

func lines[T fmt.Stringer](items []T) []string {
	var texts []string
	for _, item := range items {
		texts = append(texts, clip(item.String(), maxLineBytes))
	}
	return texts
}

func clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-3], "") + "..."
}

func (o *Operator) readiness(resource api.Resource) metrics.Readiness {
	ready := resource.Progress().Condition(api.ConditionReady)
	return metrics.Readiness{
		Kind: o.kindOf(resource).Kind, Namespace: resource.GetNamespace(), Name: resource.GetName(),
		Reason: ready.Reason, Ready: ready.Status == metav1.ConditionTrue,
	}
}
