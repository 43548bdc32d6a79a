package controller_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller"
)

// drafts returns so many QuayPullSecrets for the account "default".
func (c consumer) drafts(count int) []client.Object {
	drafts := make([]client.Object, count)
	for i := range drafts {
		drafts[i] = c.draft(fmt.Sprint("copy", i), "")
	}
	return drafts
}

// The organization and the account are large, so the bytes are linear only if a fixed number of requests is about those.
func TestCopiesCostTheAPIServerALinearNumberOfRequests(t *testing.T) {
	type counts = map[string]int
	for _, n := range []int{25, 100} {
		run(t, fmt.Sprint(n), func(w *world) {
			e, dev := w.declare(sharedRobot).converge().startEchoing(), w.consumer("dev")
			dropLinks := func(account *corev1.ServiceAccount) { account.ImagePullSecrets, account.Secrets = nil, nil }
			// How the workers interleave decides a few reads, and how many of them try the same update of the account.
			atMost := counts{"get Secret": 3 * n, "get Namespace": 3 * n, "patch ServiceAccount": 32, "get QuayOrganization": 6, "list Namespace": 4}
			for _, step := range []struct {
				name   string
				action func()
				links  int
				exact  counts
				// most is for the requests that depend on how many withdrawals the owner finds in one pass.
				most counts
			}{
				{"their arrival", func() { e.arrive(dev.drafts(n)...) }, n, counts{
					"patch QuayPullSecret": n, "create Secret": n, "status QuayPullSecret": 2 * n,
				}, nil},
				{"a rotation", func() { e.rotate("pull") }, n, counts{
					"status QuayOrganization": 2, "create Event": 1, "patch Secret": n,
				}, nil},
				{"lost links", func() { edit(e.running, in[*corev1.ServiceAccount](dev, "ServiceAccount", "default"), dropLinks) }, n, counts{}, nil},
				{"a withdrawal", func() { e.respecify(unsharedRobot) }, 0, counts{
					"create Event": n, "delete Secret": n,
				}, counts{"status QuayOrganization": 4, "status QuayPullSecret": 2 * n, "get QuayOrganization": 8, "get Namespace": 5 * n}},
			} {
				sent := e.costOf(step.action)
				assert.Len(w, dev.links("default"), step.links, step.name)
				assert.LessOrEqual(w, sent["patch ServiceAccount"]-e.conflicts, 3, "%s: updates of the account", step.name)
				limits := maps.Clone(atMost)
				maps.Copy(limits, step.most)
				for request, limit := range limits {
					assert.LessOrEqual(w, sent[request], limit, "%s: %s", step.name, request)
					delete(sent, request)
				}
				assert.Equal(w, step.exact, sent, step.name)
			}
		})
	}
}

func TestACopyIsLinkedEvenIfItsSiblingsLinkIsRefused(t *testing.T) {
	run(t, "", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.add(dev.draft("banned", ""))
		w.intercept = func(c call, carryOut func() error) error {
			before := w.objects[c.objectID]
			err := carryOut()
			if c.verb == "patch" && c.kind == "ServiceAccount" && slices.Contains(dev.links("default"), "banned") {
				w.objects[c.objectID], err = before, errRefused
			}
			return err
		}
		w.declare(sharedRobot).round()
		w.round()
		dev.isServed()
		assert.Equal(w, api.ReasonPartiallyApplied, in[*api.QuayPullSecret](dev, "QuayPullSecret", "banned").Status.Condition(api.ConditionReady).Reason)
	})
}

func TestAnotherCopysConfirmationDoesNotCoverALaterLabel(t *testing.T) {
	run(t, "", func(w *world) {
		direct := func(_ call, carryOut func() error) error { return carryOut() }
		cache := &behind{storeClient: storeClient{store: w.store, cached: true, around: direct}, stale: &corev1.Secret{}}
		w.operator = controller.New(cache, storeClient{store: w.store, around: direct},
			controller.Options{Cluster: w.identity, ResyncPeriod: resyncPeriod, Quay: connection.Options{Transport: w.quay}})
		dev, late := w.consumer("dev").asks(""), w.consumer("late").asks("")
		late.label("no")
		w.declare(sharedRobot).round()
		dev.isServed()

		cache.stale = w.org()
		w.declare(unsharedRobot)
		late.label("enabled")
		w.serveCopies()

		late.hasNothing()
	})
}

func TestADeletedOrganizationTakesACopyThatIsStillBeingWritten(t *testing.T) {
	run(t, "", func(w *world) {
		e, dev := w.declare(sharedRobot).converge().startEchoing(), w.consumer("dev")
		e.stalls = func(c call) bool { return c.verb == "create" && c.kind == "Secret" }
		e.arrive(dev.draft(copyName, ""))
		letPass(time.Second)
		before := asCached(w.org())
		w.remove(w.org())
		e.tell("QuayOrganization", before, asCached(w.org()))

		letPass(time.Minute)

		require.Nil(w, w.org())
		require.Equal(w, 1, e.sent["create Secret"])
		dev.hasNothing()
	})
}
