package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	archivedOnDeletion = "deletionPolicy: Archive\n"
	busyConnection     = `allow: [AdminAccess, Adoption, OutboundConnections], baseline: {quayTeams: [{name: security, role: creator, members: [carol]}],
		quayRepositoryPerms: [{name: security, type: team, role: write}], quayDefaultPerms: [{name: security, type: team, role: write}]}`
	busyOrganization = `connectionRef: {name: central}
quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}, {name: pull, shareWith: {matchLabels: {quay: enabled}}}]
quayTeams:
  - {name: owners, members: [admin, bob, acme+pull]}
  - {name: leads, role: admin, members: [alice]}
  - {name: devs, role: creator}
quayDefaultPerms: [{name: devs, type: team, role: write}]
quayPrune: [{method: tags, value: 50}]
quayRepositories:
  - {name: web, perms: [{name: ci, type: robot, role: write}], prune: [{method: date, value: 2w}]}
  - {name: base, mirror: {source: registry.example.test/base, tags: ["*"], robot: ci}}
`
)

// busy sets up an organization with every kind of right to write, and returns a consumer of its images.
func (w *world) busy(fields string) consumer {
	w.connect(busyConnection)
	prod := w.addAccounts("builder").consumer("prod").asks("")
	w.declare(fields+busyOrganization).converge().byHand("PUSH acme web", `PUT /repository/acme/web/permissions/user/bob {"role":"admin"}`)
	return prod
}

func (w *world) requireArchived(prod consumer) {
	w.Helper()
	require.Nil(w, w.org())
	require.True(w, w.marker().Released)
	require.True(w, w.marker().Archived)
	org := w.inQuay()
	teams := map[string]string{}
	for name, team := range org.Teams {
		teams[name] = fmt.Sprint(team.Role, team.Members)
	}
	require.Equal(w, map[string]string{
		"owners": "admin[admin]", "leads": "member[alice]", "devs": "member[]", "security": "creator[carol]", api.MarkerTeam: "member[]",
	}, teams)
	require.ElementsMatch(w, []quaytest.DefaultPermission{{Kind: "team", Name: "devs", Role: "read"}, {Kind: "team", Name: "security", Role: "write"}}, org.DefaultPermissions)
	web, base := org.Repositories["web"], org.Repositories["base"]
	require.Equal(w, map[string]string{"admin": "admin", "acme+ci": "read", "acme+pull": "read", "bob": "read"}, web.UserGrants)
	require.Equal(w, map[string]string{"admin": "admin", "acme+ci": "read", "acme+pull": "read"}, base.UserGrants)
	for _, repo := range org.Repositories {
		require.Equal(w, map[string]string{"devs": "read", "leads": "read", "security": "write"}, repo.TeamGrants)
		require.Empty(w, repo.Prune)
	}
	require.Empty(w, org.Prune)
	require.False(w, base.Mirror.Enabled)
	require.NotEmpty(w, web.Tags)
	w.requireDelivered("push", "ci")
	require.Equal(w, []string{"push"}, w.linked("builder"))
	require.NotNil(w, prod.secret())
	require.Empty(w, w.secret("quay").Finalizers)
}

// archivings are the ways in which an organization with images comes to be archived.
var archivings = map[string]func(*world) consumer{
	"by its policy": func(w *world) consumer { return w.busy(archivedOnDeletion) },
	"with its namespace": func(w *world) consumer {
		defer w.terminateNamespace()
		return w.busy("")
	},
}

func (w *world) archivedEvents() (events []*eventsv1.Event) {
	for _, event := range all[*eventsv1.Event](w.store) {
		if event.Reason == status.ReasonArchived {
			events = append(events, event)
		}
	}
	return events
}

func TestAnArchivedOrganizationIsReadableAndAnEventListsWhatWasMadeByHand(t *testing.T) {
	for name, regarding := range map[string]string{"by its policy": "shop/QuayOrganization", "with its namespace": "default/Namespace"} {
		run(t, name, func(w *world) {
			prod := archivings[name](w)
			w.remove(w.org())
			w.settle().requireArchived(prod)

			events := w.archivedEvents()
			require.Len(w, events, 1)
			require.Equal(w, regarding, events[0].Namespace+"/"+events[0].Regarding.Kind)
			require.Equal(w, `Archived organization acme in Quay. Of what was made by hand: change grant "user/bob" of repository "web" (admin to read)`, events[0].Note)
		})
	}
}

// Both ways end in the same requests, so the longer one stands for both.
func TestCrashSweepOfArchiving(t *testing.T) {
	archive := func(w *world, settle func()) {
		prod := archivings["with its namespace"](w)
		w.remove(w.org())
		w.restart()
		w.forgetRequests()
		settle()
		w.requireArchived(prod)
	}
	var points []point
	inWorld(t, specs.Database(), func(w *world) { archive(w, func() { points = w.settle().points() }) })
	for _, what := range []mishap{failBefore, failAfter, crash} {
		t.Run(string(what), func(t *testing.T) {
			t.Parallel()
			for _, at := range points {
				run(t, at.String(), func(w *world) { archive(w, func() { w.settleThrough(what, at) }) })
			}
		})
	}
}

func TestADeletedNamespaceIsArchivedEvenIfItAsksForTooMuch(t *testing.T) {
	run(t, "with images", func(w *world) {
		prod := w.busy("deletionPolicy: Delete\n")
		w.connect(strings.Replace(busyConnection, "AdminAccess, ", "", 1))
		w.settle().requireReason(api.ReasonNotAllowed).terminateNamespace()
		w.remove(w.org())
		w.settle().requireArchived(prod)
	})
}

