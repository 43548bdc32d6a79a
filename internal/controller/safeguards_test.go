package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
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
			"quayTeams: [{name: devs, members: [bob]}]\nquayRepositories: [{name: web, perms: [{name: devs, type: team}]}]",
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
		"a mirror's list of tags that is cut short": {
			fmt.Sprintf(repositoryMirror, ""), strings.Replace(fmt.Sprintf(repositoryMirror, ""), "[a, b]", "[a]", 1), []string{`mirrored tags "b" of repository "web"`}},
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
		require.Empty(w, w.requireWaiting(`member "bob" of team "owners"`, `robot "bot"`).approve().converge().inQuay().Robots)
	})
	run(t, "a prune policy that has lost its pattern", func(w *world) {
		w.declare(limit(0) + "quayPrune: [{method: date, value: 2w, tagPattern: pr}]").converge()
		w.declare(limit(0) + "quayPrune: [{method: date, value: 2w}]").settle().requireReason(api.ReasonApprovalRequired).requireIdle()
		require.Empty(w, w.elapse(time.Hour).inQuay().Prune)
		require.Len(w, w.approve().converge().inQuay().Prune, 1)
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
		require.Len(w, four(w).declare(limit(2)+robots("aa", "bb")).converge().inQuay().Robots, 2)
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
		require.Empty(w, w.declare(limit(2)).converge().inQuay().Robots)
	})
	run(t, "a code does not cover a list that has grown", func(w *world) {
		four(w).declare(limit(2)+robots("aa")).settle().approve().declare(limit(2)).requireWaiting(`robot "aa"`, `robot "bb"`, `robot "cc"`, `robot "dd"`)
		require.Equal(w, 2, strings.Count(strings.Join(w.events(), " "), api.ReasonApprovalRequired))
	})
	run(t, "nor does an approval that is being carried out", func(w *world) {
		four(w).declare(limit(2)+robots("aa")).settle().approve().crashAfter("DELETE", orgPath+"/robots/*")
		require.Equal(w, []string{"aa"}, names(w.declare(limit(2)).requireWaiting(`robot "aa"`).inQuay().Robots))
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
		require.Len(w, w.requireReason(api.ReasonApprovalRequired).inQuay().Robots, 4)
		require.Len(w, w.elapse(2*time.Second).converge().inQuay().Robots, 3)
	})
	run(t, "Plan mode shows the code", func(w *world) {
		four(w).declare(limit(2) + "mode: Plan").settle().requireReason(api.ReasonChangesPending)
		require.Len(w, w.org().Status.PendingChanges, 4)
		require.Empty(w, w.approve().declare(limit(2)).converge().inQuay().Robots)
	})
	run(t, "an attachment shows that its own removal waits", func(w *world) {
		w.declare(limit(0)).attach("quayTeams: [{name: devs, members: [bob]}, {name: ops}]").converge().attach("quayTeams: [{name: devs}]").settle()
		require.Equal(w, api.ReasonApprovalRequired, readyOf(find[*api.QuayTeam](w, "acme-devs")).Reason)
		require.Equal(w, api.ReasonConverged, readyOf(find[*api.QuayTeam](w, "acme-ops")).Reason)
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
		require.Zero(w, w.elapse(time.Minute+time.Second).converge().org().Status.Safeguards)
		require.Empty(w, w.declare("{}").converge().inQuay().Robots)
	})
	run(t, "without them, status records nothing", func(w *world) {
		require.Zero(w, w.declare(robots("aa")).converge().declare("{}").converge().org().Status.Safeguards)
	})
}

// addTenant applies a QuayRobot in the namespace app.
func (w *world) addTenant(name, robot string) *api.QuayRobot {
	_ = w.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "app"}}) // It may be there already.
	resource := &api.QuayRobot{ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: name}, Spec: api.QuayRobotSpec{
		OrganizationRef: api.OrganizationReference{LocalReference: api.LocalReference{Name: orgName}, Namespace: namespace}, Name: robot,
		RobotSettings: api.RobotSettings{Secret: &api.PullSecret{LocalReference: api.LocalReference{Name: "pull"}}},
	}}
	w.add(resource)
	return resource
}

const open = "allowAttachments: {namespaceSelector: {}}\n"

