package controller_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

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

const (
	open           = "allowAttachments: {namespaceSelector: {}}\n"
	openToAdoption = "allowAttachments: {namespaceSelector: {}, adoptionPolicy: Adopt}\n"
)

func TestADeletedQuayRepositoryWithImages(t *testing.T) {
	attach := func(w *world) *api.QuayRepository {
		_ = w.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "app"}}) // It may be there already.
		w.add(&api.QuayRepository{ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: "web"}, Spec: api.QuayRepositorySpec{
			OrganizationRef:    api.OrganizationReference{LocalReference: api.LocalReference{Name: orgName}, Namespace: namespace},
			RepositorySettings: api.RepositorySettings{Perms: []api.Permission{{Name: "bob"}}},
		}})
		return all[*api.QuayRepository](w.settle().store)[0]
	}
	deleted := func(w *world) *world {
		web := attach(w.declare(open))
		w.byHand("PUSH acme web").remove(web)
		w.converge().restart()
		require.NotContains(w, w.converge().inQuay().Repositories["web"].UserGrants, "bob")
		return w
	}
	run(t, "is resumed from its namespace", func(w *world) {
		require.Equal(w, api.ReasonConverged, readyOf(attach(deleted(w))).Reason)
		require.Equal(w, "read", w.inQuay().Repositories["web"].UserGrants["bob"])
	})
	run(t, "is not inherited by a later namespace of that name", func(w *world) {
		deleted(w).remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "app"}})
		require.Equal(w, api.ReasonNotAllowed, readyOf(attach(w)).Reason)
		require.NotContains(w, w.inQuay().Repositories["web"].UserGrants, "bob")
	})
	run(t, "is deleted once it is empty", func(w *world) {
		require.Empty(w, deleted(w).byHand("DELETE /repository/acme/web/tag/latest").sleepDays(15).runWorkers().converge().inQuay().Repositories)
	})
}

func TestAnApplicationWhoseNameIsCutShortWaitsWithTheRemoval(t *testing.T) {
	const whole, cut = "quayApplications: [{name: portal}]", "quayApplications: [{name: por, secret: {name: app}}, {name: other}]"
	names := func(w *world) (names []string) {
		for _, app := range w.inQuay().Applications {
			names = append(names, app.Name)
		}
		return names
	}
	run(t, "and comes with the approval", func(w *world) {
		require.ElementsMatch(w, []string{"portal", "other"}, names(w.declare(whole).converge().declare(cut).requireWaiting(`application "portal"`)))
		require.Nil(w, w.secret("app"))
		require.ElementsMatch(w, []string{"por", "other"}, names(w.approve().converge()))
		require.NotNil(w, w.secret("app"))
	})
}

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
		require.EqualValues(w, find[*api.QuayRobot](w, "acme-ci").UID, w.secret("push").Labels[holderLabel])
	})
	run(t, "keeps its Secret beside an invalid successor", func(w *world) {
		deleted(w).attach("quayRobots: [{name: ci, rotateEvery: 0s}]").converge().requireDelivered("push", "ci")
	})
	run(t, "goes with its Secret once approved", func(w *world) {
		require.Empty(w, deleted(w).approve().converge().activeRobots())
		require.Nil(w, w.secret("push"))
		require.Empty(w, w.linked("builder"))
	})
	run(t, "gets back a Secret that someone deletes", func(w *world) {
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
	run(t, "does not pass to another tenant", func(w *world) {
		first := w.declare(limit(0)+openToAdoption).addTenant("first", "ci")
		token := w.converge().token("ci")
		w.remove(first)
		w.requireWaiting(`robot "ci"`).add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "other"}})
		w.add(&api.QuayRobot{ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "rival"}, Spec: first.Spec})
		w.settle()
		require.Contains(w, w.secretData(), "app/pull", "the Secret that waited stays without approval")
		require.NotContains(w, w.secretData(), "other/pull")
		require.NotEqual(w, token, w.approve().settle().converge().token("ci"))
		require.Contains(w, w.secretData(), "other/pull")
	})
	run(t, "keeps its Secret through a restore", func(w *world) {
		w.declare(limit(0)).attach(robots("ci") + "quayTeams: [{name: devs}]").converge().remove(find[*api.QuayRobot](w, "acme-ci"))
		org := w.requireWaiting(`robot "ci"`).org()
		delete(w.objects, idOf(org))
		w.restart()
		w.round()
		w.restore(org, true, true).requireWaiting(`robot "ci"`).requireDelivered("ci", "ci")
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
	run(t, "restores the Secrets that someone deletes, and says how to undo it", func(w *world) {
		secrets := w.addAccounts("builder").declare(spec).attach(robots("cd")).converge().byHand("PUSH acme web").secretData()
		for _, object := range []client.Object{w.org(), find[*api.QuayRobot](w, "acme-cd"), w.secret("push"), w.secret("portal"), w.secret("cd")} {
			w.remove(object)
		}
		w.settle().requireReason(api.ReasonHasImages).requireIdle()
		require.Equal(w, secrets, w.secretData())
		require.Equal(w, []string{"push"}, w.linked("builder"))
		require.Regexp(w, "is being deleted.*To undo", w.ready().Message)

		require.Nil(w, w.declare("deletionPolicy: Orphan").settle().org())
		require.Equal(w, []string{"push"}, w.linked("builder"))
		require.Equal(w, secrets, w.secretData())
		require.Equal(w, secrets, w.declare(spec).attach(robots("cd")).converge().secretData())
	})
	run(t, "counts a cache and default permissions too", func(w *world) {
		w.declare(limit(0) + "quayDefaultPerms: [{name: bob}]\nquayProxyCache: {registry: quay.io}").converge().remove(w.org())
		w.requireWaiting(`default permission "user/bob"`, "proxy cache")
	})
	run(t, "keeps an attached robot's Secret though Quay fails at first", func(w *world) {
		w.declare(limit(0) + "quayRepositories: [{name: web}]").attach(robots("cd")).converge().byHand("PUSH acme web")
		w.remove(w.org())
		w.remove(find[*api.QuayRobot](w, "acme-cd"))
		w.quay.Inject(quaytest.Fault{Method: http.MethodGet, Path: orgPath, Kind: quaytest.ServerError, Times: 1})
		w.elapse(time.Hour).requireReason(api.ReasonHasImages).requireDelivered("cd", "cd")
	})
}
