package controller_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller"
)

func TestWithdrawnConsentDeletesTheCopyAndTellsTheOwner(t *testing.T) {
	withdrawals := map[string]func(*world, consumer, string){
		"shareWith is dropped":        func(w *world, _ consumer, rest string) { w.declare(rest + unsharedRobot) },
		"the namespace is relabelled": func(w *world, dev consumer, rest string) { w.declare(rest + sharedRobot); dev.label("no") },
	}
	const guarded = "safeguards: {maxRemovals: 0}\n"
	for name, withdraw := range withdrawals {
		for circumstance, tc := range map[string]struct {
			rest    string
			prepare func(*world)
		}{
			"under safeguards":              {guarded, func(*world) {}},
			"with Quay down, and a restart": {"", func(w *world) { w.cutOffQuay(); w.restart() }},
			"beside an invalid field":       {"quayTagExpiration: soon\n", func(*world) {}},
			"without credentials":           {"", func(w *world) { w.setSecret("quay") }},
		} {
			run(t, name+" "+circumstance, func(w *world) {
				dev := w.served(guarded)
				tc.prepare(w)
				withdraw(w, dev, tc.rest)

				w.serveCopies()
				dev.shows(api.ReasonNotAllowed).hasNothing()
				w.round()
				dev.hasNothing()
				require.Len(w, w.withdrawals(), 1)
				assert.Equal(w, w.org().UID, w.withdrawals()[0].Regarding.UID)
				assert.Regexp(w, `"pull".*namespace "dev".*rotate`, w.withdrawals()[0].Note)
			})
		}
	}
	run(t, "a QuayRobot's owner is told, even if the consumer has deleted the Secret", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.declare("").attach(sharedRobot).converge()
		dev.isServed()
		w.remove(dev.secret())
		w.attach(unsharedRobot).converge()
		require.Len(w, w.withdrawals(), 1)
		assert.Equal(w, "QuayRobot", w.withdrawals()[0].Regarding.Kind)
	})
	run(t, "a forged copy causes no Event", func(w *world) {
		forged := w.served("").secret()
		other := w.consumer("other").asks("")
		other.label("no")
		forged.Namespace, forged.OwnerReferences, forged.Annotations[api.Group+"/delivered-as"] = "other", nil, "other/"+copyName
		w.add(forged)
		w.converge()
		other.shows(api.ReasonNotAllowed).hasNothing()
		assert.Empty(w, w.withdrawals())
	})
}

func TestAWithdrawalNamesAWayToRotateThatWorks(t *testing.T) {
	const keeps = "safeguards: {keepRobotsFor: 7d}\n"
	for name, tc := range map[string]struct{ spec, advice string }{
		"a declared robot": {keeps + unsharedRobot, "the operator rotates it at"},
		"a kept robot":     {keeps, "gets a new token if it is declared again"},
		"a reference":      {reference + unsharedRobot, "rotate it in the cluster that owns the organization"},
	} {
		run(t, name, func(w *world) {
			w.served(keeps)
			w.declare(tc.spec).converge()
			require.Len(w, w.withdrawals(), 1)
			assert.Contains(w, w.withdrawals()[0].Note, tc.advice)
		})
	}
}

func TestOnlyTheRobotsHolderCanConsent(t *testing.T) {
	claimBy := func(c consumer) *api.QuayRobot {
		robot := &api.QuayRobot{ObjectMeta: c.named("pull")}
		robot.Spec.OrganizationRef.Name, robot.Spec.OrganizationRef.Namespace, robot.Spec.ShareWith = orgName, namespace, &metav1.LabelSelector{}
		return robot
	}
	for name, rules := range map[string]string{"that may not attach": "", "that may attach": "allowAttachments: {namespaceSelector: {}}\n"} {
		run(t, "not a rival "+name, func(w *world) {
			dev := w.consumer("dev").asks("")
			w.add(claimBy(dev))
			w.declare(rules + unsharedRobot).serveCopies()
			w.converge()
			dev.shows(api.ReasonNotAllowed).hasNothing()
		})
	}
	run(t, "not a claim to a robot that exists", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.declare("allowAttachments: {namespaceSelector: {}}").converge().byHand(`PUT /organization/acme/robots/pull {}`).add(claimBy(dev))
		w.converge()
		dev.shows(api.ReasonNotAllowed).hasNothing()
	})
	run(t, "not the organization, for a robot of another namespace", func(w *world) {
		dev, own := w.consumer("dev").asks(""), w.addAccounts("default").owner().asks("")
		robot := claimBy(dev)
		robot.Spec.ShareWith = nil
		w.add(robot)
		w.declare("allowAttachments: {namespaceSelector: {}}").converge()
		dev.isServed()
		own.shows(api.ReasonNotAllowed).hasNothing()
	})
	run(t, "a refusal is the same whether or not the robot exists", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.add(claimBy(dev))
		w.declare("").converge()
		absent := dev.shows(api.ReasonNotAllowed).resource()
		for _, spec := range []string{unsharedRobot, "suspend: true\n" + unsharedRobot, "safeguards: {keepRobotsFor: 1d}"} {
			w.declare(spec).settle()
			assert.Equal(w, absent, dev.resource(), spec)
		}
	})
}

