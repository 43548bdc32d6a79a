package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// keepNoRobots is for tests about a robot's deletion itself.
const keepNoRobots = "safeguards: {keepRobotsFor: 0}\n"

// activeRobots names the robots in Quay that are not merely being kept.
func (w *world) activeRobots() []string {
	robots := w.inQuay().Robots
	for _, kept := range w.org().Status.KeptRobots {
		delete(robots, kept.Name)
	}
	return names(robots)
}

// aWeekLater converges, and again once the robots that are kept by then are due.
func (w *world) aWeekLater() *world {
	w.Helper()
	w.converge().sleepDays(7)
	return w.converge()
}

func TestKeptRobots(t *testing.T) {
	const (
		rest = "quayTeams: [{name: devs}]\nquayRepositories: [{name: web}, {name: api}]\n"
		used = `quayRobots: [{name: ci, secret: {name: push}}]
quayTeams: [{name: devs}]
quayRepositories: [{name: web, perms: [{name: ci, type: robot}]}, {name: api}]
`
	)
	requireKept := func(w *world) *world {
		w.Helper()
		have := w.inQuay()
		require.Contains(w, have.Robots, "ci")
		require.NotContains(w, fmt.Sprint(have), "acme+ci")
		require.Empty(w, have.Robots["ci"].Federations)
		require.Nil(w, w.secret("push"))
		require.Len(w, w.org().Status.KeptRobots, 1)
		return w
	}
	kept := func(w *world) *world {
		w.declare(used).converge().byHand(`PUT /organization/acme/team/devs/members/acme+ci`, `PUT /repository/acme/api/permissions/user/acme+ci {"role":"admin"}`,
			`POST /organization/acme/prototypes {"role":"read","delegate":{"kind":"user","name":"acme+ci"}}`,
			`POST /organization/acme/robots/ci/federation [{"issuer":"https://a","subject":"b"}]`)
		return requireKept(w.declare(rest).converge())
	}
	run(t, "one loses all access at once, and is deleted on its date", func(w *world) {
		date := kept(w).org().Status.KeptRobots[0].DeleteAfter.Time
		require.WithinDuration(w, time.Now().AddDate(0, 0, 7), date, 5*time.Second)
		require.Equal(w, 1.0, w.seriesByName()["acme quay_operator_kept_robots"])
		time.Sleep(time.Until(date) - time.Minute)
		requireKept(w.elapse(time.Second)).elapse(time.Minute)
		require.Empty(w, w.inQuay().Robots)
		require.Empty(w, w.converge().org().Status.KeptRobots)
		require.NotContains(w, w.events(), "DriftRepaired")
	})
	run(t, "a shorter time does not bring the date forward", func(w *world) {
		requireKept(kept(w).declare(keepNoRobots + rest).elapse(time.Hour).converge())
	})
	run(t, "with keepRobotsFor: 0 one is deleted at once", func(w *world) {
		require.Empty(w, w.declare(keepNoRobots+used).converge().declare(keepNoRobots+rest).converge().inQuay().Robots)
	})
	run(t, "the same resource gets its old token back", func(w *world) {
		token := kept(w).token("ci")
		require.Equal(w, token, w.declare(used).converge().token("ci"))
		w.requireDelivered("push", "ci")
		w.sleepDays(8)
		require.Contains(w, w.converge().inQuay().Robots, "ci")
	})
	run(t, "so does an attachment of the same name", func(w *world) {
		token := w.declare("{}").attach(robots("ci")).converge().token("ci")
		w.remove(find[*api.QuayRobot](w, "acme-ci"))
		require.Nil(w, w.converge().secret("ci"))
		require.Equal(w, token, w.attach(robots("ci")).converge().token("ci"))
	})
	run(t, "and any other resource of the namespace", func(w *world) {
		token := kept(w).token("ci")
		require.Equal(w, token, w.attach(robots("ci")).converge().token("ci"))
		w.requireDelivered("ci", "ci")
	})
	run(t, "another namespace gets neither the old token nor access for it", func(w *world) {
		kept(w).declare(openToAdoption+"quayTeams: [{name: devs, members: [acme+ci]}]\nquayRepositories: [{name: web}, {name: api}]").addTenant("ci", "ci")
		w.quay.Inject(quaytest.Fault{Path: "*/regenerate", Kind: quaytest.ServerError, Times: 2})
		for range 2 {
			w.reconcile()
			require.NotContains(w, w.secretData(), "app/pull")
			require.Empty(w, w.inQuay().Teams["devs"].Members)
		}
		require.Contains(w, string(w.converge().secretData()["app/pull"][corev1.DockerConfigJsonKey]), w.token("ci"))
		require.Equal(w, map[string]int{"ci": 1}, w.rotations)
	})
	run(t, "nothing grants to one", func(w *world) {
		w.declare(used).converge().declare("quayTeams: [{name: devs, members: [acme+ci]}]\nquayRepositories: [{name: web, perms: [{name: ci, type: robot}]}, {name: api}]")
		requireKept(w.settle().requireReason(api.ReasonPartiallyApplied).requireIdle())
		requireKept(w.byHand(`PUT /repository/acme/api/permissions/user/acme+ci {"role":"read"}`).settle())
	})
	run(t, "one that Remove took is free again under Report", func(w *world) {
		w.declare("unmanagedAccess: Remove").converge().byHand(`PUT /organization/acme/robots/ci {}`)
		requireKept(w.converge()).declare("{}").converge().sleepDays(8)
		require.Equal(w, []string{`robot "ci"`}, w.converge().org().Status.Unmanaged)
	})
	run(t, "its later deletion needs no second approval", func(w *world) {
		const both = "safeguards: {maxRemovals: 0, keepRobotsFor: 1h}\n"
		w.declare(both + used).converge().declare(both + rest).requireWaiting(`robot "ci"`).approve()
		require.Empty(w, requireKept(w.converge()).elapse(time.Hour+time.Second).converge().inQuay().Robots)
	})
}
