package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// RecordEvent creates the Event itself. client-go's recorder would fold it into an earlier one of the same
// reason, and keep that one's text.
func (c *Client) RecordEvent(ctx context.Context, resource api.Resource, eventType, reason, note string) {
	now, regarding := metav1.NowMicro(), c.KindOf(resource)
	err := c.Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: resource.GetNamespace(), GenerateName: string(resource.GetUID()) + "-"},
		EventTime:  now, Type: eventType, Reason: reason, Action: "Reconcile", Note: note,
		ReportingController: api.Group + "/" + Name, ReportingInstance: Name,
		Regarding: corev1.ObjectReference{
			APIVersion: regarding.GroupVersion().String(), Kind: regarding.Kind,
			Namespace: resource.GetNamespace(), Name: resource.GetName(), UID: resource.GetUID(),
		},
	})
	// A namespace that is being deleted takes no Events.
	if err != nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		log.FromContext(ctx).Error(err, "An Event was not recorded", "reason", reason)
	}
}
