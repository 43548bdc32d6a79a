package controller_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestWhatIsMeantToStayIsSpared(t *testing.T) {
	for name, dismantle := range map[string]func(*world){
		"namespace": (*world).terminateNamespace,
		"CRD":       func(w *world) { w.remove(crd("quayrobots")) },
	} {
		run(t, "Remove spares a robot that is orphaned with its "+name, func(w *world) {
			token := w.declare("{deletionPolicy: Orphan, unmanagedAccess: Remove}").attach("quayRobots: [{name: ci}]").converge().token("ci")
			dismantle(w)
			w.remove(find[*api.QuayRobot](w, "acme-ci"))
			w.settle().settle()
			require.Nil(w, find[*api.QuayRobot](w, "acme-ci"))
			require.Equal(w, token, w.token("ci"))
		})
	}
	run(t, "Remove spares another namespace's robot after the status is lost", func(w *world) {
		w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "app"}})
		w.add(&api.QuayRobot{
			ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: "ci"},
			Spec:       api.QuayRobotSpec{OrganizationRef: api.OrganizationReference{LocalReference: api.LocalReference{Name: orgName}, Namespace: namespace}},
		})
		token := w.declare("{unmanagedAccess: Remove, allowAttachments: {namespaceSelector: {}}}").converge().token("ci")
		require.NotEmpty(w, token)
		restored := w.org()
		restored.Status = api.QuayOrganizationStatus{}
		w.put(restored)
		require.Equal(w, token, w.settle().settle().token("ci"))
	})
	run(t, "deleting a team's resource spares a team that Quay's state made NotAllowed", func(w *world) {
		w.connect("")
		w.declare("connectionRef: {name: central}").attach("quayTeams: [{name: devs}]").converge()
		w.byHand(`PUT /organization/acme/team/devs {"role":"admin"}`).settle()
		team := find[*api.QuayTeam](w, "acme-devs")
		require.Equal(w, api.ReasonNotAllowed, team.Status.Condition(api.ConditionReady).Reason)
		w.remove(team)
		require.Contains(w, w.settle().inQuay().Teams, "devs")
		require.Nil(w, find[*api.QuayTeam](w, "acme-devs"))
	})
	run(t, "a user that was adopted under other credentials keeps its password through a connection", func(w *world) {
		before := w.quay.Users()["bob"].Password
		w.declare("{adoptionPolicy: Adopt, quayUsers: [{username: bob}]}").converge().connect("allow: [Users]")
		w.declare("{connectionRef: {name: central}, quayUsers: [{username: bob, password: taken-over-1}]}").converge()
		require.Equal(w, before, w.quay.Users()["bob"].Password)
		require.Contains(w, w.ready().Message, "was not created by this resource")
	})
	run(t, "a Secret stays with the robot that holds it", func(w *world) {
		w.declare("{}").attach("quayRobots: [{name: first, secret: {name: pull}}]").converge()
		w.declare("quayRobots: [{name: second, secret: {name: pull}}]").settle().requireReason(api.ReasonConflict).requireDelivered("pull", "first")
		w.attach("quayRobots: [{name: first}]").converge().requireDelivered("pull", "second")
	})
}

func TestCredentialsAreHeldWhileAnyDeletionNeedsThem(t *testing.T) {
	run(t, "for the attachments of an organization that would be orphaned", func(w *world) {
		w.declare("deletionPolicy: Orphan").attach("quayTeams: [{name: devs}]").converge()
		w.remove(w.secret("quay"))
		w.remove(find[*api.QuayTeam](w, "acme-devs"))
		w.round()
		require.NotContains(w, w.inQuay().Teams, "devs")
		require.Nil(w, w.secret("quay"))
	})
	run(t, "and a held Secret is looked at again unasked", func(w *world) {
		w.declare("{}").converge().remove(w.secret("quay"))
		result, err := w.operator.SecretGuard.Reconcile(w.Context(), request(namespace, "quay"))
		require.NoError(w, err)
		require.Positive(w, result.RequeueAfter)
	})
}

func TestARotateAnnotationThatReturnsToAnEarlierValueRotatesAgain(t *testing.T) {
	run(t, "ci, deploy, ci", func(w *world) {
		w.declare("quayRobots: [{name: ci}, {name: deploy}]").converge()
		for _, value := range []string{"ci", "deploy", "ci"} {
			w.annotate(w.org(), api.RotateAnnotation, value).converge().requireIdle()
		}
		require.Equal(w, map[string]int{"ci": 2, "deploy": 1}, w.rotations)
	})
}

func TestDriftIsToldApartBesideALastingProblem(t *testing.T) {
	run(t, "an unknown member", func(w *world) {
		w.declare("quayTeams: [{name: devs, members: [dora]}, {name: ops}]").settle().requireReason(api.ReasonPartiallyApplied)
		w.byHand("DELETE /organization/acme/team/ops").settle()
		w.byHand(`POST /superuser/users/ {"username":"dora","email":"dora@example.test"}`).converge()
		require.ElementsMatch(w, []string{"Applied", "PartiallyApplied", "DriftRepaired", "Applied"}, w.events())
	})
}

func TestRemoveSparesWhatAnOrphanedRepositoryHas(t *testing.T) {
	const spec = `quayRepositories: [{name: web, perms: [{name: bob}],
  notifications: [{title: pushes, event: repo_push, method: quay_notification, target: {kind: team, name: security}}]}]`
	for _, then := range []string{"Remove", "Report"} {
		run(t, "orphaned under "+then, func(w *world) {
			w.declare("{}").converge().byHand(`PUT /organization/acme/team/security {"role":"member"}`)
			before := w.attach(spec).declare("unmanagedAccess: " + then).converge().inQuay()
			web := find[*api.QuayRepository](w, "acme-web")
			web.Spec.DeletionPolicy = api.DeletionOrphan
			w.apply(web)
			w.remove(web)
			require.Equal(w, before, w.converge().declare("unmanagedAccess: Remove").converge().inQuay())
		})
	}
}
