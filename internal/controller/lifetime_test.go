package controller_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	holderLabel = api.Group + "/held-by"

	listedRobot = "quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]\n"
	household   = open + listedRobot + "quayApplications: [{name: portal, secret: {name: portal}}]\nquayRepositories: [{name: web}]\n"
)

// delivered returns each delivered Secret with its UID and data, and each link.
func (w *world) delivered() map[string]string {
	found := map[string]string{}
	for _, secret := range all[*corev1.Secret](w.store) {
		if len(delivery.DeliveredFor(secret)) > 0 {
			found[secret.Namespace+"/"+secret.Name] = string(secret.UID) + string(secret.Data[corev1.DockerConfigJsonKey]) + fmt.Sprint(extrasOf(secret).Data, api.ExtrasOn(secret))
		}
	}
	for _, account := range all[*corev1.ServiceAccount](w.store) {
		for _, secret := range w.linksOf(account) {
			found[account.Namespace+"/"+secret+" link"] = account.Name
		}
	}
	return found
}

// family is an organization with a robot's Secret shop/push and a client Secret shop/portal, a QuayRobot with the
// Secret app/pull, and that robot's copy dev/images. Each pull Secret is linked.
type family struct {
	*world
	app, dev consumer
}

func (w *world) family() family {
	f := family{world: w.addAccounts("builder"), app: w.consumer("app"), dev: w.consumer("dev")}
	f.applyAll("")
	require.Len(w, w.converge().delivered(), 7)
	return f
}

func (f family) applyAll(fields string) {
	f.declare(fields + household).apply(robotIn(f.app))
	f.dev.asks("")
}

func robotIn(c consumer) *api.QuayRobot {
	robot := &api.QuayRobot{ObjectMeta: c.named("pull")}
	robot.Spec.OrganizationRef.Name, robot.Spec.OrganizationRef.Namespace = orgName, namespace
	robot.Spec.Secret = &api.PullSecret{LocalReference: api.LocalReference{Name: "pull"}, ServiceAccounts: []string{"default"}}
	robot.Spec.ShareWith = &metav1.LabelSelector{MatchLabels: map[string]string{"quay": "enabled"}}
	return robot
}

func (f family) robot() *api.QuayRobot { return in[*api.QuayRobot](f.app, "QuayRobot", "pull") }

func (f family) deleteWith(fields string, resources ...api.Resource) {
	f.declare(fields + household)
	for _, resource := range resources {
		f.remove(resource)
	}
}

func (f family) orphanRobot() {
	f.deleteWith("suspend: true\n", f.robot())
	f.settle().declare(household).converge()
}

func (f family) uninstall(plurals ...string) {
	for _, plural := range plurals {
		f.remove(crd(plural))
	}
}

// asReleased gives the Secrets the owner references of release 0.2.0, and takes away the marks and the finalizer that it lacked.
func (f family) asReleased() {
	for _, secret := range all[*corev1.Secret](f.store) {
		for _, owner := range all[api.Resource](f.store) {
			if secret.Labels[holderLabel] == string(owner.GetUID()) {
				secret.OwnerReferences = []metav1.OwnerReference{
					{APIVersion: api.GroupVersion.String(), Kind: kindOf(owner), Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)},
				}
			}
		}
		delete(secret.Labels, holderLabel)
		delete(secret.Annotations, api.Group+"/origin")
	}
	all[*api.QuayPullSecret](f.store)[0].Finalizers = nil
	f.restart()
}

// ending is a way for a resource or a robot to go.
type ending struct {
	happens func(family)
	// gone holds the starts of the names of what goes. All else stays as it was.
	gone []string
}

