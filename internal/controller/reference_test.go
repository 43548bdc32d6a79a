package controller_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	reference     = "mode: Reference\n"
	referredRobot = "quayRobots: [{name: pull, secret: {name: pull, serviceAccounts: [builder]}, shareWith: {}}]\n"

	regenerateByHand specs.Edit = "POST /organization/acme/robots/pull/regenerate"
)

func markFor(marker ownership.Marker) specs.Edit {
	return specs.Edit(fmt.Sprintf(`PUT /organization/acme/team/%s {"role":"member","description":%q}`, api.MarkerTeam, marker))
}

// ownElsewhere makes the organization as another cluster's operator would, with the robot pull.
func (w *world) ownElsewhere() *world {
	const owner = "first/shop/acme"
	return w.addAccounts("builder").byHand(createByHand, markFor(ownership.Marker{Owner: owner}),
		`PUT /organization/acme/robots/pull {"unstructured_metadata":{"createdFor":"`+owner+`"}}`)
}

// runReadOnly is run for a test in which the operator must never write to Quay.
func runReadOnly(t *testing.T, name string, test func(*world)) {
	t.Helper()
	run(t, name, func(w *world) {
		w.relay = func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet {
				w.Errorf("the operator sent %s %s", request.Method, request.URL.Path)
			}
			return w.quay.RoundTrip(request)
		}
		test(w)
	})
}

