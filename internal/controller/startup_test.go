package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// findAtStart tells the watches of objects, as their first lists do.
func (r *running) findAtStart(objects ...client.Object) {
	for _, object := range objects {
		for _, handler := range r.handlers[kindOf(object)] {
			handler.OnAdd(asCached(object), true)
		}
	}
}

func TestARestartQueuesFirstWhatSomebodyMayBeWaitingFor(t *testing.T) {
	for annotation, first := range map[string]bool{
		api.ReconcileAnnotation: true, api.RotateAnnotation: true, api.ApproveAnnotation: true, api.SyncAnnotation: true, "example.test/note": false,
	} {
		run(t, annotation, func(w *world) {
			w.declare(robots("ci")).converge()
			busy, plain := clone(w.org()), clone(w.org())
			busy.Name, plain.Name = "busy", "plain"
			w.annotate(w.org(), annotation, "ci")
			r := startWatches(w)
			// The only worker stays with the first until the others are queued.
			r.held = make(chan struct{})
			r.findAtStart(busy)
			letPass(2 * time.Second)
			r.findAtStart(plain, w.org())
			letPass(2 * time.Second)
			close(r.held)
			letPass(0)
			want := []string{"shop/busy", "shop/plain", "shop/acme"}
			if first {
				want = []string{"shop/busy", "shop/acme", "shop/plain"}
			}
			assert.Equal(w, want, r.enqueued["quayorganization"])
		})
	}
}

func TestJustAfterARestartTheFleetHoldsUpNoChangeAndNoNewOrganization(t *testing.T) {
	run(t, "a fleet of 100", func(w *world) {
		w.declare("quayTeams: [{name: devs}]").converge()
		fleet := (&running{world: w}).newTenants("team", 100, 1)
		for i, org := range fleet {
			w.apply(org.(api.Resource))
			_, err := w.operator.Organizations.Reconcile(w.Context(), request(org.GetNamespace(), org.GetName()))
			require.NoError(w, err)
			fleet[i] = w.objects[idOf(org)]
		}
		w.restart()
		w.quay.SetLatency(roundTrip)
		r := w.start()
		idleChange, idleArrival := r.urgentRounds("idle")

		r.findAtStart(fleet...)
		letPass(0)
		change, arrival := r.urgentRounds("busy")
		assert.LessOrEqual(w, change, 2*idleChange)
		assert.LessOrEqual(w, arrival, 2*idleArrival)
	})
}

func TestAnAttachmentThatWasEditedDuringARestartGoesAheadOfTheFleet(t *testing.T) {
	const fleet, latency = 150, 100 * time.Millisecond
	inWorld(t, specs.Database(), func(w *world) {
		var found []client.Object
		for i := range fleet {
			org := tenant(namespace, fmt.Sprintf("org%03d", i))
			org.Spec.QuaySecret.Name = "quay"
			team := &api.QuayTeam{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: org.Name}}
			team.Spec.OrganizationRef.Name = org.Name
			w.apply(org)
			w.apply(team)
			_, err := w.operator.Organizations.Reconcile(w.Context(), request(namespace, org.Name))
			require.NoError(w, err)
			found = append(found, w.objects[idOf(org)], w.objects[idOf(team)])
		}
		last := clone(found[len(found)-1].(*api.QuayTeam))
		last.Spec.Description = new("Edited")
		last.Generation++
		w.put(last)
		found[len(found)-1] = last

		w.restart()
		w.forgetRequests().quay.SetLatency(latency)
		w.start().findAtStart(found...)
		for len(w.quay.Requests().Writes()) == 0 {
			letPass(latency)
		}
		read := w.quay.Requests().Where(func(r quaytest.Request) bool { return strings.HasSuffix(r.Path, "/robots") })
		assert.Less(w, len(read), fleet/3, "organizations that were read before the edit was applied")
	})
}