func endings() map[string]ending {
	everything, ofTheRobot, theCopy := []string{"shop/", "app/", "dev/"}, []string{"app/", "dev/"}, []string{"dev/"}
	return map[string]ending{
		"Orphan":                        {happens: func(f family) { f.deleteWith("deletionPolicy: Orphan\n", f.org()) }},
		"Orphan, with the QuayRobot":    {happens: func(f family) { f.deleteWith("deletionPolicy: Orphan\n", f.org(), f.robot()) }},
		"a suspended deletion":          {happens: func(f family) { f.deleteWith("suspend: true\n", f.org(), f.robot()) }},
		"a deletion in Plan mode":       {happens: func(f family) { f.deleteWith("mode: Plan\n", f.org(), f.robot()) }},
		"a deletion in Reference mode":  {happens: func(f family) { f.deleteWith(reference, f.org(), f.robot()) }},
		"a deletion that waits":         {happens: func(f family) { f.byHand("PUSH acme web"); f.deleteWith("", f.org(), f.robot()) }},
		"a removal that waits":          {happens: func(f family) { f.deleteWith(limit(0), f.robot()) }},
		"an orphaned QuayRobot":         {happens: family.orphanRobot},
		"a QuayRobot that is refused":   {happens: func(f family) { f.declare(strings.TrimPrefix(household, open)).remove(f.robot()) }},
		"an uninstall of one kind":      {happens: func(f family) { f.uninstall("quayrobots"); f.remove(f.robot()) }},
		"a finalizer removed by hand":   {happens: func(f family) { delete(f.objects, idOf(f.org())) }},
		"a copy that is restored first": {happens: func(f family) { delete(f.objects, idOf(f.dev.resource())) }},
		"a forced orphaning": {happens: func(f family) {
			f.byHand("PUSH acme web").terminateNamespace()
			f.remove(f.org())
			require.Nil(f, f.settle().org())
		}},
		"an uninstall": {happens: func(f family) {
			f.serveCopies() // A QuayPullSecret of a release has no finalizer until then.
			f.uninstall("quayorganizations", "quayrobots", "quaypullsecrets")
			f.deleteWith("deletionPolicy: Delete\n", f.org(), f.robot(), f.dev.resource())
			require.Empty(f, all[api.Resource](f.settle().store))
		}},
		"a successor that declares nothing": {happens: func(f family) {
			f.deleteWith("deletionPolicy: Orphan\n", f.org(), f.robot())
			f.settle().declare("{}")
		}},

		"the spec stops asking": {gone: []string{"shop/"}, happens: func(f family) {
			f.declare(open + "quayRobots: [{name: ci}]\nquayApplications: [{name: portal}]")
		}},
		"consent ends":                  {gone: theCopy, happens: func(f family) { f.dev.label("no") }},
		"the QuayPullSecret's deletion": {gone: theCopy, happens: func(f family) { f.settle().remove(f.dev.resource()) }},
		"the robot is kept":             {gone: ofTheRobot, happens: func(f family) { f.remove(f.robot()) }},
		"the robot is deleted": {gone: ofTheRobot, happens: func(f family) {
			const atOnce = "safeguards: {keepRobotsFor: 0s}\n"
			f.declare(atOnce + household).elapse(11 * time.Minute)
			f.deleteWith(atOnce, f.robot())
		}},
		"its removal is approved": {gone: ofTheRobot, happens: func(f family) {
			f.deleteWith(limit(0), f.robot())
			f.settle().approve()
		}},
		"an orphaned robot is deleted by hand": {gone: ofTheRobot, happens: func(f family) {
			f.orphanRobot()
			f.byHand("DELETE /organization/acme/robots/pull")
		}},
		"the robot moves to the organization's namespace": {gone: ofTheRobot, happens: func(f family) {
			f.declare(strings.Replace(household, "quayRobots: [", "quayRobots: [{name: pull}, ", 1))
		}},
		"the organization is deleted":       {gone: everything, happens: func(f family) { f.deleteWith("", f.org()) }},
		"that, with the QuayRobot":          {gone: everything, happens: func(f family) { f.deleteWith("", f.org(), f.robot()) }},
		"that, with an orphaned robot":      {gone: everything, happens: func(f family) { f.orphanRobot(); f.remove(f.org()) }},
		"that, after it has gone from Quay": {gone: everything, happens: func(f family) { f.byHand("DELETE /organization/acme").remove(f.org()) }},
		"a deletion that waited goes ahead": {gone: everything, happens: func(f family) {
			f.byHand("PUSH acme web")
			f.deleteWith("", f.org(), f.robot())
			f.settle().requireReason(api.ReasonHasImages).declare("deletionPolicy: Delete")
		}},
	}
}

