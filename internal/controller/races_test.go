package controller_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// race is something that happens while the operator is removing or deleting.
type race struct {
	happen func(*world) error
	// forbids reports whether a request destroys something that the event has saved.
	forbids func(quaytest.Request) bool
	// seenInQuay is set when only a read of the marker shows the event, which the read of the tags comes after.
	seenInQuay bool
}

func destroys(r quaytest.Request) bool {
	handsOver := r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/mirror")
	return r.Status < 300 && (r.Method == http.MethodDelete || strings.HasSuffix(r.Path, "/regenerate") || handsOver)
}

var irreversiblePath = regexp.MustCompile(`^/api/v1/(organization/acme(/robots/\w+(/regenerate)?|/applications/\w+)?|repository/acme/\w+)$`)

func readsTags(r quaytest.Request) bool {
	return strings.HasSuffix(r.Path, "/tag/") || r.Path == "/api/v1/repository"
}

func (w *world) edit(change func()) error {
	w.cluster.Lock()
	defer w.cluster.Unlock()
	change()
	return nil
}

func (w *world) takenOver() error {
	return specs.Edit(fmt.Sprintf(`PUT /organization/acme/team/%s {"role":"member","description":%q}`, api.MarkerTeam, ownership.Marker{Owner: "other/shop/acme"})).Apply(w.quay)
}

func races() map[string]race {
	deletesWeb := func(r quaytest.Request) bool {
		return destroys(r) && (r.Path == orgPath || r.Path == "/api/v1/repository/acme/web")
	}
	return map[string]race{
		"a push ends": {happen: func(w *world) error { return w.quay.PushTag(orgName, "web", "latest") }, forbids: func(r quaytest.Request) bool {
			return deletesWeb(r) || destroys(r) && r.Path == "/api/v1/repository/acme/web/mirror"
		}},
		"the resource is suspended": {forbids: destroys, happen: func(w *world) error {
			return w.edit(func() {
				org := w.org()
				org.Spec.Suspend = true
				w.apply(org)
			})
		}},
		"the policy turns to Orphan": {forbids: deletesWeb, happen: func(w *world) error {
			return w.edit(func() {
				org, web := w.org(), find[*api.QuayRepository](w, "acme-web")
				org.Spec.DeletionPolicy, web.Spec.DeletionPolicy = api.DeletionOrphan, api.DeletionOrphan
				if org.DeletionTimestamp != nil {
					w.apply(org)
				} else {
					w.apply(web)
				}
			})
		}},
		"another owner takes over": {
			happen: (*world).takenOver, seenInQuay: true,
			forbids: func(r quaytest.Request) bool { return destroys(r) && irreversiblePath.MatchString(r.Path) },
		},
	}
}

// TestRaceSweep has each event happen just before each request. With one request at a time, the log shows exactly what came after.
func TestRaceSweep(t *testing.T) {
	const spec = `quayRobots: [{name: ci, secret: {name: ci}}, {name: cd, secret: {name: cd}}, {name: stays}]
quayTeams: [{name: devs, members: [alice, bob]}, {name: ops}]
quayApplications: [{name: portal}]
quayRepositories: [{name: api}]`
	const mirror = "mirror: {source: quay.io/a/b, tags: [a], robot: stays}"
	var points, afterLastRead atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d points; at %d of them the event came after the last read", points.Load(), afterLastRead.Load())
	})
	const rest = "quayRobots: [{name: stays}]\nquayTeams: [{name: devs}]\n"
	// The code of a plan lets the application go in the same pass as the rest.
	removal := func(spec string) func(*world) {
		return func(w *world) {
			w.declare(spec + "mode: Plan").settle().declare(spec).approve()
			org := w.org()
			org.Annotations[api.RotateAnnotation] = "stays"
			w.put(org)
			w.remove(find[*api.QuayRepository](w, "acme-web"))
		}
	}
	for job, begin := range map[string]func(*world){
		"a removal that keeps robots": removal(rest),
		"a removal that deletes them": removal(keepNoRobots + rest),
		"the deletion of kept robots": func(w *world) { w.declare(rest).settle().sleepDays(7) },
		"an approved prune policy and mirror, and a mirror of an empty repository": func(w *world) {
			harsh := strings.Replace(spec, "{name: api}", "{name: api, prune: [{method: tags, value: 1}], "+mirror+"}", 1)
			w.byHand("PUSH acme api").declare(harsh).settle().approve().attach("quayRepositories: [{name: web, " + mirror + "}]")
		},
		"a deletion": func(w *world) { w.remove(w.org()) },
	} {
		start := func(w *world) *world {
			w.concurrency = 1
			w.restart()
			begin(w.declare(spec).attach("quayRepositories: [{name: web}]").converge())
			return w.forgetRequests()
		}
		requests := 0
		inWorld(t, specs.Database(), func(w *world) { requests = len(start(w).settle().quay.Requests()) })
		for name, race := range races() {
			t.Run(job+"/"+name, func(t *testing.T) {
				t.Parallel()
				for n := range requests {
					inWorld(t, specs.Database(), func(w *world) {
						var missed error
						inUse := start(w).activeRobots()
						w.quay.Inject(quaytest.Fault{Nth: n + 1, Before: func(quaytest.Request) { missed = race.happen(w) }})
						w.settle()
						points.Add(1)
						if later := w.quay.Requests()[n:]; missed == nil && w.requireNothingLost(race, later, inUse) {
							afterLastRead.Add(1)
						}
					})
				}
			})
		}
	}
}

