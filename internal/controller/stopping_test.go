package controller_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// underWay bounds the writes that follow a change: those in flight, and those that take their slots while it is being made.
const underWay = 2 * 8

// midPlan has the cluster change once Quay has acted on so many writes.
func (w *world) midPlan(writes int, change func()) *world {
	w.addLatency().quay.Inject(quaytest.Fault{Match: quaytest.Request.IsWrite, Nth: writes, After: func(quaytest.Request) { _ = w.edit(change) }})
	return w.forgetRequests()
}

func repositories(count int, fields string) string {
	return "quayRepositories: " + numbered(count, "{name: app%d, "+fields+"}") + "\n"
}

func TestAnEditStopsARunningPlan(t *testing.T) {
	good, bad := repositories(600, "visibility: private"), repositories(600, "visibility: public, prune: [{method: tags, value: 1}]")
	for name, next := range map[string]string{
		"a revert with a suspension": good + "suspend: true",
		"a revert":                   good,
		"Plan mode":                  bad + "mode: Plan",
	} {
		run(t, name, func(w *world) {
			w.declare(good).settle().declare(bad).midPlan(50, func() { w.declare(next) }).reconcile()
			assert.LessOrEqual(w, len(w.quay.Requests().Writes()), 50+underWay)
			assert.NotEqual(w, api.ReasonConverged, w.ready().Reason)

			w.quay.SetLatency(0)
			for name, repo := range w.declare(good).converge().inQuay().Repositories {
				require.False(w, repo.Public, name)
			}
		})
	}
}

func TestADenialStopsARolloutThatGrantsToTheUser(t *testing.T) {
	const rule = "quayRepositoryPerms: [{name: bob, role: write}]"
	for name, spec := range map[string]string{"through the connection": viaCentral, "with other credentials": ""} {
		run(t, name, func(w *world) {
			spec += repositories(300, "")
			w.connect("")
			w.declare(spec).settle().declare(spec+rule).midPlan(55, func() { w.under("deniedUsers: [bob]") }).reconcile()
			assert.LessOrEqual(w, len(w.quay.Requests().Writes()), 55+underWay)
			assert.Empty(w, w.settle().accessOf("bob"))
		})
	}
}

func TestWhatARunningPlanGoesOnWith(t *testing.T) {
	const team = "quayTeams: [{name: devs, members: [%s]}]"
	start := func(w *world) *world {
		return w.declare("{}").attach(fmt.Sprintf(team, "alice")).converge().declare(repositories(100, ""))
	}
	run(t, "the changes of unedited resources", func(w *world) {
		start(w).midPlan(10, func() { w.attach(fmt.Sprintf(team, "alice, bob")) }).reconcile()
		assert.Len(w, w.inQuay().Repositories, 100)
	})
	run(t, "but not ahead of a new revocation", func(w *world) {
		r := start(w).addLatency().start()
		edit(r, w.org(), func(org *api.QuayOrganization) { org.Generation++ })
		for len(w.inQuay().Repositories) == 0 {
			letPass(100 * time.Millisecond)
		}
		edit(r, find[*api.QuayTeam](w, "acme-devs"), func(devs *api.QuayTeam) { devs.Spec.Members, devs.Generation = []string{}, devs.Generation+1 })
		for len(w.inQuay().Teams["devs"].Members) > 0 {
			require.Less(w, len(w.inQuay().Repositories), 100)
			letPass(100 * time.Millisecond)
		}
	})
	run(t, "no revocation that the newest spec has taken back", func(w *world) {
		granted := repositories(100, "perms: [{name: bob}]")
		w.declare(granted).settle().declare(repositories(100, "")).midPlan(10, func() { w.declare(granted) }).reconcile()
		assert.LessOrEqual(w, len(w.quay.Requests().Writes()), 10+underWay)
	})
}

func (w *world) addLatency() *world {
	w.quay.SetLatency(200 * time.Millisecond)
	return w
}

func TestAMemberIsRemovedWhileAnAttachmentIsEditedWithoutEnd(t *testing.T) {
	run(t, "", func(w *world) {
		edits := 0
		describe := func() {
			edits++
			w.attach(fmt.Sprintf(`quayRepositories: [{name: web, description: "%d"}]`, edits))
		}
		describe()
		w.declare("quayTeams: [{name: devs, members: [alice, bob]}]").converge().declare("quayTeams: [{name: devs, members: [alice]}]")
		w.quay.Inject(quaytest.Fault{Times: quaytest.Always, Before: func(quaytest.Request) { _ = w.edit(describe) }})
		w.reconcile()
		assert.Equal(w, []string{"alice"}, w.inQuay().Teams["devs"].Members)
	})
}

func TestADeletionHeedsTheAPIServerWhenTheCacheIsBehind(t *testing.T) {
	run(t, "", func(w *world) {
		w.declare("{}").attach("quayRepositories: [{name: web}]").converge().remove(find[*api.QuayRepository](w, "acme-web"))
		stale, spared := find[*api.QuayRepository](w, "acme-web"), find[*api.QuayRepository](w, "acme-web")
		spared.Spec.DeletionPolicy = api.DeletionOrphan
		w.apply(spared)
		w.cacheShows = map[objectID]client.Object{idOf(stale): stale}
		w.reconcile()
		assert.Contains(w, w.inQuay().Repositories, "web")
	})
}