// begin lets the ending happen to a new family, and returns what must be left once the operator has dealt with it.
func (e ending) begin(w *world, prepare func(family)) map[string]string {
	f := w.family()
	left := w.delivered()
	maps.DeleteFunc(left, func(name, _ string) bool {
		return slices.ContainsFunc(e.gone, func(start string) bool { return strings.HasPrefix(name, start) })
	})
	prepare(f)
	e.happens(f)
	w.forgetRequests()
	return left
}

func TestASecretLivesAsLongAsItsRobot(t *testing.T) {
	for name, e := range endings() {
		for since, prepare := range map[string]func(family){"": func(family) {}, ", just after an upgrade": family.asReleased} {
			var points []point
			run(t, name+since, func(w *world) {
				left := e.begin(w, prepare)
				points = w.settle().points()
				require.Equal(w, left, w.delivered())
				if name == "the robot is deleted" {
					require.Empty(w, w.token("pull"))
				}

				time.Sleep(time.Hour)
				w.restart()
				if later := w.settle().delivered(); name == "consent ends" {
					require.ElementsMatch(w, slices.Collect(maps.Keys(left)), slices.Collect(maps.Keys(later)), "later, with a new token")
				} else {
					require.Equal(w, left, later, "later")
				}
			})
			for _, at := range slices.DeleteFunc(points, func(at point) bool { return strings.HasPrefix(at.request, http.MethodGet) }) {
				run(t, fmt.Sprint(name, since, ", with a crash after ", at), func(w *world) {
					left := e.begin(w, prepare)
					w.settleThrough(crash, at)
					require.Equal(w, left, w.delivered())
				})
			}
		}
	}
}

func TestWhoMayTakeTheSecretOfAnOrphan(t *testing.T) {
	const adopting = "allowAttachments: {namespaceSelector: {}, adoptionPolicy: Adopt}\n"
	orphaned := func(w *world) (family, map[string]string) {
		f := w.family()
		f.deleteWith("deletionPolicy: Orphan\n", f.org(), f.robot())
		return f, w.settle().delivered()
	}
	successor := func(w *world, name, spec string) *api.QuayOrganization {
		w.use(specs.Organization(name, spec))
		_, err := w.operator.Organizations.Reconcile(w.Context(), request(namespace, name))
		require.NoError(w, err)
		return find[*api.QuayOrganization](w, name)
	}
	run(t, "the same resources, with no change of data", func(w *world) {
		f, before := orphaned(w)
		w.declare(strings.Replace(household, open, adopting, 1)).apply(robotIn(f.app))
		require.Equal(w, before, w.converge().delivered())
		f.dev.isServed()

		w.annotate(w.org(), api.RotateAnnotation, "ci").converge().requireDelivered("push", "ci")
		require.Equal(w, map[string]int{"ci": 1}, w.rotations)
	})
	run(t, "a renamed resource, which also takes over its links", func(w *world) {
		orphaned(w)
		before := w.secret("push")
		renamed := successor(w, "renamed", "{quayOrgName: acme, takeOverFrom: cluster/shop/acme, quayRobots: [{name: ci, secret: {name: push}}]}")
		require.Equal(w, api.ReasonConverged, readyOf(renamed).Reason)
		require.Equal(w, []string{"shop/renamed"}, delivery.DeliveredFor(w.secret("push")))
		require.Equal(w, before.Data, w.secret("push").Data)
		require.Empty(w, w.linked("builder"))
	})
	run(t, "not another organization's robot of the same name", func(w *world) {
		_, before := orphaned(w)
		require.Equal(w, api.ReasonConflict, readyOf(successor(w, "rival", listedRobot)).Reason)
		require.Equal(w, before, w.delivered())
	})
	run(t, "not a second resource while the first is there", func(w *world) {
		before := w.family().delivered()
		require.Equal(w, api.ReasonConflict, readyOf(successor(w, "second", "quayOrgName: acme\n"+reference+listedRobot)).Reason)
		require.Equal(w, before, w.delivered())
	})
	run(t, "a namesake for another organization deletes none", func(w *world) {
		f, before := orphaned(w)
		w.declare("quayOrgName: rival").converge().remove(w.org())
		require.Nil(w, w.settle().org())
		f.dev.hasNothing() // Its resource asks for a robot of whichever organization has that name.
		maps.DeleteFunc(before, func(name, _ string) bool { return strings.HasPrefix(name, "dev/") })
		require.Equal(w, before, w.delivered())
	})
	run(t, "a QuayRobot in another namespace neither gets nor deletes it", func(w *world) {
		f := w.family()
		f.orphanRobot()
		left := in[*corev1.Secret](f.app, "Secret", "pull")
		w.declare(strings.Replace(household, open, adopting, 1)).apply(robotIn(w.consumer("rival")))
		require.Contains(w, w.converge().delivered(), "rival/pull")
		require.Equal(w, left, in[*corev1.Secret](f.app, "Secret", "pull"))
		require.Equal(w, []string{"pull"}, f.app.links("default"))
	})
	run(t, "a QuayRobot that stayed can still withdraw its consent", func(w *world) {
		f := w.family()
		f.deleteWith("deletionPolicy: Orphan\n", f.org())
		w.settle().declare(household).converge()
		require.Equal(w, api.ReasonNotAllowed, readyOf(f.robot()).Reason)
		f.dev.holds(w.token("pull"))
		f.dev.label("no")
		w.settle()
		f.dev.hasNothing()
	})
}

