package controller_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Argo CD shows a deleted object's Events, but not its conditions.
func TestADeletionThatWaitsRecordsOneEventWithTheReason(t *testing.T) {
	for name, tc := range map[string]struct {
		delete       func(*world)
		kind, reason string
	}{
		"an organization that had the same fault before": {func(w *world) {
			w.cutOffQuay()
			w.round()
			w.forgetEvents().remove(w.org())
		}, "QuayOrganization", api.ReasonQuayUnavailable},
		"an organization with its namespace": {func(w *world) {
			w.cutOffQuay()
			w.terminateNamespace()
			w.remove(w.org())
		}, "Namespace", api.ReasonQuayUnavailable},
		"an attachment": {func(w *world) {
			w.cutOffQuay()
			w.remove(find[*api.QuayRobot](w, "acme-ci"))
		}, "QuayRobot", api.ReasonQuayUnavailable},
		"a copy": {func(w *world) {
			w.refuse("delete", "Secret", errRefused)
			w.remove(all[*api.QuayPullSecret](w.store)[0])
		}, "QuayPullSecret", api.ReasonPartiallyApplied},
		"the credentials": {func(w *world) { w.remove(w.secret("quay")) }, "Secret", api.ReasonInUse},
	} {
		run(t, name, func(w *world) {
			w.served("")
			tc.delete(w.attach("quayRobots: [{name: ci}]").converge())
			for range 3 {
				w.round()
			}
			var reasons []string
			for _, event := range all[*eventsv1.Event](w.store) {
				if event.Type == corev1.EventTypeWarning && event.Regarding.Kind == tc.kind {
					reasons = append(reasons, event.Reason)
				}
			}
			assert.Equal(w, []string{tc.reason}, reasons)
		})
	}
}

func (w *world) forgetEvents() *world {
	for _, event := range all[*eventsv1.Event](w.store) {
		w.remove(event)
	}
	return w
}