func TestADeletedAttachmentWhoseRemovalWaits(t *testing.T) {
	const linked = "quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]"
	deleted := func(w *world) *world {
		w.addAccounts("builder").declare(limit(0)).attach(linked).converge().remove(find[*api.QuayRobot](w, "acme-ci"))
		require.Empty(w, all[api.Attachment](w.requireWaiting(`robot "ci"`).store), "its finalizer goes at once")
		w.requireDelivered("push", "ci")
		require.Equal(w, []string{"push"}, w.linked("builder"))
		return w
	}
	run(t, "is resumed by a resource of its name", func(w *world) {
		token := deleted(w).token("ci")
		require.Equal(w, token, w.attach(linked).converge().token("ci"))
		require.True(w, metav1.IsControlledBy(w.secret("push"), find[*api.QuayRobot](w, "acme-ci")))
	})
	run(t, "keeps its Secret beside an invalid successor", func(w *world) {
		deleted(w).attach("quayRobots: [{name: ci, rotateEvery: 0s}]").converge().requireDelivered("push", "ci")
	})
	run(t, "goes with its Secret once approved", func(w *world) {
		require.Empty(w, deleted(w).approve().converge().inQuay().Robots)
		require.Nil(w, w.secret("push"))
		require.Empty(w, w.linked("builder"))
	})
	run(t, "gets back the Secret that a foreground deletion took", func(w *world) {
		w.declare(limit(0)).attach(linked).converge().remove(find[*api.QuayRobot](w, "acme-ci"))
		w.remove(w.secret("push"))
		w.requireWaiting(`robot "ci"`).requireDelivered("push", "ci")
	})
	run(t, "keeps its deletion policy", func(w *world) {
		w.declare(limit(0)).attach("quayRepositories: [{name: web}]").converge().byHand("PUSH acme web")
		web := find[*api.QuayRepository](w, "acme-web")
		web.Spec.DeletionPolicy = api.DeletionDelete
		w.apply(web)
		w.remove(web)
		require.Empty(w, w.requireWaiting(`repository "web"`).approve().converge().inQuay().Repositories)
	})
	run(t, "is resumed from another namespace, but only under its name", func(w *world) {
		first := w.declare(limit(0)+open).addTenant("first", "ci")
		w.converge().remove(first)
		rival := w.requireWaiting(`robot "ci"`).addTenant("rival", "ci")
		w.requireWaiting(`robot "ci"`).remove(rival)
		w.addTenant("first", "ci")
		require.Equal(w, api.ReasonConverged, readyOf(all[*api.QuayRobot](w.converge().store)[0]).Reason)
	})
	run(t, "is orphaned if its namespace is being deleted", func(w *world) {
		robot := w.declare(limit(0)+open+"unmanagedAccess: Remove").addTenant("ci", "ci")
		w.converge().put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "app", DeletionTimestamp: new(metav1.Now()), Finalizers: []string{"kubernetes"}}})
		w.remove(robot)
		require.Empty(w, all[api.Attachment](w.settle().store))
		require.Equal(w, []string{`robot "ci"`}, w.converge().org().Status.Unmanaged)
		require.Equal(w, 1.0, w.forcedOrphans())
	})
}

