package controller_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func (w *world) refuseInQuay(match func(quaytest.Request) bool) *quaytest.Injection {
	return w.quay.Inject(quaytest.Fault{Match: match, Kind: quaytest.FailBefore, Status: http.StatusBadRequest, Times: quaytest.Always})
}

func writeTo(path string) func(quaytest.Request) bool {
	return func(r quaytest.Request) bool { return r.IsWrite() && r.Path == path }
}

func TestWhatQuayRefusesCostsNoWriteAtAResync(t *testing.T) {
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			inWorld(t, s.quay, func(w *world) {
				for _, step := range s.steps[:len(s.steps)-1] {
					// Quay refuses all that it has not been asked before, so each round gets one layer of changes further.
					allowed := map[string]bool{}
					fault := w.refuseInQuay(func(r quaytest.Request) bool { return r.IsWrite() && !allowed[identify(r)] })
					step.change(w)
					for more := true; more; {
						w.round()
						w.round()
						w.forgetRequests().round()
						require.Empty(w, w.writes, "%s: %s", step.name, w.ready().Message)
						more = false
						for _, r := range w.quay.Requests().Writes() {
							more, allowed[identify(r)] = more || !allowed[identify(r)], true
						}
					}
					fault.Remove()
					w.restart()
					w.annotate(w.org(), api.ReconcileAnnotation, step.name).settle()
				}
			})
		})
	}
}

func TestARefusedCreationIsTriedAtEachResync(t *testing.T) {
	const spec, robot = "quayRobots: [{name: ci, secret: {name: push}}]", orgPath + "/robots/ci"
	recorded := func(w *world) bool { return inventory.Load(&w.org().Status).Has(item.Robot("ci")) }
	for name, path := range map[string]string{"a robot": robot, "the organization": "/api/v1/organization/"} {
		run(t, name+" is made once Quay allows it", func(w *world) {
			fault := w.refuseInQuay(writeTo(path))
			require.False(w, recorded(w.declare(spec).settle().requireQuiet()))
			require.Equal(w, 4, fault.Hits())
			fault.Remove()
			require.True(w, recorded(w.converge()))
			w.requireDelivered("push", "ci")
		})
	}
	run(t, "a crash after a robot's creation loses nothing", func(w *world) {
		fault := w.refuseInQuay(writeTo(robot))
		w.declare(spec).settle()
		fault.Remove()
		require.True(w, recorded(w.crashAfter(http.MethodPut, robot).converge()))
		w.requireDelivered("push", "ci")
	})
	run(t, "the intent is recorded as soon as the organization exists", func(w *world) {
		fault := w.refuseInQuay(writeTo("/api/v1/organization/"))
		w.declare(spec).settle()
		fault.Remove()
		require.True(w, recorded(w.crashAfter(http.MethodPut, orgPath+"/team/"+api.MarkerTeam)))
		require.Equal(w, api.OwnershipCreated, w.converge().org().Status.Ownership)
	})
	for name, change := range map[string]func(*world){
		"other credentials":    func(w *world) { w.withToken("admin", "") },
		"a new spec":           func(w *world) { w.declare(spec) },
		"a request to resync":  func(w *world) { w.annotate(w.org(), api.ReconcileAnnotation, "now") },
		"the operator's start": (*world).restart,
	} {
		run(t, "the intent comes first after "+name, func(w *world) {
			fault := w.refuseInQuay(writeTo(robot))
			change(w.declare(spec).settle())
			fault.Remove()
			require.True(w, recorded(w.crashAfter(http.MethodPut, robot)))
		})
	}
	run(t, "and after a fault that may pass", func(w *world) {
		fault := w.quay.Inject(quaytest.Fault{Method: http.MethodPut, Path: robot, Kind: quaytest.TooManyRequests, Times: quaytest.Always})
		w.declare(spec).round()
		time.Sleep(resyncPeriod)
		fault.Remove()
		require.True(w, recorded(w.crashAfter(http.MethodPut, robot)))
	})
}
