package controller_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	temporaryPrincipals = `
quayTeams:
  - {name: guests, role: admin, members: [bob], access: [{role: write}], ` + tomorrow + `}
  - {name: devs, members: [alice, acme+temp], access: [{role: write, ` + tomorrow + `}, {repositories: "docs-*"}]}
  - {name: ops, access: [{role: admin, ` + tomorrow + `}, {role: write}]}
quayRobots: [{name: temp, access: [{role: write}], secret: {name: temp}, ` + tomorrow + `}]`
	temporaryGrants = `
quayRepositories: [{name: web, perms: [{name: carol, role: write, ` + tomorrow + `}, {name: alice}]}, {name: docs-a}]`
	throughCentral = "connectionRef: {name: central}\n"
	typo           = "\nquayRepositoryPerms: [{name: devs, type: team, repositories: '[a-'}]"
)

// withTemporaryAccess sets up an organization with an image, and each kind of entry that can expire.
func (w *world) withTemporaryAccess(fields string) *world {
	w.connect("allow: [AdminAccess]")
	return w.declare(throughCentral + fields + temporaryPrincipals + temporaryGrants).converge().byHand("PUSH acme web")
}

// requireLapsed takes the role that ops is left with.
func (w *world) requireLapsed(ofOps string) {
	w.Helper()
	after := w.inQuay()
	require.NotContains(w, after.Teams, "guests")
	require.Equal(w, []string{"alice"}, after.Teams["devs"].Members)
	require.Equal(w, roles{"docs-a": "read"}, w.rolesOf("devs"))
	require.Equal(w, everywhere(ofOps), w.rolesOf("ops"))
	require.Equal(w, roles{"web": "read"}, w.rolesOf("alice"))
	require.Empty(w, w.rolesOf("acme+temp"))
	require.Empty(w, w.rolesOf("carol"))
	require.Equal(w, []quaytest.DefaultPermission{{Kind: "team", Name: "ops", Role: ofOps}}, after.DefaultPermissions)
	require.NotEmpty(w, after.Repositories["web"].Tags)
}

var standstills = map[string]func(*world){
	api.ReasonInvalidSpec: func(w *world) { w.declare(throughCentral + typo) },
	api.ReasonNotAllowed:  func(w *world) { w.connect("") },
	api.ReasonHasImages:   func(w *world) { w.remove(w.org()) },
}

func TestAccessExpiresWhileNoSpecIsApplied(t *testing.T) {
	for reason, standStill := range standstills {
		run(t, reason, func(w *world) {
			standStill(w.withTemporaryAccess(""))
			assert.Empty(w, w.forgetRequests().settle().requireReason(reason).quay.Requests().Writes())

			end := time.Date(2000, 1, 2, 0, 0, 0, 0, time.UTC)
			time.Sleep(time.Until(end) - time.Minute)
			assert.Equal(w, time.Minute, w.reconcile().RequeueAfter)
			time.Sleep(time.Minute)
			w.settle().requireReason(reason).requireLapsed("write")
			assert.True(w, slices.ContainsFunc(all[*eventsv1.Event](w.store), func(event *eventsv1.Event) bool {
				return strings.HasPrefix(event.Note, "Ended expired access: ") && strings.Contains(event.Note, `remove team "guests"`)
			}))

			for _, request := range w.forgetRequests().settle().quay.Requests() {
				assert.NotContains(w, request.Path, "/permissions/", "it is done once")
			}
		})
	}
	run(t, "as it does under one, and a later date brings it back", func(w *world) {
		spec := throughCentral + temporaryPrincipals + temporaryGrants
		w.withTemporaryAccess("").sleepDays(1).converge().requireLapsed("write")

		token := w.declare(strings.ReplaceAll(spec, "01-02", "01-03")).converge().token("temp")
		w.declare(throughCentral + typo).sleepDays(1).settle().requireLapsed("write")
		w.declare(strings.ReplaceAll(spec, "01-02", "01-04")).converge().requireDelivered("temp", "temp")
		assert.Equal(w, everywhere("write"), w.rolesOf("guests"))
		assert.Equal(w, everywhere("write"), w.rolesOf("acme+temp"))
		assert.Equal(w, token, w.token("temp"))
	})
	run(t, "but not by a date that was dropped", func(w *world) {
		w.withTemporaryAccess("").declare(throughCentral + strings.ReplaceAll(temporaryPrincipals+temporaryGrants, ", "+tomorrow, "")).converge()
		assert.Empty(w, w.declare(throughCentral+typo).sleepDays(1).forgetRequests().settle().quay.Requests().Writes())
	})
	run(t, "and an attached robot that is invalid too does not get it back", func(w *world) {
		w.declare(webAndDocs).attach("quayRobots: [{name: temp, access: [{role: write}], " + tomorrow + "}]").converge()
		w.attach(`quayRobots: [{name: temp, access: [{repositories: "[a-"}]}]`).settle()
		assert.Empty(w, w.declare(typo).sleepDays(1).settle().rolesOf("acme+temp"))
		assert.Empty(w, w.declare(webAndDocs).settle().sleepDays(1).settle().rolesOf("acme+temp"))
	})
	run(t, "and a default permission does not stand in for an entry of perms", func(w *world) {
		w.declare("quayDefaultPerms: [{name: carol, role: write, creator: bob}]" + temporaryGrants).converge()
		assert.Empty(w, w.declare(typo).sleepDays(1).settle().rolesOf("carol"))
	})
	run(t, "and a later team of the same name is someone else's", func(w *world) {
		w.declare("quayTeams: [{name: guests, " + tomorrow + "}]").converge().declare(typo).sleepDays(1).settle()
		w.byHand(`PUT /organization/acme/team/guests {"role":"member"}`).settle().declare("").converge()
		assert.Contains(w, w.inQuay().Teams, "guests")
	})
	run(t, "and while an earlier removal waits for approval", func(w *world) {
		w.declare(limit(0) + "quayTeams: [{name: guests, access: [{}], " + tomorrow + "}]" + webAndDocs).converge()
		w.declare(limit(0) + webAndDocs).settle().requireReason(api.ReasonApprovalRequired)
		assert.NotContains(w, w.awaitExpiry().inQuay().Teams, "guests")
	})
	for name, refuse := range map[string]func(*world){
		"while it is suspended": func(w *world) { w.declare(throughCentral + "suspend: true" + typo) },
		"in Plan mode":          func(w *world) { w.declare(throughCentral + "mode: Plan" + typo) },
		"without a right to the credentials": func(w *world) {
			w.connect("allow: [AdminAccess], baseline: {quayRepositoryPerms: [{name: devs, type: team, repositories: '[a-'}]}")
		},
		"without its marker": func(w *world) {
			w.byHand("DELETE /organization/acme/team/" + api.MarkerTeam).declare(throughCentral + typo)
		},
	} {
		run(t, "but not "+name, func(w *world) {
			refuse(w.withTemporaryAccess(""))
			assert.Empty(w, w.sleepDays(1).forgetRequests().settle().quay.Requests().Writes())
		})
	}
}

