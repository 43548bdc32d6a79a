package controller_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func TestWhetherARepositoryStaysPublic(t *testing.T) {
	const public, silent = "quayRepositories: [{name: web, visibility: public}]", "quayRepositories: [{name: web}]"
	const publish, push specs.Edit = `POST /repository/acme/web/changevisibility {"visibility":"public"}`, "PUSH acme web"
	deleteAttached := func(policy api.DeletionPolicy) func(*world) {
		return func(w *world) {
			repo := find[*api.QuayRepository](w.declare("{}").attach(public).converge().byHand(push), "acme-web")
			repo.Spec.DeletionPolicy = policy
			w.apply(repo)
			w.converge().remove(repo)
		}
	}
	for name, c := range map[string]struct {
		story func(*world)
		stays bool
	}{
		"if no spec made it so": {func(w *world) { w.declare(silent).converge().byHand(publish) }, true},
		"if a spec only made it private": {func(w *world) {
			w.declare("quayRepositories: [{name: web, visibility: private}]").converge().declare(silent).converge().byHand(publish)
		}, true},
		"if it is made so again by hand":    {func(w *world) { w.declare(public).converge().declare(silent).converge().byHand(publish) }, true},
		"if its resource orphans it":        {deleteAttached(api.DeletionOrphan), true},
		"not if that stays for its images":  {deleteAttached(""), false},
		"not if it leaves the list for one": {func(w *world) { w.declare(public).converge().declare("{}").attach(silent) }, false},
		"not if it leaves it with images":   {func(w *world) { w.declare(public).converge().byHand(push).declare("{}") }, false},
		"not if a spec took that on": {func(w *world) {
			w.declare(silent).converge().byHand(publish).declare(public).converge().declare(silent)
		}, false},
		"not after a crash": {func(w *world) {
			w.declare(silent).converge().declare(public).crashAfter("POST", "*/changevisibility").declare(silent)
		}, false},
		"not after a failure": {func(w *world) {
			w.declare(public).converge().quay.Inject(quaytest.Fault{Method: "POST", Path: "*/changevisibility", Kind: quaytest.ServerError})
			w.declare(silent).reconcile()
			w.restart()
		}, false},
		"not for one reply that says it is private": {func(w *world) {
			w.declare(public).converge().byHand(`POST /repository/acme/web/changevisibility {"visibility":"private"}`).declare(silent).reconcile()
			w.byHand(publish)
		}, false},
	} {
		run(t, name, func(w *world) {
			c.story(w)
			w.settle().restart()
			assert.Equal(w, c.stays, w.converge().inQuay().Repositories["web"].Public)
		})
	}
}

func TestTheRoleThatATeamIsLeftWith(t *testing.T) {
	const throughCentral = "connectionRef: {name: central}\n"
	for name, c := range map[string]struct {
		story      func(*world)
		team, role string
	}{
		"one that was given by hand": {func(w *world) {
			w.declare("quayTeams: [{name: ops}]").converge().byHand(`PUT /organization/acme/team/ops {"role":"admin"}`)
		}, "ops", "admin"},
		"that of owners": {func(w *world) {
			w.declare("quayTeams: [{name: owners, role: admin}]").converge().declare("quayTeams: [{name: owners}]")
		}, "owners", "admin"},
		"none, even if admin is no longer allowed": {func(w *world) {
			w.connect("allow: [AdminAccess]")
			w.declare(throughCentral + "quayTeams: [{name: ops, role: admin}]").converge().connect("allow: []")
			w.declare(throughCentral + "quayTeams: [{name: ops}]")
		}, "ops", "member"},
		"none from a baseline that had taken it over": {func(w *world) {
			w.connect("allow: []")
			w.declare(throughCentral).converge().byHand(`PUT /organization/acme/team/ops {"role":"member"}`).connect("baseline: {quayTeams: [{name: ops, role: admin}]}")
			w.converge().connect("allow: []")
		}, "ops", "member"},
	} {
		run(t, name, func(w *world) {
			c.story(w)
			assert.Equal(w, c.role, w.converge().inQuay().Teams[c.team].Role)
		})
	}
}

func TestWhoIsLeftInATeamThatIsNoLongerSynced(t *testing.T) {
	const synced, silent = "quayTeams: [{name: devs, sync: {groupDN: cn=two}}]", "quayTeams: [{name: devs}]"
	for name, c := range map[string]struct {
		story func(*world)
		left  []string
	}{
		"nobody":               {func(w *world) { w.declare(silent) }, nil},
		"nobody after a crash": {func(w *world) { w.declare(silent).crashAfter("DELETE", "*/syncing") }, nil},
		"whom the spec lists":  {func(w *world) { w.declare("quayTeams: [{name: devs, members: [bob]}]") }, []string{"bob"}},
		"who is added by hand": {func(w *world) { w.declare(silent).converge().byHand("PUT /organization/acme/team/devs/members/bob") }, []string{"bob"}},
		"all after a revert":   {func(w *world) { w.declare(silent).converge().declare(synced).converge().quay.SyncTeams() }, []string{"bob", "carol"}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, specs.Directory(), func(w *world) {
				w.declare(synced).converge().quay.SyncTeams()
				c.story(w)
				assert.ElementsMatch(w, c.left, w.converge().inQuay().Teams["devs"].Members)
			})
		})
	}
}

func TestADroppedTagExpirationComesBackWithoutApproval(t *testing.T) {
	run(t, "beside images", func(w *world) {
		const web, day = "quayRepositories: [{name: web}]\n", 24 * 60 * 60
		w.declare(web + "quayTagExpiration: 1d").converge().byHand("PUSH acme web")
		assert.Equal(w, 14*day, w.declare(web).converge().inQuay().TagExpirationSeconds)
		assert.Equal(w, day, w.declare(web+"quayTagExpiration: 1d").converge().inQuay().TagExpirationSeconds)
	})
}
