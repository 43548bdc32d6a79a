package controller

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// maxNoteBytes is the API server's limit on an Event's text.
const maxNoteBytes = 1024

type eventKind struct{ eventType, reason string }

var (
	eventApplied       = eventKind{corev1.EventTypeNormal, "Applied"}
	eventDriftRepaired = eventKind{corev1.EventTypeNormal, "DriftRepaired"}
	eventDeleted       = eventKind{corev1.EventTypeNormal, "Deleted"}
)

func warningEvent(reason string) eventKind { return eventKind{corev1.EventTypeWarning, reason} }

// announceChanges records one Event for all that a pass changed, and returns how much of it was drift.
func (p *pass) announceChanges(ctx context.Context) (drift int) {
	made := p.outcome.Made
	if len(made) == 0 {
		return 0
	}
	edited := map[plan.Key]bool{}
	for _, attachment := range p.attachments {
		edited[itemOf(attachment)] = edited[itemOf(attachment)] || !settled(attachment)
	}
	for _, change := range made {
		if wasInPlace(p.org, change.Key) && !change.Routine && !edited[change.Key.Item()] {
			drift++
		}
	}
	kind, summary := eventApplied, "Applied "+count(len(made), "change")
	if drift > 0 {
		kind, summary = eventDriftRepaired, "Repaired drift with "+count(len(made), "change")
	}
	p.recordEvent(ctx, p.org, kind, summary+": "+enumerate(lines(made), maxNoteBytes-len(summary)-2))
	return drift
}

// wasInPlace reports whether an item was as the present spec has it. That also holds beside a lasting problem with other items.
func wasInPlace(org *api.QuayOrganization, item plan.Key) bool {
	stalled := org.Status.Condition(api.ConditionStalled)
	besideOthers := stalled.ObservedGeneration == org.Generation && (stalled.Reason == api.ReasonPartiallyApplied || stalled.Reason == api.ReasonUnsupported)
	named := func(key plan.Key) bool { return strings.Contains(stalled.Message, key.String()+":") }
	return settled(org) || besideOthers && !named(item) && !named(plan.Scope(item.Kind, item.Of))
}

// recordEvent creates the Event itself. client-go's recorder would fold it into an earlier one of the same
// reason, and keep that one's text.
func (o *Operator) recordEvent(ctx context.Context, resource api.Resource, kind eventKind, note string) {
	now, regarding := metav1.NowMicro(), o.kindOf(resource)
	err := o.cached.Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: resource.GetNamespace(), GenerateName: string(resource.GetUID()) + "-"},
		EventTime:  now, Type: kind.eventType, Reason: kind.reason, Action: "Reconcile", Note: clip(note, maxNoteBytes),
		ReportingController: api.Group + "/" + Name, ReportingInstance: Name,
		Regarding: corev1.ObjectReference{
			APIVersion: regarding.GroupVersion().String(), Kind: regarding.Kind,
			Namespace: resource.GetNamespace(), Name: resource.GetName(), UID: resource.GetUID(),
		},
	})
	// A namespace that is being deleted takes no Events.
	if err != nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		log.FromContext(ctx).Error(err, "An Event was not recorded", "reason", kind.reason)
	}
}