func TestKeptRobots(t *testing.T) {
	const (
		keep = "safeguards: {keepRobotsFor: 7d}\n"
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
		w.declare(keep+used).converge().byHand(`PUT /organization/acme/team/devs/members/acme+ci`, `PUT /repository/acme/api/permissions/user/acme+ci {"role":"admin"}`,
			`POST /organization/acme/prototypes {"role":"read","delegate":{"kind":"user","name":"acme+ci"}}`,
			`POST /organization/acme/robots/ci/federation [{"issuer":"https://a","subject":"b"}]`)
		return requireKept(w.declare(keep + rest).converge())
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
	run(t, "a dropped field does not bring the date forward", func(w *world) {
		requireKept(kept(w).declare(rest).elapse(time.Hour).converge())
		require.Zero(w, w.org().Status.Safeguards)
	})
	run(t, "the same resource gets its old token back", func(w *world) {
		token := kept(w).token("ci")
		require.Equal(w, token, w.declare(keep+used).converge().token("ci"))
		w.requireDelivered("push", "ci")
		w.sleepDays(8)
		require.Contains(w, w.converge().inQuay().Robots, "ci")
	})
	run(t, "so does an attachment of the same name", func(w *world) {
		token := w.declare(keep).attach(robots("ci")).converge().token("ci")
		w.remove(find[*api.QuayRobot](w, "acme-ci"))
		require.Nil(w, w.converge().secret("ci"))
		require.Equal(w, token, w.attach(robots("ci")).converge().token("ci"))
	})
	run(t, "another gets neither the old token nor access for it", func(w *world) {
		kept(w).attach(robots("ci")).declare(keep + "quayTeams: [{name: devs, members: [acme+ci]}]\nquayRepositories: [{name: web}, {name: api}]")
		w.quay.Inject(quaytest.Fault{Path: "*/regenerate", Kind: quaytest.ServerError, Times: 2})
		for range 2 {
			w.reconcile()
			require.Nil(w, w.secret("ci"))
			require.Empty(w, w.inQuay().Teams["devs"].Members)
		}
		w.converge().requireDelivered("ci", "ci")
		require.Equal(w, map[string]int{"ci": 1}, w.rotations)
	})
	run(t, "nothing grants to one", func(w *world) {
		w.declare(keep + used).converge().declare(keep + "quayTeams: [{name: devs, members: [acme+ci]}]\nquayRepositories: [{name: web, perms: [{name: ci, type: robot}]}, {name: api}]")
		requireKept(w.settle().requireReason(api.ReasonPartiallyApplied).requireIdle())
		requireKept(w.byHand(`PUT /repository/acme/api/permissions/user/acme+ci {"role":"read"}`).settle())
	})
	run(t, "one that Remove took is free again under Report", func(w *world) {
		w.declare(keep + "unmanagedAccess: Remove").converge().byHand(`PUT /organization/acme/robots/ci {}`)
		requireKept(w.converge()).declare(keep).converge().sleepDays(8)
		require.Equal(w, []string{`robot "ci"`}, w.converge().org().Status.Unmanaged)
	})
	run(t, "its later deletion needs no second approval", func(w *world) {
		const both = "safeguards: {maxRemovals: 0, keepRobotsFor: 1h}\n"
		w.declare(both + used).converge().declare(both + rest).requireWaiting(`robot "ci"`).approve()
		require.Empty(w, requireKept(w.converge()).elapse(time.Hour+time.Second).converge().inQuay().Robots)
	})
}

func TestADeletionThatWaits(t *testing.T) {
	const spec = "quayRepositories: [{name: web}]\nquayApplications: [{name: portal, secret: {name: portal}}]\nquayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]"
	run(t, "counts the organization's items", func(w *world) {
		w.declare(limit(2) + spec).converge().remove(w.org())
		w.requireWaiting(`application "portal"`, `repository "web"`, `robot "ci"`)
		require.Nil(w, w.approve().settle().org())
		require.Empty(w, w.quay.Organizations())
	})
	run(t, "but not under Delete", func(w *world) {
		w.declare(limit(0) + "deletionPolicy: Delete\n" + spec).converge().remove(w.org())
		require.Empty(w, w.settle().quay.Organizations())
	})
	run(t, "never traps a namespace", func(w *world) {
		w.declare(limit(0) + spec).converge().terminateNamespace()
		w.remove(w.org())
		w.reconcile()
		require.Nil(w, w.org())
		require.Contains(w, w.inQuay().Robots, "ci")
	})
	run(t, "keeps its workloads pulling after a foreground deletion, and says how to undo it", func(w *world) {
		secrets := w.addAccounts("builder").declare(spec).attach(robots("cd")).converge().byHand("PUSH acme web").secretData()
		for _, object := range []client.Object{w.org(), find[*api.QuayRobot](w, "acme-cd"), w.secret("push"), w.secret("portal"), w.secret("cd")} {
			w.remove(object)
		}
		w.settle().requireReason(api.ReasonHasImages).requireIdle()
		require.Equal(w, secrets, w.secretData())
		require.Equal(w, []string{"push"}, w.linked("builder"))
		require.Regexp(w, "is being deleted.*To undo", w.ready().Message)

		require.Nil(w, w.declare("deletionPolicy: Orphan").settle().org())
		require.Empty(w, w.linked("builder"))
		require.Len(w, w.secretData(), len(secrets)-3, "the Secrets go with the resource")
		require.Equal(w, secrets, w.declare(spec).attach(robots("cd")).converge().secretData())
	})
}