// rotateAll returns what rotating so many robots costs in requests to Quay, and in calls to the cluster and its cache.
func (w *world) rotateAll(count int) (requests, calls int) {
	w.declare("quayRobots: " + numbered(count, "{name: r%[1]d, secret: {name: r%[1]d}}")).converge()
	var rotated []string
	w.quay.Inject(quaytest.Fault{Path: "*/regenerate", Times: quaytest.Always, Before: func(sent quaytest.Request) {
		_ = w.edit(func() {
			if len(rotated) > 0 {
				last := rotated[len(rotated)-1]
				assert.Contains(w, string(w.secret(last).Data[corev1.DockerConfigJsonKey]), w.token(last), "the Secret of %s is live before the next rotation", last)
			}
			rotated = append(rotated, path.Base(path.Dir(sent.Path)))
		})
	}})
	w.intercept = func(_ call, carryOut func() error) error {
		calls++
		return carryOut()
	}
	w.annotate(w.org(), api.RotateAnnotation, strings.Join(names(w.inQuay().Robots), ",")).addLatency().forgetRequests().reconcile()
	require.Len(w, rotated, count)
	requests, calls = len(w.quay.Requests()), calls+w.liveReads
	for _, robot := range rotated {
		w.requireDelivered(robot, robot)
	}
	return requests, calls
}

func TestEachNewTokenIsDeliveredBeforeTheNextRotation(t *testing.T) {
	var requests, calls [2]int
	for i, count := range []int{50, 100} {
		inWorld(t, quaytest.Options{}, func(w *world) { requests[i], calls[i] = w.rotateAll(count) })
	}
	assert.Equal(t, 2*50, requests[1]-requests[0], "a look at the marker and the rotation, for each robot")
	assert.LessOrEqual(t, calls[1], 2*calls[0])
}

func TestDeletingHalfOfTheRepositoriesCostsTheSameForEach(t *testing.T) {
	for _, count := range []int{200, 2000} {
		run(t, fmt.Sprint(count), func(w *world) {
			w.declare(repositories(count, "")).reconcile()
			w.declare(repositories(count/2, "")).forgetRequests().quay.SetLatency(10 * time.Millisecond)
			began, reads := time.Now(), w.liveReads
			w.reconcile()
			require.Len(w, w.requireReason(api.ReasonConverged).inQuay().Repositories, count/2)
			assert.LessOrEqual(w, len(w.quay.Requests()), 5*count/2+count/100+10, "the time machine, three looks and the deletion")
			assert.LessOrEqual(w, w.liveReads-reads, int(time.Since(began)/time.Second)+30, "the API server is asked 20 times, and then once a second")
		})
	}
}

func TestReadySaysThatApprovedRemovalsAreRunning(t *testing.T) {
	run(t, "", func(w *world) {
		w.declare(limit(5) + "\nquayTeams: " + numbered(60, "{name: team%d}")).converge().declare(limit(5)).settle().requireReason(api.ReasonApprovalRequired)
		var midway atomic.Pointer[api.QuayOrganization]
		w.approve().midPlan(40, func() { midway.Store(w.org()) }).reconcile()

		status := midway.Load().Status
		ready := status.Condition(api.ConditionReady)
		assert.Equal(w, api.ReasonProgressing, ready.Reason)
		assert.Contains(w, ready.Message, "applying 60 changes")
		assert.Empty(w, status.PendingChanges)
		assert.Empty(w, status.ApprovalCode)
		assert.Len(w, w.requireReason(api.ReasonConverged).quay.Requests().Where(func(r quaytest.Request) bool { return r.Method == http.MethodDelete }), 60)
	})
}

func TestARotationThatAnEditOvertakesIsDeliveredByTheNewestResources(t *testing.T) {
	const own = openToAdoption + "quayRobots: [{name: first}%s]"
	run(t, "", func(w *world) {
		tenant := w.declare(fmt.Sprintf(own, "")).addTenant("tenant", "moved")
		w.converge().annotate(tenant, api.RotateAnnotation, "moved").annotate(w.org(), api.RotateAnnotation, "first,moved")
		w.quay.Inject(quaytest.Fault{Path: orgPath + "/robots", Before: func(quaytest.Request) {
			_ = w.edit(func() { w.declare(fmt.Sprintf(own, ", {name: moved, secret: {name: moved}}")) })
		}})
		before := w.token("moved")
		w.reconcile()
		require.NotEqual(w, before, w.token("moved"))
		w.requireDelivered("moved", "moved")
		former := in[*corev1.Secret](consumer{w: w, name: "app"}, "Secret", "pull")
		assert.NotContains(w, string(former.Data[corev1.DockerConfigJsonKey]), w.token("moved"))
	})
}
