package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func (w *world) approve() *world {
	w.Helper()
	require.NotEmpty(w, w.org().Status.ApprovalCode)
	return w.annotate(w.org(), api.ApproveAnnotation, w.org().Status.ApprovalCode)
}

// requireWaiting settles, and checks which removals wait and that a resync writes nothing.
func (w *world) requireWaiting(removals ...string) *world {
	w.Helper()
	w.settle().requireReason(api.ReasonApprovalRequired)
	for i, removal := range removals {
		removals[i] = "remove " + removal
	}
	require.Equal(w, removals, w.org().Status.PendingChanges)
	require.Contains(w, w.ready().Message, api.ApproveAnnotation+"="+w.org().Status.ApprovalCode)
	return w.requireIdle()
}

// elapse lets time pass, with a reconcile whenever the operator has asked for one.
func (w *world) elapse(length time.Duration) *world {
	for end := time.Now().Add(length); time.Now().Before(end); {
		time.Sleep(min(w.reconcile().RequeueAfter, time.Until(end)))
	}
	return w
}

func robots(names ...string) string {
	for i, name := range names {
		names[i] = fmt.Sprintf("{name: %s, secret: {name: %s}}", name, name)
	}
	return "\nquayRobots: [" + strings.Join(names, ", ") + "]\n"
}

func limit(maxRemovals int) string {
	return fmt.Sprintf("safeguards: {maxRemovals: %d}\n", maxRemovals)
}

func TestWhatCountsAsARemoval(t *testing.T) {
	const (
		mirror = "mirror: {source: quay.io/a/b, tags: [a], robot: ci}"
		hook   = "notifications: [{title: a, event: repo_push, method: quay_notification, target: {kind: user, name: bob}}]"
	)
	for name, c := range map[string]struct {
		before, after string
		waiting       []string
	}{
		"a robot, with all that goes with it": {
			before: `quayRobots: [{name: ci, secret: {name: ci}, federations: [{issuer: "https://a", subject: b}]}]
quayTeams: [{name: devs, members: [acme+ci]}]
quayDefaultPerms: [{name: ci, type: robot}]
quayRepositories: [{name: web, perms: [{name: ci, type: robot}]}]`,
			after: "quayTeams: [{name: devs, members: []}]\nquayRepositories: [{name: web}]", waiting: []string{`robot "ci"`}},
		"a team": {
			"quayTeams: [{name: devs, members: [bob]}]\nquayDefaultPerms: [{name: devs, type: team}]\nquayRepositories: [{name: web, perms: [{name: devs, type: team}]}]",
			"quayRepositories: [{name: web}]", []string{`team "devs"`}},
		"a repository":   {"quayRepositories: [{name: web, perms: [{name: bob}], immutability: [{tagPattern: v}], " + hook + "}]", "", []string{`repository "web"`}},
		"an application": {"quayApplications: [{name: portal, secret: {name: portal}}]", "", []string{`application "portal"`}},
		"each member":    {"quayTeams: [{name: devs, members: [alice, bob]}]", "quayTeams: [{name: devs}]", []string{`member "alice" of team "devs"`, `member "bob" of team "devs"`}},
		"a grant and a notification": {
			"quayRepositories: [{name: web, perms: [{name: bob}], " + hook + "}]", "quayRepositories: [{name: web}]",
			[]string{`grant "user/bob" of repository "web"`, `notification "a" of repository "web"`}},
		"a mirror": {
			"quayRobots: [{name: ci}]\nquayRepositories: [{name: web, " + mirror + "}]",
			"quayRobots: [{name: ci}]\nquayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}]}]", []string{`mirror of repository "web"`}},
		"a default permission and a cache": {"quayDefaultPerms: [{name: bob}]\nquayProxyCache: {registry: quay.io}", "", []string{`default permission "user/bob"`, "proxy cache"}},
		"a delivered Secret":               {robots("ci"), "quayRobots: [{name: ci}]", []string{`Secret "ci" of robot "ci"`}},
		"not going private":                {"quayRepositories: [{name: web, visibility: public}]", "quayRepositories: [{name: web, visibility: private}]", nil},
		"nor dropping a prune policy":      {"quayPrune: [{method: tags, value: 5}]", "quayPrune: []", nil},
		"nor a lower role":                 {"quayDefaultPerms: [{name: bob, role: write}]", "quayDefaultPerms: [{name: bob}]", nil},
	} {
		run(t, name, func(w *world) {
			before, secrets := w.declare(limit(0)+c.before).converge().inQuay(), w.secretData()
			w.declare(limit(0) + c.after)
			if c.waiting != nil {
				require.Equal(w, before, w.requireWaiting(c.waiting...).inQuay())
				require.Equal(w, secrets, w.secretData())
				w.approve()
			}
			w.converge()
			require.NotEqual(w, []any{before, secrets}, []any{w.inQuay(), w.secretData()})
			require.Empty(w, w.org().Status.ApprovalCode)
		})
	}
	run(t, "what Remove finds", func(w *world) {
		w.declare(limit(0)+"unmanagedAccess: Remove").converge().byHand(`PUT /organization/acme/robots/bot {}`, `PUT /organization/acme/team/owners/members/bob`)
		require.Empty(w, w.requireWaiting(`member "bob" of team "owners"`, `robot "bot"`).approve().converge().activeRobots())
	})
	run(t, "a grant that Remove would lower, and no spec raise again", func(w *world) {
		const spec = "unmanagedAccess: Remove\nquayRobots: [{name: ci}]\nquayDefaultPerms: [{name: ci, type: robot%s}]"
		w.declare(limit(0) + fmt.Sprintf(spec, ", role: write")).converge().byHand(`POST /repository {"namespace":"acme","repository":"web","visibility":"private","description":""}`).converge()
		require.Equal(w, "write", w.inQuay().Repositories["web"].UserGrants["acme+ci"])
		w.declare(limit(0) + fmt.Sprintf(spec, "")).settle()
		w.declare(limit(0) + fmt.Sprintf(spec, ", role: write")).converge()
		require.Equal(w, "write", w.inQuay().Repositories["web"].UserGrants["acme+ci"])
	})
}