// behind is a cache that still shows one object as it was.
type behind struct {
	storeClient
	stale client.Object
}

func (b behind) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if (objectID{kind: kindOf(into), NamespacedName: key}) != idOf(b.stale) {
		return b.storeClient.Get(ctx, key, into, options...)
	}
	assign(into, b.read(b.stale))
	return nil
}

func TestACacheThatIsBehindNeitherGivesNorTakesACopy(t *testing.T) {
	lagging := func(w *world) *behind {
		direct := func(_ call, carryOut func() error) error { return carryOut() }
		cache := &behind{storeClient: storeClient{store: w.store, cached: true, around: direct}, stale: &corev1.Secret{}}
		w.operator = controller.New(cache, storeClient{store: w.store, around: direct},
			controller.Options{Cluster: w.identity, ResyncPeriod: resyncPeriod, Quay: connection.Options{Transport: w.quay}})
		return cache
	}
	run(t, "a selector that has gone", func(w *world) {
		cache := lagging(w)
		w.declare(sharedRobot).converge()
		cache.stale = w.org()
		dev := w.declare(unsharedRobot).consumer("dev").asks("")
		w.serveCopies()
		dev.hasNothing()
	})
	run(t, "a label that has gone before a rotation", func(w *world) {
		cache := lagging(w)
		dev := w.served("")
		token := w.token("pull")
		cache.stale = dev.ownNamespace()
		dev.label("no")
		w.annotate(w.org(), api.RotateAnnotation, "pull").round()
		require.NotEqual(w, token, w.token("pull"))
		dev.holds(token)
	})
	run(t, "a label that has come", func(w *world) {
		cache := lagging(w)
		dev := w.served("")
		cache.stale = dev.ownNamespace()
		dev.label("new")
		w.declare("quayRobots: [{name: pull, shareWith: {matchLabels: {quay: new}}}]").round()
		dev.isServed()
	})
}

func TestThroughAConnectionACopyUsesTheToken(t *testing.T) {
	const through = "connectionRef: {name: central}\n"
	run(t, "a robot that was found is refused to the copy alone", func(w *world) {
		w.connect("")
		dev, own := w.consumer("dev").asks(""), w.addAccounts("default").owner().asks("")
		w.declare(through).converge().byHand(`PUT /organization/acme/robots/pull {}`).declare(through + sharedRobot).converge()
		for _, c := range []consumer{dev, own} {
			c.shows(api.ReasonNotAllowed).hasNothing()
			assert.Contains(w, c.ready().Message, "needs Adoption")
		}

		w.connect("allow: [Adoption]")
		w.converge()
		dev.isServed()

		token := w.token("pull")
		w.connect("")
		w.byHand(`POST /organization/acme/robots/pull/regenerate`).settle()
		dev.shows(api.ReasonNotAllowed).holds(token)
	})
	run(t, "an own robot is examined once its namespace asks", func(w *world) {
		w.connect("")
		w.addAccounts("default").declare(through + unsharedRobot).converge().byHand(`POST /organization/acme/robots/pull/regenerate`).settle()
		r := w.start()
		r.arrive(w.consumer("dev").draft(copyName, ""))
		w.annotate(w.org(), api.ReconcileAnnotation, "now").reconcile()
		r.arrive(w.owner().draft(copyName, ""))
		letPass(time.Second)
		w.owner().isServed()
	})
}
