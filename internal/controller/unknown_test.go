package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const pruned = "prune: [{method: tags, value: 5}]"

// failing has Quay answer these requests with 500, until the fault is removed.
func (w *world) failing(method, path string) *quaytest.Injection {
	return w.quay.Inject(quaytest.Fault{Method: method, Path: path, Kind: quaytest.ServerError, Times: quaytest.Always})
}

func TestAFaultHoldsUpOnlyWhatDependsOnIt(t *testing.T) {
	const spec = "quayRobots: [{name: ci, secret: {name: ci}}]\nquayTeams: [{name: devs, members: [%s]}]\n"
	for name, c := range map[string]struct {
		method, path, reason string
		withPolicy           int
	}{
		"one repository's policies cannot be read": {http.MethodGet, "*/app7/autoprunepolicy/", api.ReasonQuayUnavailable, 39},
		"no repository's can":                      {http.MethodGet, "*/autoprunepolicy/", api.ReasonQuayUnavailable, 0},
		"forty policies cannot be made":            {http.MethodPost, "*/autoprunepolicy/", api.ReasonPartiallyApplied, 0},
	} {
		run(t, name, func(w *world) {
			leaked := w.declare(fmt.Sprintf(spec, "alice, bob") + repositories(40, "")).converge().token("ci")
			fault := w.failing(c.method, c.path)
			w.declare(fmt.Sprintf(spec, "alice, carol")+repositories(40, pruned)).annotate(w.org(), api.RotateAnnotation, "ci").reconcile()

			got, withPolicy := w.requireReason(c.reason).inQuay(), 0
			assert.Equal(w, []string{"alice", "carol"}, got.Teams["devs"].Members)
			assert.NotEqual(w, leaked, w.token("ci"))
			w.requireDelivered("ci", "ci")
			for _, repo := range got.Repositories {
				withPolicy += len(repo.Prune)
			}
			assert.Equal(w, c.withPolicy, withPolicy)

			fault.Remove()
			assert.Len(w, w.converge().inQuay().Repositories["app7"].Prune, 1)
		})
	}
}

func TestATokenThatChangesBetweenAnyTwoReadsHoldsUpOneItemForTwoReads(t *testing.T) {
	run(t, "", func(w *world) {
		const regenerate specs.Edit = "POST /organization/acme/robots/ci/regenerate"
		w.declare(robots("ci")).converge().byHand(regenerate).declare(robots("ci") + "quayTeams: [{name: devs}]")
		time.Sleep(w.reconcile().RequeueAfter)
		assert.Contains(w, w.requireReason(api.ReasonProgressing).inQuay().Teams, "devs")

		w.byHand(regenerate).reconcile()
		w.requireReason(api.ReasonConverged).requireDelivered("ci", "ci")
	})
}

func TestANewRepositoryWaitsForTheDefaultPermissionsThatItWouldCopy(t *testing.T) {
	run(t, "", func(w *world) {
		w.declare("quayDefaultPerms: [{name: bob, role: admin}]").converge()
		fault := w.failing(http.MethodGet, "*/prototypes")
		w.declare("quayRepositories: [{name: web}]").reconcile()
		fault.Remove()
		assert.NotContains(w, w.converge().inQuay().Repositories["web"].UserGrants, "bob")
	})
}

func TestSkippedReadsLeaveTheStatusAsItIs(t *testing.T) {
	const spec = `quayRobots: [{name: sync}]
quayDefaultPerms: [{name: carol}]
quayRepositories:
- {name: web, perms: [{name: bob}], prune: [{method: tags, value: 5}]}
- {name: copy, mirror: {source: registry.example.test/app, robot: sync, tags: [latest]}}
`
	run(t, "", func(w *world) {
		w.declare(spec).converge().byHand(`PUT /repository/acme/web/permissions/user/carol {"role":"admin"}`, `PUT /repository/acme/web/permissions/user/alice {"role":"write"}`)
		before := w.settle().org().Status
		require.NotEmpty(w, before.Unmanaged)
		require.NotEmpty(w, before.Mirrors)

		w.declare(spec + "quayOrgEmail: shop@example.test").forgetRequests().reconcile()
		assert.Empty(w, w.quay.Requests().Where(readsOneRepository).Strings())
		after := w.requireReason(api.ReasonConverged).org().Status
		before.Progress, before.SpecDigest = after.Progress, after.SpecDigest
		assert.Equal(w, before, after)
	})
}

func readsOneRepository(r quaytest.Request) bool {
	return r.Method == http.MethodGet && strings.HasPrefix(r.Path, repositoryList+"/")
}

func TestARepositoryIsReadAgainIfTheInventoryLacksItsItems(t *testing.T) {
	for name, forget := range map[string]func(*world){
		"after Plan mode": func(w *world) { w.declare(repositories(1, pruned) + "mode: Plan").settle() },
		"after a status that was not saved": func(w *world) {
			w.declare(repositories(1, pruned)).refuse("status", "QuayOrganization", errRefused)
			w.reconcile()
			w.intercept = nil
		},
	} {
		run(t, name, func(w *world) {
			w.declare(repositories(1, "")).converge().byHand(`POST /repository/acme/app0/autoprunepolicy/ {"method":"number_of_tags","value":5}`)
			forget(w)
			w.declare(repositories(1, pruned)).reconcile()
			assert.Empty(w, w.declare(repositories(1, "")).converge().inQuay().Repositories["app0"].Prune)
		})
	}
}

func TestDriftInARepositorysOwnListsIsFoundWithinOnePeriod(t *testing.T) {
	const spec = "{quayTeams: [{name: devs}], quayRepositories: [{name: web, perms: [{name: bob}], " + pruned + "}]}"
	for _, between := range []time.Duration{20 * time.Second, 4 * time.Minute, time.Hour} {
		for _, after := range []time.Duration{time.Second, 7 * time.Minute} {
			run(t, fmt.Sprintf("%s after a full read, with an edit every %s", after, between), func(w *world) {
				r := w.declare(spec).quieten().start()
				edit(r, w.org(), func(org *api.QuayOrganization) { org.Annotations = map[string]string{api.ReconcileAnnotation: "now"} })
				var elapsed time.Duration
				live := func(span time.Duration) {
					for range span / time.Second {
						letPass(time.Second)
						if elapsed += time.Second; elapsed%between == 0 {
							r.describe(elapsed.String())
						}
					}
				}
				live(after)
				w.byHand(`PUT /repository/acme/web/permissions/user/bob {"role":"admin"}`, `DELETE /repository/acme/web/autoprunepolicy/*`)
				live(resyncPeriod * 11 / 10)
				web := w.inQuay().Repositories["web"]
				assert.Equal(w, "read", web.UserGrants["bob"])
				assert.Len(w, web.Prune, 1)
			})
		}
	}
}