func (w *world) secretData() map[string]map[string][]byte {
	data := map[string]map[string][]byte{}
	for _, secret := range all[*corev1.Secret](w.store) {
		data[secret.Namespace+"/"+secret.Name] = secret.Data
	}
	return data
}

func TestWaitingAndApproving(t *testing.T) {
	four := func(w *world) *world { return w.declare(limit(2) + robots("aa", "bb", "cc", "dd")).converge() }
	run(t, "up to the limit nothing waits", func(w *world) {
		require.Len(w, four(w).declare(limit(2)+robots("aa", "bb")).converge().activeRobots(), 2)
		require.Nil(w, w.secret("cc"))
		require.Contains(w, w.events(), "SecretDeleted")
	})
	run(t, "past it all wait, the rest converges, and a revert ends that", func(w *world) {
		tokens := four(w).quay.RobotTokens(orgName)
		w.declare(limit(2)+robots("aa")+"quayTeams: [{name: devs}]").requireWaiting(`robot "bb"`, `robot "cc"`, `robot "dd"`).requireVerdict(kstatus.FailedStatus, w.org())
		require.Contains(w, w.inQuay().Teams, "devs")
		require.Equal(w, 3.0, w.seriesByName()["acme quay_operator_waiting_removals"])
		w.requireDelivered("dd", "dd")
		w.declare(limit(2) + robots("aa", "bb", "cc", "dd") + "quayTeams: [{name: devs}]").converge()
		require.Equal(w, tokens, w.quay.RobotTokens(orgName))
	})
	run(t, "batches add up, give the code of the whole, and time approves nothing", func(w *world) {
		code := four(w).declare(limit(2) + robots("aa")).settle().org().Status.ApprovalCode
		four(w).declare(limit(2) + robots("aa", "bb")).converge().elapse(9 * time.Minute)
		w.declare(limit(2) + robots("aa")).requireWaiting(`robot "bb"`).elapse(24 * time.Hour).requireWaiting(`robot "bb"`)
		require.Equal(w, code, w.org().Status.ApprovalCode)
	})
	run(t, "a removal stops counting after ten minutes", func(w *world) {
		four(w).declare(limit(2) + robots("aa", "bb")).converge().elapse(10 * time.Minute)
		require.Empty(w, w.declare(limit(2)).converge().activeRobots())
	})
	run(t, "a code does not cover a list that has grown", func(w *world) {
		four(w).declare(limit(2)+robots("aa")).settle().approve().declare(limit(2)).requireWaiting(`robot "aa"`, `robot "bb"`, `robot "cc"`, `robot "dd"`)
		require.Equal(w, 2, strings.Count(strings.Join(w.events(), " "), api.ReasonApprovalRequired))
	})
	run(t, "nor does an approval that is being carried out", func(w *world) {
		const atOnce = "safeguards: {maxRemovals: 2, keepRobotsFor: 0}"
		four(w).declare(atOnce+robots("aa")).elapse(time.Minute).approve().crashAfter("DELETE", orgPath+"/robots/*")
		require.Equal(w, []string{"aa"}, w.declare(atOnce).requireWaiting(`robot "aa"`).activeRobots())
	})
	run(t, "a code works once", func(w *world) {
		four(w).declare(limit(2)).settle().approve().converge()
		require.Contains(w, w.events(), "Approved")
		for range 3 {
			four(w).declare(limit(2)).requireWaiting(`robot "aa"`, `robot "bb"`, `robot "cc"`, `robot "dd"`).approve().converge()
		}
	})
	run(t, "a code may be typed loosely", func(w *world) {
		code := four(w).declare(limit(2)).settle().org().Status.ApprovalCode
		w.annotate(w.org(), api.ApproveAnnotation, " "+strings.ToUpper(code)+"\n").converge()
	})
	run(t, "the rest of a revert has time to arrive", func(w *world) {
		four(w).declare(limit(2)).settle().declare(limit(2) + robots("aa", "bb", "cc")).elapse(29 * time.Second)
		require.Len(w, w.requireReason(api.ReasonApprovalRequired).activeRobots(), 4)
		require.Len(w, w.elapse(2*time.Second).converge().activeRobots(), 3)
	})
	run(t, "Plan mode shows the code", func(w *world) {
		four(w).declare(limit(2) + "mode: Plan").settle().requireReason(api.ReasonChangesPending)
		require.Len(w, w.org().Status.PendingChanges, 4)
		require.Empty(w, w.approve().declare(limit(2)).converge().activeRobots())
	})
	run(t, "an attachment shows that its own removal waits", func(w *world) {
		w.declare(limit(0)).attach("quayTeams: [{name: devs, members: [bob]}, {name: ops}]").converge().attach("quayTeams: [{name: devs}]").settle()
		require.Equal(w, api.ReasonApprovalRequired, readyOf(find[*api.QuayTeam](w, "acme-devs")).Reason)
		require.Equal(w, api.ReasonConverged, readyOf(find[*api.QuayTeam](w, "acme-ops")).Reason)
	})
	run(t, "nor does it work again after another", func(w *world) {
		w.declare(limit(0) + robots("aa", "bb")).converge()
		first := w.declare(limit(0) + robots("bb")).settle().org().Status.ApprovalCode
		w.approve().converge().declare(limit(0) + robots("aa", "bb")).converge().elapse(time.Hour)
		w.declare(limit(0) + robots("aa")).settle().approve().converge()
		// The second commit is reverted, its annotation included.
		w.annotate(w.org(), api.ApproveAnnotation, first).declare(limit(0) + robots("aa", "bb")).converge().elapse(time.Hour)
		require.Contains(w, w.declare(limit(0)+robots("bb")).settle().activeRobots(), "aa")
	})
	run(t, "a Secret that waits follows its token", func(w *world) {
		w.declare(limit(0) + robots("ci")).converge().declare(limit(0)).requireWaiting(`robot "ci"`).byHand("POST /organization/acme/robots/ci/regenerate")
		w.elapse(time.Hour).requireDelivered("ci", "ci")
	})
}