// requireNothingLost checks the requests from the one that the event preceded. It reports whether one was past its last read by then.
func (w *world) requireNothingLost(event race, later quaytest.Requests, robots []string) (tooLate bool) {
	for i, request := range later {
		if event.forbids(request) {
			tooLate = i == 0 || event.seenInQuay && len(later[:i].Where(readsTags)) == i
			require.True(w, tooLate, "%s was sent, %d requests after the event, which came before %s", request, i, later[0])
		}
	}
	if w.org() != nil && w.org().DeletionTimestamp == nil {
		for _, robot := range robots {
			if robot != "stays" && slices.Contains(w.activeRobots(), robot) {
				w.requireDelivered(robot, robot)
			}
		}
	}
	return tooLate
}

func TestTheLastLookComesAfterEveryWait(t *testing.T) {
	pushDuring := func(w *world, fault quaytest.Fault) {
		fault.After = func(quaytest.Request) { assert.NoError(w, w.quay.PushTag(orgName, "web", "latest")) }
		w.quay.Inject(fault)
	}
	run(t, "a push ends while the DELETE of its repository is told to retry", func(w *world) {
		w.declare("quayRepositories: [{name: web}]").converge().declare("{}")
		w.quay.Inject(quaytest.Fault{Method: http.MethodDelete, Kind: quaytest.TooManyRequests, RetryAfter: 7 * time.Second, Before: func(quaytest.Request) {
			time.AfterFunc(3*time.Second, func() { assert.NoError(w, w.quay.PushTag(orgName, "web", "latest")) })
		}})
		require.Equal(w, []string{"latest"}, w.converge().inQuay().Repositories["web"].Tags)
	})
	run(t, "a push ends after the repositories of a deleted organization were listed", func(w *world) {
		w.declare("quayRepositories: [{name: web}]").converge().remove(w.org())
		pushDuring(w, quaytest.Fault{Path: "/api/v1/repository"})
		w.reconcile()
		w.requireReason(api.ReasonHasImages)
	})
	run(t, "a session that needs a fresh sign-in is renewed in the only slot", func(w *world) {
		w.concurrency = 1
		w.restart()
		w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyUser, "admin", connection.KeyPassword, quaytest.Password("admin"))
		w.declare("quayRepositories: [{name: web}, {name: api}]").converge().declare("{}")
		w.quay.Inject(quaytest.Fault{Path: "*/tag/", Before: func(quaytest.Request) { w.quay.ExpireSessions() }})
		require.Empty(w, w.converge().inQuay().Repositories)
	})
	run(t, "a delete-and-create pair is finished", func(w *world) {
		w.declare("quayProxyCache: {registry: quay.io}").converge().declare("quayProxyCache: {registry: docker.io}")
		w.quay.Inject(quaytest.Fault{Method: http.MethodDelete, After: func(quaytest.Request) { _ = w.edit(func() { w.declare("suspend: true") }) }})
		require.Equal(w, "docker.io", w.settle().inQuay().ProxyCache.Registry)
	})
	run(t, "a resource that declares the robot again stops its deletion", func(w *world) {
		token := w.declare(robots("ci")).converge().token("ci")
		w.declare(keepNoRobots).quay.Inject(quaytest.Fault{Path: orgPath, Nth: 2, After: func(quaytest.Request) { _ = w.edit(func() { w.attach(robots("ci")) }) }})
		require.Equal(w, token, w.converge().token("ci"))
	})
	run(t, "a namespace that may not attach cannot hold a removal up", func(w *world) {
		w.declare(robots("ci")).converge().declare(keepNoRobots)
		w.quay.Inject(quaytest.Fault{Path: orgPath, Nth: 2, After: func(quaytest.Request) { _ = w.edit(func() { w.addTenant("stranger", "ci") }) }})
		w.reconcile()
		require.Empty(w, w.inQuay().Robots)
	})
}