func TestANamesakeTakesNoCopyAway(t *testing.T) {
	for name, spec := range map[string]string{"as an owner": "", "as a reference": "mode: Reference\n", "with a fault": "quayQuota: {limit: 1Gi}\n"} {
		run(t, name, func(w *world) {
			w.connect("allow: [Reference]")
			prod := w.consumer("prod").asks("")
			w.declare("connectionRef: {name: central}\nquayRobots: [{name: pull, secret: {name: pull}, shareWith: {matchLabels: {quay: enabled}}}]").converge()
			w.replaceNamespace().declare(spec + "connectionRef: {name: central}\nquayRobots: [{name: pull}]").serveCopies()
			w.settle()
			prod.holds(w.token("pull"))
		})
	}
}

func TestAdoptingAnArchivedOrganizationRestoresWhatTheSpecDeclares(t *testing.T) {
	run(t, "with the same tokens", func(w *world) {
		w.busy(archivedOnDeletion)
		before, token := w.inQuay(), w.token("ci")
		w.remove(w.org())
		w.settle().declare(busyOrganization).settle().requireReason(api.ReasonAlreadyExists)

		w.declare("adoptionPolicy: Adopt\n" + busyOrganization).settle().requireReason(api.ReasonApprovalRequired)
		w.approve()

		after := w.converge().inQuay()
		delete(before.Teams, api.MarkerTeam)
		delete(after.Teams, api.MarkerTeam)
		require.Equal(w, before.Teams, after.Teams)
		require.Equal(w, before.DefaultPermissions, after.DefaultPermissions)
		require.Equal(w, before.Prune, after.Prune)
		require.Equal(w, before.Repositories["web"].Prune, after.Repositories["web"].Prune)
		require.True(w, after.Repositories["base"].Mirror.Enabled)
		for _, repo := range after.Repositories {
			require.Equal(w, "write", repo.UserGrants["acme+ci"])
		}
		require.Equal(w, token, w.token("ci"))
	})
}

func TestArchivingSwitchesAnOrganizationMirrorOff(t *testing.T) {
	run(t, "and adopting it switches it on", func(w *world) {
		const spec = "quayRobots: [{name: ci}]\nquayMirror: {type: quay, url: 'https://registry.example.test', namespace: base, robot: ci}\n"
		w.declare(archivedOnDeletion + spec).converge().remove(w.org())
		require.False(w, w.settle().inQuay().Mirror.Enabled)
		require.True(w, w.declare("adoptionPolicy: Adopt\n"+spec).converge().inQuay().Mirror.Enabled)
	})
}

func TestArchivingEmptiesASyncedAdminTeam(t *testing.T) {
	inWorld(t, specs.Directory(), func(w *world) {
		w.declare(archivedOnDeletion).converge().byHand("PUT /organization/acme/team/owners/members/alice", `POST /organization/acme/team/owners/syncing {"group_dn":"cn=one"}`)
		w.remove(w.org())
		owners := w.settle().inQuay().Teams[api.OwnersTeam]
		require.Equal(w, quaytest.Team{Role: "admin", Members: []string{"admin"}}, owners)
	})
}

func TestWhatHappensDuringArchiving(t *testing.T) {
	lowering := quaytest.Fault{Method: http.MethodPut, Path: "/api/v1/repository/acme/web/permissions/user/bob"}
	run(t, "a repository that a push creates is lowered too", func(w *world) {
		w.busy(archivedOnDeletion)
		pushed := false
		w.relay = func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPut && r.URL.Path == lowering.Path {
				pushed = w.quay.Push("alice", orgName, "late", "v1") == nil
			}
			return w.quay.RoundTrip(r)
		}
		w.remove(w.org())
		late := w.settle().inQuay().Repositories["late"]
		require.True(w, pushed)
		require.Equal(w, "read", late.UserGrants["alice"])
	})
	run(t, "a change that keeps failing holds up only the marker, and Orphan ends the wait", func(w *world) {
		w.busy(archivedOnDeletion)
		w.failInQuay(lowering.Path)
		w.remove(w.org())
		w.reconcile()
		require.Contains(w, w.ready().Message, `archiving grant "user/bob"`)
		require.False(w, w.marker().Released)
		require.Equal(w, "read", w.inQuay().Repositories["web"].UserGrants["acme+ci"])
		require.Empty(w, w.archivedEvents())

		require.Nil(w, w.declare("deletionPolicy: Orphan\n"+busyOrganization).settle().org())
	})
	run(t, "a namespace gives it five minutes, however long the deletion has waited", func(w *world) {
		w.busy("")
		w.remove(w.org())
		w.settle().requireReason(api.ReasonHasImages).sleepDays(1).failInQuay(lowering.Path)
		w.terminateNamespace()
		w.reconcile()
		require.NotNil(w, w.org())

		time.Sleep(orphanAfter)
		w.reconcile()
		require.Nil(w, w.org())
		require.True(w, w.marker().Released)
	})
	run(t, "an organization that has been taken over is left alone", func(w *world) {
		w.busy(archivedOnDeletion)
		taken := w.marker()
		taken.Owner = strings.Replace(taken.Owner, "shop", "bank", 1)
		w.byHand(markFor(taken)).forgetRequests().remove(w.org())
		require.Nil(w, w.settle().org())
		require.Empty(w, w.quay.Requests().Writes())
	})
}

func (w *world) failInQuay(path string) {
	w.relay = func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == path {
			return nil, errRefused
		}
		return w.quay.RoundTrip(r)
	}
}