func TestTheOwnerReferencesOfARelease(t *testing.T) {
	theirs := metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: "theirs", UID: "theirs"}
	for name, fields := range map[string]string{"applied": "", "suspended": "suspend: true\n", "in Plan mode": "mode: Plan\n", "invalid": "quayTagExpiration: soon\n"} {
		run(t, "go at the first reconcile of a resource that is "+name, func(w *world) {
			f := w.family()
			before := w.delivered()
			f.asReleased()
			secrets := []client.Object{w.secret("push"), w.secret("portal"), in[*corev1.Secret](f.app, "Secret", "pull"), f.dev.secret()}
			for _, secret := range secrets {
				secret.SetOwnerReferences(append(secret.GetOwnerReferences(), theirs))
				secret.SetLabels(map[string]string{"team": "a"})
				secret.GetAnnotations()["note"] = "b"
				w.put(secret)
			}
			w.declare(fields + household).round()
			require.Equal(w, before, w.delivered())
			for _, secret := range secrets {
				now := w.objects[idOf(secret)]
				require.Equal(w, []metav1.OwnerReference{theirs}, now.GetOwnerReferences())
				require.Equal(w, "ab", now.GetLabels()["team"]+now.GetAnnotations()["note"])
			}
			require.Equal(w, []string{api.Finalizer}, f.dev.resource().Finalizers)
		})
	}
	run(t, "hold their owner for as long as they cannot be removed", func(w *world) {
		f := w.family()
		before := w.delivered()
		f.asReleased()
		w.refuse("patch", "Secret", errRefused)
		f.deleteWith("deletionPolicy: Orphan\n", f.org(), f.robot())
		w.round()
		require.NotNil(w, w.org())
		require.NotNil(w, f.robot())
		w.intercept = nil
		require.Nil(w, w.settle().org())
		require.Equal(w, before, w.delivered())
	})
}

func TestTheFinalizerOfAQuayPullSecret(t *testing.T) {
	run(t, "comes before its Secret", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.refuse("patch", "QuayPullSecret", errRefused)
		w.declare(sharedRobot).round()
		dev.shows(api.ReasonPartiallyApplied).hasNothing()
	})
	run(t, "is not given to one that is refused", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.declare(unsharedRobot).converge()
		require.Empty(w, dev.resource().Finalizers)
	})
	run(t, "comes back at once", func(w *world) {
		dev := w.served("")
		edit(w.start(), dev.resource(), func(resource *api.QuayPullSecret) { resource.Finalizers = nil })
		require.Equal(w, []string{api.Finalizer}, dev.resource().Finalizers)
	})
	run(t, "waits for the Secret, but never holds up a namespace", func(w *world) {
		dev := w.served("")
		w.refuse("delete", "Secret", errRefused)
		w.remove(dev.resource())
		w.round()
		dev.shows(api.ReasonPartiallyApplied)
		w.put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev", DeletionTimestamp: new(metav1.Now()), Finalizers: []string{"kubernetes"}}})
		w.round()
		require.Nil(w, dev.resource())
	})
}