func TestAReference(t *testing.T) {
	runReadOnly(t, "delivers, follows a rotation with two requests, and claims and deletes nothing", func(w *world) {
		dev := w.ownElsewhere().consumer("dev").asks("")
		w.declare(reference+referredRobot+"deletionPolicy: Delete").converge().requireDelivered("pull", "pull")
		require.Equal(w, []string{"pull"}, w.linked("builder"))
		require.Equal(w, api.QuayOrganizationStatus{Progress: w.org().Status.Progress, SpecDigest: w.org().Status.SpecDigest, Referred: w.org().Status.Referred}, w.org().Status)
		require.Empty(w, w.secret("quay").Finalizers)

		w.byHand(regenerateByHand).forgetRequests().round()
		require.Len(w, w.quay.Requests(), 2)
		w.requireDelivered("pull", "pull")
		dev.isServed()

		w.remove(w.org())
		require.Nil(w, w.settle().org())
		w.requireDelivered("pull", "pull")
		require.Equal(w, []string{"pull"}, w.linked("builder"))
		dev.holds(w.token("pull"))
	})
	runReadOnly(t, "ignores the rest of the spec, and all attachments", func(w *world) {
		w.ownElsewhere().connect("allow: [Reference], defaultQuota: {limit: 1Gi}")
		w.declare(central+reference+`takeOverFrom: first/shop/acme
adoptionPolicy: Adopt
unmanagedAccess: Remove
quayDefaultPerms: [{name: alice}, {name: alice}]
quayUsers: [{username: svc, passwordSecretRef: {name: absent, key: password}}]
quayApplications: [{name: portal, secret: {name: portal}}]
quayRobots: [{name: pull, rotateEvery: 1s, secret: {name: pull}}, {name: unused}]`).
			attach("{quayTeams: [{name: owners, members: [alice]}], quayRobots: [{name: more, secret: {name: more}}]}").
			annotate(w.org(), api.RotateAnnotation, "pull,unknown").converge().requireDelivered("pull", "pull")
		require.Empty(w, w.org().Status.Warnings)
		require.Len(w, w.forgetRequests().settle().quay.Requests(), 2, "a robot's origin is read once")
		for _, attachment := range all[api.Attachment](w.store) {
			ready := attachment.Progress().Condition(api.ConditionReady)
			require.Equal(w, []string{"True", api.ReasonIgnored}, []string{string(ready.Status), ready.Reason})
			require.Empty(w, attachment.GetFinalizers())
		}
		require.Nil(w, w.secret("more"))
		require.Nil(w, w.secret("portal"))
	})
	runReadOnly(t, "waits for the owner to create the organization and the robot", func(w *world) {
		waits := func(reason string) {
			require.Less(w, w.reconcile().RequeueAfter, soonestResync)
			require.Equal(w, metav1.ConditionTrue, w.requireReason(reason).org().Status.Condition(api.ConditionReconciling).Status)
		}
		w.declare(reference + "quayRobots: [{name: pull, secret: {name: pull}}, {name: later, secret: {name: later}}]")
		waits(api.ReasonOrganizationMissing)
		w.ownElsewhere()
		waits(api.ReasonPartiallyApplied)
		w.requireDelivered("pull", "pull")
		w.byHand("PUT /organization/acme/robots/later {}").converge().requireDelivered("later", "later")
	})
	runReadOnly(t, "keeps its Secrets through anything that Quay says", func(w *world) {
		dev := w.ownElsewhere().consumer("dev").asks("")
		kept, copied := w.declare(reference+referredRobot).converge().secret("pull"), dev.secret()
		for _, mishap := range []func(){
			func() { w.byHand("DELETE /organization/acme/robots/pull") },
			func() { w.byHand("DELETE /organization/acme") },
			func() { w.quay.RevokeToken(w.quay.AdminToken()) },
		} {
			mishap()
			w.round()
			require.Equal(w, metav1.ConditionFalse, w.ready().Status)
			require.Equal(w, kept, w.secret("pull"))
			require.Equal(w, copied, dev.secret())
			require.Equal(w, []string{"pull"}, w.linked("builder"))
		}
	})
	runReadOnly(t, "takes away what leaves its spec", func(w *world) {
		dev := w.ownElsewhere().consumer("dev").asks("")
		w.declare(reference + referredRobot).converge().declare(reference).attach("quayRobots: [{name: pull, shareWith: {}}]").converge()
		require.Nil(w, w.secret("pull"))
		require.Empty(w, w.linked("builder"))
		dev.shows(api.ReasonNotAllowed).hasNothing()
		require.Len(w, w.withdrawals(), 1)
	})
	run(t, "does not go back to the token that a lagging replica shows", func(w *world) {
		lagging := &replica{history: map[string][]reply{}, reads: map[string]int{}}
		w.relay = func(request *http.Request) (*http.Response, error) { return lagging.serve(w.quay, request) }
		w.ownElsewhere().declare(reference + referredRobot).converge().byHand(regenerateByHand).converge()
		const robots = orgPath + "/robots?permissions=true&token=true"
		lagging.stale = &staleRead{uri: robots, occurrence: lagging.reads[robots] + 1}
		require.Equal(w, 10*time.Second, w.reconcile().RequeueAfter)
		w.requireDelivered("pull", "pull")
	})
	runReadOnly(t, "gets a hand-made robot through a connection only with Adoption", func(w *world) {
		w.ownElsewhere().connect("allow: [Reference]")
		earlier := w.declare(central + reference + referredRobot).converge().secret("pull")
		dev := w.consumer("dev").asks("")
		w.byHand("DELETE /organization/acme/robots/pull", "PUT /organization/acme/robots/pull {}").settle().requireReason(api.ReasonNotAllowed)
		require.Equal(w, earlier, w.secret("pull"))
		dev.shows(api.ReasonNotAllowed).hasNothing()

		w.connect("allow: [Reference, Adoption]")
		w.converge().requireDelivered("pull", "pull")
		dev.isServed()
	})
	runReadOnly(t, "gets a released organization only with credentials of its own", func(w *world) {
		w.ownElsewhere().byHand(markFor(ownership.Marker{Owner: "first/shop/acme", Released: true})).connect("allow: [Reference, Adoption]")
		require.Nil(w, w.declare(central+reference+referredRobot).settle().requireReason(api.ReasonNotAllowed).secret("pull"))
		w.declare(reference+referredRobot).converge().requireDelivered("pull", "pull")
	})
}

