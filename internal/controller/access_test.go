package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const webAndDocs = "\nquayRepositories: [{name: web}, {name: docs-a}]\n"

func everywhere(role string) roles { return roles{"web": role, "docs-a": role} }

func TestAccessIsARuleAndADefaultPermission(t *testing.T) {
	run(t, "so a pushed repository has it before any resync", func(w *world) {
		w.declare(`quayTeams: [{name: devs, access: [{}, {role: write}]}]
quayRobots: [{name: docs, access: [{repositories: "Docs-*"}]}]`+webAndDocs).converge().pushedBy("admin", "docs-b")
		assert.Equal(w, roles{"web": "write", "docs-a": "write", "docs-b": "write"}, w.rolesOf("devs"))
		assert.Equal(w, roles{"docs-a": "read", "docs-b": "read"}, w.converge().rolesOf("acme+docs"))
		assert.Len(w, w.inQuay().DefaultPermissions, 1)

		w.declare("quayTeams: [{name: devs, access: [{}]}]\nquayRobots: [{name: docs}]" + webAndDocs).converge()
		assert.Equal(w, roles{"web": "read", "docs-a": "read", "docs-b": "read"}, w.rolesOf("devs"))
		assert.Empty(w, w.rolesOf("acme+docs"))
	})
	run(t, "and is raised at once where a default permission for the creator gives less", func(w *world) {
		w.declare("quayTeams: [{name: devs, access: [{role: write}]}]\nquayDefaultPerms: [{name: devs, type: team, creator: admin}]" + webAndDocs).converge()
		assert.Equal(w, everywhere("write"), w.rolesOf("devs"))
	})
	run(t, "so moving to it from those, and back, writes nothing", func(w *world) {
		released := limit(0) + devs + rule("role: write") + `quayDefaultPerms: [{name: devs, type: team, role: write}]
quayRepositories: [{name: web, perms: [{name: devs, type: team, role: write}]}, {name: docs-a}]`
		w.declare(released).converge().forgetRequests()
		w.declare(limit(0) + "quayTeams: [{name: devs, access: [{role: write}]}]" + webAndDocs).settle().requireReason(api.ReasonConverged)
		assert.Empty(w, w.declare(released).settle().quay.Requests().Writes())
	})
	run(t, "in a baseline too, where a tenant's entry for that team adds nothing", func(w *world) {
		w.connect("baseline: {quayTeams: [{name: security, access: [{}]}]}")
		w.declare("connectionRef: {name: central}\nquayTeams: [{name: security, access: [{role: write}]}]" + webAndDocs).settle()
		assert.Equal(w, everywhere("read"), w.requireReason(api.ReasonPartiallyApplied).rolesOf("security"))
	})
	run(t, "and admin needs the connection's leave", func(w *world) {
		w.connect("")
		w.declare("connectionRef: {name: central}\nquayRobots: [{name: ci, access: [{role: admin}]}]").settle()
		assert.Contains(w, w.requireReason(api.ReasonNotAllowed).ready().Message, "spec.quayRobots[0].access[0].role")
	})
}

func (w *world) attachFromDev(access ...api.Access) *api.QuayTeam {
	team := &api.QuayTeam{ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: "devs"}}
	team.Spec.OrganizationRef.Name, team.Spec.OrganizationRef.Namespace, team.Spec.Access = orgName, namespace, access
	w.apply(team)
	return w.objects[idOf(team)].(*api.QuayTeam)
}

func TestTheAccessOfAnAttachment(t *testing.T) {
	const open, adopting = webAndDocs + "allowAttachments: {namespaceSelector: {}}", webAndDocs + "allowAttachments: {namespaceSelector: {}, adoptionPolicy: Adopt}"
	attached := func(w *world) *api.QuayTeam {
		w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev"}})
		team := w.declare(adopting + "\nunmanagedAccess: Remove").attachFromDev(api.Access{Role: api.RoleWrite})
		assert.Equal(w, everywhere("write"), w.converge().rolesOf("devs"))
		return team
	}
	run(t, "outlasts a typo in it", func(w *world) {
		attached(w)
		w.attachFromDev(api.Access{Repositories: "[a-"})
		assert.Equal(w, everywhere("write"), w.converge().rolesOf("devs"))
		assert.Len(w, w.inQuay().DefaultPermissions, 1)
	})
	run(t, "ends when its namespace may no longer adopt", func(w *world) {
		team := attached(w)
		assert.Empty(w, w.declare(open).converge().rolesOf("devs"))
		assert.Empty(w, w.inQuay().DefaultPermissions)
		assert.Equal(w, api.ReasonNotAllowed, w.objects[idOf(team)].(*api.QuayTeam).Status.Condition(api.ConditionReady).Reason)
	})
	run(t, "stays with an orphaned team", func(w *world) {
		delete(w.objects, idOf(attached(w)))
		assert.Equal(w, everywhere("write"), w.converge().converge().rolesOf("devs"), "under Remove")
		assert.Equal(w, everywhere("write"), w.declare(adopting).converge().rolesOf("devs"))
		assert.Len(w, w.inQuay().DefaultPermissions, 1)
	})
	run(t, "counts towards the organization's limit", func(w *world) {
		teams := ""
		for i := range api.MaxAccess / 50 {
			teams += fmt.Sprintf("\n- {name: team%d, access: [%s]}", i, strings.Repeat("{},", 50))
		}
		w.declare("quayTeams:" + teams).attach("quayRobots: [{name: ci, access: [{}]}]").converge()
		assert.Contains(w, find[*api.QuayRobot](w, "acme-ci").Status.Condition(api.ConditionReady).Message, "500 entries of access")
	})
}