func TestAnOverlapEndsWhileNoSpecIsApplied(t *testing.T) {
	run(t, "and the current login stays", func(w *world) {
		old := w.declare(overlapping).converge().rotate()
		require.True(w, w.declare(typo).settle().works(old))
		time.Sleep(pastOverlap)
		assert.False(w, w.settle().requireReason(api.ReasonInvalidSpec).works(old))
		current := w.login()
		assert.True(w, w.works(current))
		assert.Equal(w, current, w.declare(overlapping).converge().login())
	})
}

func TestARefusedAttachmentExpiresByItsLastAppliedDates(t *testing.T) {
	run(t, "whatever it says now", func(w *world) {
		w.connect("allow: [AdminAccess, PublicRepositories]")
		w.declare(throughCentral + limit(0)).attach(temporaryPrincipals + strings.Replace(temporaryGrants, "name: web,", "name: web, visibility: public,", 1))
		w.converge().byHand("PUSH acme web").connect("")
		w.attach(`quayTeams: [{name: devs, access: [{repositories: "[a-"}]}]`).settle()
		w.sleepDays(1).settle()
		assert.NotContains(w, w.inQuay().Teams, "guests")
		assert.Equal(w, roles{"docs-a": "read"}, w.rolesOf("devs"))
		assert.Empty(w, w.rolesOf("carol"))
		assert.Equal(w, roles{"web": "read"}, w.rolesOf("alice"))
	})
	run(t, "and what had none lasts", func(w *world) {
		w.declare(webAndDocs).attach("quayTeams: [{name: ops, access: [{role: write, " + tomorrow + "}, {}]}]").converge()
		w.attach(`quayTeams: [{name: ops, access: [{repositories: "[a-"}]}]`).settle().declare(typo).sleepDays(1).settle()
		assert.Equal(w, []quaytest.DefaultPermission{{Kind: "team", Name: "ops", Role: "read"}}, w.inQuay().DefaultPermissions)
		assert.Equal(w, everywhere("read"), w.rolesOf("ops"))
	})
}

func TestArchivingEndsWhatWouldExpire(t *testing.T) {
	run(t, "in the lists", func(w *world) {
		w.remove(w.withTemporaryAccess(archivedOnDeletion).org())
		w.settle().requireLapsed("read")
		assert.True(w, w.marker().Archived)
	})
	run(t, "and leaves read to a hand-made grant and an admin team", func(w *world) {
		w.declare(archivedOnDeletion + `quayTeams: [{name: devs, access: [{repositories: "w*", ` + tomorrow + `}]},
  {name: leads, role: admin, access: [{repositories: web, ` + tomorrow + `}]}]` + webAndDocs).converge()
		w.remove(w.byHand(`PUT /repository/acme/web/permissions/team/devs {"role":"write"}`).org())
		assert.Equal(w, roles{"web": "read"}, w.settle().rolesOf("devs"))
		assert.Equal(w, everywhere("read"), w.rolesOf("leads"))
	})
	run(t, "in attachments that have gone first with their namespace", func(w *world) {
		w.declare(webAndDocs).attach(temporaryPrincipals).converge().byHand("PUSH acme web").terminateNamespace()
		for _, team := range all[*api.QuayTeam](w.store) {
			w.remove(team)
		}
		w.remove(find[*api.QuayRobot](w, "acme-temp"))
		w.settle().settle().remove(w.org())
		assert.True(w, w.settle().marker().Archived)
		assert.NotContains(w, w.inQuay().Teams, "guests")
		assert.Empty(w, w.rolesOf("acme+temp"))
		assert.Equal(w, roles{"docs-a": "read"}, w.rolesOf("devs"))
		assert.Equal(w, everywhere("read"), w.rolesOf("ops"))
	})
}

func TestCrashSweepOfLapsing(t *testing.T) {
	lapse := func(w *world, settle func()) {
		w.withTemporaryAccess("").declare(throughCentral + typo).settle().sleepDays(1).restart()
		w.forgetRequests()
		settle()
		w.settle().requireLapsed("write")
	}
	var points []point
	inWorld(t, specs.Database(), func(w *world) { lapse(w, func() { points = w.settle().points() }) })
	for _, what := range []mishap{failBefore, failAfter, crash} {
		for _, at := range points {
			run(t, string(what)+" "+at.String(), func(w *world) { lapse(w, func() { w.settleThrough(what, at) }) })
		}
	}
}
