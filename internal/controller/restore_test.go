package controller_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// backUpAndRestore leaves the organization's resource without status, in a new operator's hands. It returns the saved
// status, of which Quay shows nothing: a kept robot, and an application whose removal waits.
func (w *world) backUpAndRestore() api.QuayOrganizationStatus {
	w.declare("{quayRobots: [{name: old}], quayApplications: [{name: portal}], " + privateWeb + "}").converge()
	backup := w.declare(privateWeb).settle().requireReason(api.ReasonApprovalRequired).org()
	delete(w.objects, idOf(backup))
	w.restore(clone(backup), false, false).restart()
	w.forgetRequests()
	return backup.Status
}

// setStatus leaves the locking to its caller.
func (w *world) setStatus(status api.QuayOrganizationStatus) {
	org := w.org()
	org.Status = status
	w.put(org)
}

// loggedErrors makes one pass, and returns the errors that it logs.
func (w *world) loggedErrors(pass reconcile.Func, of reconcile.Request) (result reconcile.Result, logged []string) {
	logger := funcr.New(func(_, line string) {
		if strings.Contains(line, `"error"=`) {
			logged = append(logged, line)
		}
	}, funcr.Options{})
	result, err := pass(log.IntoContext(w.Context(), logger), of)
	require.NoError(w, err)
	return result, logged
}

func TestAStatusThatIsRestoredDuringTheFirstPassHolds(t *testing.T) {
	for name, drifted := range map[string]bool{"with nothing to change": false, "with a change to make": true} {
		for point, reached := 1, true; reached; point++ {
			run(t, fmt.Sprint(name, "/before request ", point), func(w *world) {
				saved := w.backUpAndRestore()
				if drifted {
					w.byHand(makePublic).forgetRequests()
				}
				requests, read, recorded, missed := 0, false, false, false
				next := func() {
					if requests++; requests == point {
						missed = read && !recorded
						w.setStatus(saved)
					}
				}
				w.intercept = func(c call, carryOut func() error) error {
					next()
					err := carryOut()
					read, recorded = w.liveReads > 0, recorded || c.verb == "status"
					return err
				}
				w.relay = func(request *http.Request) (*http.Response, error) {
					w.cluster.Lock()
					next()
					w.cluster.Unlock()
					return w.quay.RoundTrip(request)
				}
				w.liveReads = 0

				result, logged := w.loggedErrors(w.operator.Organizations.Reconcile, request(namespace, orgName))

				if w.intercept, w.relay, reached = nil, nil, requests >= point; !reached {
					require.Greater(w, point, 15)
					return
				}
				assert.Empty(w, logged)
				if missed {
					assert.Equal(w, saved, w.org().Status)
					assert.Empty(w, w.quay.Requests().Writes().Strings())
					assert.Less(w, result.RequeueAfter, 2*time.Second)
				}
				now := w.settle().requireReason(api.ReasonApprovalRequired).org().Status
				assert.Equal(w, saved.KeptRobots, now.KeptRobots)
				assert.Equal(w, saved.PendingChanges, now.PendingChanges)
				assert.False(w, w.webIsPublic())
			})
			reached = reached && !t.Failed()
		}
	}
}

func TestAStatusThatIsRestoredAfterTheFirstPassIsTakenUpAtOnce(t *testing.T) {
	run(t, "an organization's", func(w *world) {
		saved := w.backUpAndRestore()
		saved.ObservedGeneration = 1
		r := w.converge().start()
		edit(r, w.org(), func(org *api.QuayOrganization) { org.Status = saved })
		assert.EqualValues(w, w.org().UID, w.org().Status.ResourceUID)
		assert.Equal(w, saved.KeptRobots, w.requireReason(api.ReasonApprovalRequired).org().Status.KeptRobots)
	})
	run(t, "that of a copy, which has no resync", func(w *world) {
		dev := w.served("")
		edit(w.start(), dev.resource(), func(resource *api.QuayPullSecret) { resource.Status.ObservedGeneration = 7 })
		assert.EqualValues(w, 1, dev.resource().Status.ObservedGeneration)
	})
}

func TestSomeoneElsesStatusIsOverwrittenOnNoKind(t *testing.T) {
	for kind, passOf := range map[string]func(*world) (reconcile.Func, reconcile.Request){
		"QuayTeam": func(w *world) (reconcile.Func, reconcile.Request) {
			return w.operator.Organizations.Reconcile, request(namespace, orgName)
		},
		"QuayConnection": func(w *world) (reconcile.Func, reconcile.Request) {
			return w.operator.Connections.Reconcile, request("", "central")
		},
		"QuayPullSecret": func(w *world) (reconcile.Func, reconcile.Request) {
			return w.operator.PullSecrets.Reconcile, request("dev", copyName)
		},
	} {
		run(t, kind, func(w *world) {
			w.connect("")
			w.consumer("dev").asks("")
			w.declare(sharedRobot).reconcile()
			w.attach("quayTeams: [{name: devs}]")
			letPass(time.Second)
			var theirs api.Resource
			w.intercept = func(c call, carryOut func() error) error {
				if c.verb == "status" && c.kind == kind && theirs == nil {
					theirs = clone(w.objects[c.objectID]).(api.Resource)
					theirs.Progress().Conditions = []api.Condition{{Type: api.ConditionReady, Status: metav1.ConditionFalse, Reason: "Theirs"}}
					w.put(theirs)
				}
				return carryOut()
			}

			result, logged := w.loggedErrors(passOf(w))

			assert.Empty(w, logged)
			assert.Equal(w, theirs, w.objects[idOf(theirs)])
			assert.True(w, result.RequeueAfter > 0 && result.RequeueAfter < 2*time.Second, result.RequeueAfter)
			assert.Equal(w, api.ReasonConverged, w.converge().objects[idOf(theirs)].(api.Resource).Progress().Condition(api.ConditionReady).Reason)
		})
	}
}

func TestEditsOfTheSpecCostAStatusNoFurtherRequest(t *testing.T) {
	run(t, "", func(w *world) {
		w.declare("quayTeams: [{name: devs, members: [alice, bob]}]").converge()
		const revoked = "quayTeams: [{name: devs, members: [alice]}]"
		var calls []string
		w.declare(revoked).intercept = func(c call, carryOut func() error) error {
			if c.verb != "status" {
				return carryOut()
			}
			w.declare(revoked)
			err := carryOut()
			calls = append(calls, fmt.Sprint(err))
			return err
		}

		w.reconcile()

		assert.Equal(w, []string{"<nil>"}, slices.Compact(calls), "each write is accepted at once")
		assert.Equal(w, []string{"alice"}, w.inQuay().Teams["devs"].Members)
	})
}