// The clock of a world starts at 2000-01-01.
const tomorrow = `expiresAt: "2000-01-02"`

// awaitExpiry runs the operator only when it asks to be run, and last at that very moment.
func (w *world) awaitExpiry() *world {
	w.Helper()
	end := time.Date(2000, 1, 2, 0, 0, 0, 0, time.UTC)
	for time.Sleep(time.Until(end.Add(-3 * resyncPeriod))); time.Now().Before(end); {
		time.Sleep(w.reconcile().RequeueAfter)
	}
	assert.WithinDuration(w, end, time.Now(), time.Second)
	w.reconcile()
	return w.converge()
}

func TestAnEntryLeavesTheSpecAtItsExpiryAndNeverWaits(t *testing.T) {
	const principals = `quayTeams: [{name: guests, members: [bob], access: [{}], ` + tomorrow + `}]
quayRobots: [{name: temp, access: [{role: write}], secret: {name: temp}, shareWith: {}, ` + tomorrow + `}]`
	const referrers = `
quayDefaultPerms: [{name: guests, type: team, creator: alice}]
quayRepositories:
  - name: web
    perms: [{name: guests, type: team, role: admin}]
    notifications: [{title: pushes, event: repo_push, method: quay_notification, target: {kind: team, name: guests}}]
  - {name: base, mirror: {source: quay.io/one/base, tags: [latest], robot: temp}}`
	for name, declare := range map[string]func(*world){
		"in the lists": func(w *world) {
			w.declare(limit(0) + principals + referrers).attach("quayTeams: [{name: bots, members: [acme+temp]}]")
		},
		"attached": func(w *world) {
			w.declare(limit(0) + referrers).attach(principals).attach("quayTeams: [{name: bots, members: [acme+temp]}]")
		},
	} {
		run(t, "a team and a robot, with what refers to them, "+name, func(w *world) {
			declare(w)
			copied := &api.QuayPullSecret{ObjectMeta: named("copy"), Spec: api.QuayPullSecretSpec{Robot: "temp"}}
			copied.Spec.OrganizationRef.Name = orgName
			w.add(copied)
			w.converge().requireDelivered("copy", "temp")
			token := w.token("temp")

			after := w.awaitExpiry().inQuay()
			assert.NotContains(w, after.Teams, "guests")
			assert.Empty(w, after.Teams["bots"].Members)
			assert.Empty(w, w.rolesOf("acme+temp"))
			assert.Empty(w, after.DefaultPermissions)
			assert.Empty(w, after.Repositories["web"].Notifications)
			assert.False(w, after.Repositories["base"].Mirror.Enabled)
			assert.Nil(w, w.secret("temp"))
			assert.Nil(w, w.secret("copy"))
			assert.Equal(w, token, w.token("temp"), "the robot is kept")
			assert.Contains(w, w.org().Status.Warnings, `team "guests": expired at 2000-01-02; drop the entry, or move its expiresAt`)
		})
	}
	run(t, "entries of perms and access, which a later date brings back", func(w *world) {
		spec := limit(0) + `quayTeams: [{name: devs, access: [{role: write, %[1]s}, {repositories: "docs-*"}]}]
quayRepositories: [{name: web, perms: [{name: bob, %[1]s}]}, {name: docs-a}]`
		w.declare(fmt.Sprintf(spec, tomorrow)).converge().awaitExpiry()
		assert.Equal(w, roles{"docs-a": "read"}, w.rolesOf("devs"))
		assert.Empty(w, w.rolesOf("bob"))
		assert.Len(w, w.org().Status.Warnings, 2)

		w.declare(fmt.Sprintf(spec, `expiresAt: "2000-02-01 12:00+01:00"`)).converge()
		assert.Equal(w, everywhere("write"), w.rolesOf("devs"))
		assert.Equal(w, roles{"web": "read"}, w.rolesOf("bob"))
	})
	run(t, "a baseline's team", func(w *world) {
		w.connect(limit(0) + ", baseline: {quayTeams: [{name: auditors, members: [bob], access: [{}], " + tomorrow + "}]}")
		assert.Equal(w, everywhere("read"), w.declare("connectionRef: {name: central}"+webAndDocs).converge().rolesOf("auditors"))
		assert.NotContains(w, w.awaitExpiry().inQuay().Teams, "auditors")
	})
	run(t, "and a date that does not exist is refused", func(w *world) {
		w.declare(`quayTeams: [{name: devs, expiresAt: "2000-02-30"}]`).settle()
		assert.Contains(w, w.requireReason(api.ReasonInvalidSpec).ready().Message, "spec.quayTeams[0].expiresAt")
	})
}

func temporaryAccess() scenario {
	return scenario{name: "temporary access", quay: specs.Database(), steps: []step{
		{name: "grant", change: func(w *world) {
			w.declare(limit(0) + "quayRobots: [{name: ci, access: [{}, {role: write, " + tomorrow + "}]}]\nquayRepositories: [{name: web}]").
				attach("quayTeams: [{name: guests, access: [{}], " + tomorrow + "}]")
		}},
		{name: "expire", change: func(w *world) { w.sleepDays(1) }},
	}}
}