func TestAnOwnerThatBecomesAReference(t *testing.T) {
	const whole = "safeguards: {maxRemovals: 0}\nquayTeams: [{name: devs}]\nquayApplications: [{name: portal, secret: {name: portal}}]\n" + referredRobot
	for name, meanwhile := range map[string]string{"the same spec": whole, "an empty spec": ""} {
		run(t, "with "+name+" loses nothing, and goes on as before", func(w *world) {
			dev := w.addAccounts("builder").consumer("dev").asks("")
			w.declare(whole).attach("quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]").converge()
			inQuay, before := w.inQuay(), w.org().Status
			for _, spec := range []string{reference + meanwhile, whole} {
				w.declare(spec).forgetRequests().settle().requireReason(api.ReasonConverged)
				require.Empty(w, w.quay.Requests().Writes().Strings())
				require.Equal(w, inQuay, w.inQuay())
				after := w.org().Status
				after.Progress, after.SpecDigest = before.Progress, before.SpecDigest
				require.Equal(w, before, after)
				w.requireDelivered("pull", "pull")
				w.requireDelivered("push", "ci")
				require.NotNil(w, w.secret("portal"))
				require.ElementsMatch(w, []string{"pull", "push"}, w.linked("builder"))
				dev.isServed()
				w.requireIdle()
			}
		})
	}
	run(t, "deletes nothing in Quay, and neither do its attachments", func(w *world) {
		inQuay := w.declare("deletionPolicy: Delete").attach("quayTeams: [{name: devs}]").converge().inQuay()
		w.declare(reference + "deletionPolicy: Delete").converge().remove(find[*api.QuayTeam](w, "acme-devs"))
		w.converge().remove(w.org())
		require.Empty(w, all[api.Resource](w.settle().store))
		require.Equal(w, inQuay, w.inQuay())
	})
	run(t, "gives up its claim once another has taken over", func(w *world) {
		w.addAccounts("builder").declare(referredRobot).converge().declare(reference + referredRobot).converge()
		w.byHand(markFor(ownership.Marker{Owner: "second/shop/acme", Adopted: true})).reconcile()
		require.Equal(w, api.OwnershipCreated, w.org().Status.Ownership, "one reply is not enough")
		time.Sleep(10 * time.Second)
		require.Empty(w, w.converge().org().Status.Ownership)
		require.Empty(w, w.org().Status.Inventory)
		w.requireDelivered("pull", "pull")
	})
	run(t, "keeps the copies of a QuayRobot after that, until its consent is withdrawn", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.declare("").attach(sharedRobot).converge().declare(reference).converge()
		w.byHand(markFor(ownership.Marker{Owner: "second/shop/acme", Adopted: true})).converge()
		require.Empty(w, w.org().Status.Inventory)
		require.Empty(w, w.withdrawals())
		dev.isServed()

		prod := w.consumer("prod").asks("")
		w.converge()
		prod.shows(api.ReasonNotAllowed).hasNothing()

		w.attach(unsharedRobot).converge()
		dev.shows(api.ReasonNotAllowed).hasNothing()
		require.Len(w, w.withdrawals(), 1)
	})
	run(t, "shares a QuayRobot's robot by quayRobots, once that lists it", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.declare("").attach(sharedRobot).converge().declare(reference + sharedRobot).converge()
		w.byHand(regenerateByHand).converge()
		dev.isServed()

		w.declare(reference + unsharedRobot).converge()
		dev.shows(api.ReasonNotAllowed).hasNothing()
	})
}

func TestAReferenceRecoversFromEveryFault(t *testing.T) {
	prepare := func(w *world) { w.ownElsewhere().declare(reference + referredRobot).forgetRequests() }
	var points []point
	inWorld(t, quaytest.Options{}, func(w *world) {
		prepare(w)
		points = w.settle().points()
	})
	for _, at := range points {
		for _, what := range []mishap{failBefore, failAfter, crash} {
			runReadOnly(t, fmt.Sprint(at, " ", what), func(w *world) {
				prepare(w)
				w.settleThrough(what, at)
				w.requireReason(api.ReasonConverged).requireIdle().requireDelivered("pull", "pull")
				require.Equal(w, []string{"pull"}, w.linked("builder"))
			})
		}
	}
}