func TestWhichSafeguardsAreInForce(t *testing.T) {
	for name, c := range map[string]struct{ connection, own string }{
		"the connection's":   {"safeguards: {maxRemovals: 0}", limit(9)},
		"the organization's": {"safeguards: {maxRemovals: 9}", limit(0)},
	} {
		run(t, name+" are stricter", func(w *world) {
			w.connect(c.connection)
			w.declare("connectionRef: {name: central}\n" + c.own + robots("aa")).converge()
			w.declare("connectionRef: {name: central}\n" + c.own).requireWaiting(`robot "aa"`)
		})
	}
	run(t, "a slip that drops them too changes nothing, however long it stands", func(w *world) {
		w.declare(limit(0) + robots("aa")).converge().declare("{}").elapse(24 * time.Hour).requireWaiting(`robot "aa"`)
	})
	run(t, "looser ones apply after ten quiet minutes", func(w *world) {
		w.declare(limit(0) + robots("aa", "bb")).converge().declare(robots("aa", "bb")).elapse(9 * time.Minute)
		w.declare(robots("aa")).requireWaiting(`robot "bb"`).approve().converge().elapse(9 * time.Minute)
		require.NotNil(w, w.org().Status.Safeguards.MaxRemovals, "a removal starts the ten minutes again")
		require.Zero(w, w.elapse(time.Minute+time.Second).converge().org().Status.Safeguards.Safeguards)
		require.Empty(w, w.declare("{}").converge().activeRobots())
	})
	run(t, "without them, status records nothing", func(w *world) {
		require.Zero(w, w.declare(robots("aa")).converge().declare("{}").converge().org().Status.Safeguards)
	})
}
