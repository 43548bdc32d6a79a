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

func TestARestartQueuesEditedResourcesAtOnceAndTheOthersLaterInSteps(t *testing.T) {
	for _, kind := range []api.Resource{specs.Organization("any", ""), &api.QuayConnection{}} {
		run(t, kindOf(kind), func(w *world) {
			r := startWatches(w)
			for _, name := range []string{"first", "second", "edited"} {
				resource := clone(kind)
				resource.SetNamespace("")
				resource.SetName(name)
				resource.SetGeneration(2)
				if name != "edited" {
					resource.Progress().ObservedGeneration = 2
				}
				r.findAtStart(resource)
			}
			want := []string{"edited", "first", "second"}
			for step, wait := range []time.Duration{time.Second, time.Millisecond, time.Millisecond} {
				letPass(wait)
				r.noting.Lock()
				assert.Equal(w, want[:step+1], r.enqueued[strings.ToLower(kindOf(kind))])
				r.noting.Unlock()
			}
		})
	}
}

func TestARestartQueuesAnOrganizationAtOnceIfAnAnnotationMayBeNew(t *testing.T) {
	for annotation, want := range map[string][]string{
		api.ReconcileAnnotation: {"shop/acme"}, api.RotateAnnotation: {"shop/acme"}, api.ApproveAnnotation: {"shop/acme"}, api.SyncAnnotation: {"shop/acme"},
		"example.test/note": nil,
	} {
		run(t, annotation, func(w *world) {
			w.declare(robots("ci")).converge().annotate(w.org(), annotation, "ci")
			r := startWatches(w)
			r.findAtStart(w.org())
			letPass(0)
			assert.Equal(w, want, r.enqueued["quayorganization"])
		})
	}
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
			_, err := w.operator.ReconcileOrganization(w.Context(), request(namespace, org.Name))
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
