package controller_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// served returns a consumer that has its copy from an organization with these further fields.
func (w *world) served(fields string) consumer {
	w.Helper()
	dev := w.consumer("dev").asks("")
	w.declare(fields + sharedRobot).converge()
	dev.isServed()
	return dev
}

func (w *world) cutOffQuay() {
	w.relay = func(*http.Request) (*http.Response, error) { return nil, errRefused }
}

func TestACopyFollowsItsResource(t *testing.T) {
	run(t, "its settings, a rotation and its deletion", func(w *world) {
		dev := w.served("")

		dev.asks(`robot: acme+pull, scoped: true, serviceAccounts: ["*"]`)
		w.add(&corev1.ServiceAccount{ObjectMeta: dev.named("later")})
		w.annotate(w.org(), api.RotateAnnotation, "pull").converge()
		assert.Equal(w, map[string]string{registryHost + "/acme": "acme+pull:" + w.token("pull")}, w.logins(dev.secret()))
		assert.Equal(w, []string{copyName}, dev.links("later"))

		dev.asks("")
		w.converge()
		assert.Empty(w, dev.links("later"))

		assert.ElementsMatch(w, []string{"QuayOrganization", "QuayPullSecret"}, w.kindsInMetrics())

		w.remove(dev.resource())
		w.converge()
		assert.Equal(w, []string{"QuayOrganization"}, w.kindsInMetrics())
		dev.hasNothing()
		assert.Empty(w, in[*corev1.ServiceAccount](dev, "ServiceAccount", "default").Annotations)
	})
	run(t, "an edit of the Secret is undone", func(w *world) {
		dev := w.served("")
		edited := dev.secret()
		edited.Data, edited.Annotations = nil, nil
		w.put(edited)
		w.serveCopies()
		dev.isServed()
	})
	run(t, "the robot's own namespace needs no selector", func(w *world) {
		own := w.addAccounts("default").owner().asks("")
		w.declare(unsharedRobot).converge()
		own.isServed()
	})
	run(t, "another robot's name leaves nothing of the first", func(w *world) {
		dev := w.served("").asks("robot: push")
		w.declare("quayRobots: [{name: pull, shareWith: {}}, {name: push}]").converge()
		dev.shows(api.ReasonNotAllowed).hasNothing()
		assert.Empty(w, w.withdrawals())
	})
	run(t, "a restart rewrites nothing", func(w *world) {
		dev := w.served("")
		w.restart()
		w.forgetRequests().serveCopies()
		assert.Empty(w, w.writes)
		w.requireIdle()
		dev.isServed()
	})
	run(t, "a new consumer is served while Quay is down", func(w *world) {
		w.served("")
		w.cutOffQuay()
		prod := w.consumer("prod").asks("")
		w.round()
		w.requireReason(api.ReasonQuayUnavailable)
		prod.isServed()
	})
	run(t, "someone else's Secret is left alone until it goes", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.add(&corev1.Secret{ObjectMeta: dev.named(copyName), Data: map[string][]byte{"key": []byte("theirs")}})
		theirs := dev.secret()
		w.declare(sharedRobot).converge()
		assert.Empty(w, dev.shows(api.ReasonConflict).links("default"))
		w.declare(unsharedRobot).converge()
		assert.Equal(w, theirs, dev.shows(api.ReasonNotAllowed).secret())
		assert.Empty(w, w.withdrawals())

		w.remove(theirs)
		w.declare(sharedRobot).converge()
		dev.isServed()
	})
	run(t, "a robot's own Secret and a copy do not take each other's name", func(w *world) {
		own := w.addAccounts("default").owner().asks("")
		w.declare(unsharedRobot).converge()
		w.declare("quayRobots: [{name: pull}, {name: ci, secret: {name: images}}]").settle().requireReason(api.ReasonConflict)
		assert.Contains(w, w.ready().Message, `is held by QuayPullSecret "images"`)
		own.isServed()

		w.remove(own.resource())
		w.serveCopies()
		w.converge()
		own.asks("")
		w.converge().requireDelivered(copyName, "ci")
		own.shows(api.ReasonConflict)
	})
}

func TestASlipCostsNoCopyAndHandsOutNoToken(t *testing.T) {
	const guarded = "safeguards: {maxRemovals: 0}\n"
	for name, tc := range map[string]struct{ spec, newcomer string }{
		"an invalid field":                {"quayTagExpiration: soon\n" + sharedRobot, api.ReasonInvalidSpec},
		"an invalid spec without a robot": {"quayTagExpiration: soon", api.ReasonNotAllowed},
		"an invalid selector":             {"quayRobots: [{name: pull, shareWith: {matchExpressions: [{key: quay, operator: in}]}}]", api.ReasonNotAllowed},
		"a suspension":                    {"suspend: true\n" + sharedRobot, api.ReasonSuspended},
		"a suspended withdrawal":          {"suspend: true\n" + unsharedRobot, api.ReasonNotAllowed},
		"Plan mode":                       {"mode: Plan\n" + sharedRobot, api.ReasonChangesPending},
		"a planned withdrawal":            {"mode: Plan\n" + unsharedRobot, api.ReasonNotAllowed},
		"a removal that waits":            {guarded, api.ReasonNotAllowed},
		"a missing connection":            {"connectionRef: {name: typo}\n" + sharedRobot, api.ReasonConnectionMissing},
	} {
		run(t, name, func(w *world) {
			dev := w.served(guarded)
			before := dev.secret()
			w.declare(tc.spec)
			prod := w.consumer("prod").asks("")
			w.serveCopies()
			w.settle().restart()
			w.settle()
			assert.Equal(w, before, dev.secret())
			dev.isServed()
			if prod.shows(tc.newcomer); tc.newcomer == api.ReasonInvalidSpec || tc.newcomer == api.ReasonConnectionMissing {
				prod.hasOnlyTheLink()
			} else {
				prod.hasNothing()
			}

			w.declare(guarded + sharedRobot).converge()
			assert.Equal(w, before, dev.secret())
			prod.isServed()
			assert.Empty(w, w.withdrawals())
		})
	}
	run(t, "a removal that waits, of a robot that a mirror names", func(w *world) {
		const mirrored = guarded + "quayRepositories: [{name: base, mirror: {source: registry.example.test/base, tags: [v1], robot: pull}}]\n"
		dev := w.consumer("dev").asks("")
		w.declare(guarded).attach(sharedRobot).converge()
		w.declare(mirrored).converge()
		before := dev.secret()
		w.remove(find[*api.QuayRobot](w, "acme-pull"))
		w.settle().requireReason(api.ReasonApprovalRequired)
		assert.Equal(w, before, dev.secret())

		w.attach(sharedRobot).converge()
		assert.Equal(w, before, dev.secret())
		dev.isServed()
	})
	run(t, "an organization that has become someone else's", func(w *world) {
		dev := w.served("")
		w.byHand(specs.Edit(fmt.Sprintf(`PUT /organization/acme/team/%s {"role":"member","description":%q}`, api.MarkerTeam, ownership.Marker{Owner: "other/shop/acme"})))
		w.settle().requireReason(api.ReasonOwnedElsewhere)
		prod := w.consumer("prod").asks("")
		w.settle()
		dev.isServed()
		prod.shows(api.ReasonOwnedElsewhere).hasOnlyTheLink()
	})
	run(t, "a robot that moves to a resource of its own and back", func(w *world) {
		dev := w.served("")
		before := dev.secret()
		w.declare("").attach(sharedRobot).serveCopies()
		w.converge().declare(sharedRobot).remove(find[*api.QuayRobot](w, "acme-pull"))
		w.serveCopies()
		w.converge()
		assert.Equal(w, before, dev.secret())
		dev.isServed()
	})
}

func TestARestoreInAnyOrderKeepsTheCopy(t *testing.T) {
	for _, withStatus := range []bool{true, false} {
		for _, order := range []string{"orp", "opr", "rop", "rpo", "por", "pro"} {
			run(t, fmt.Sprint(order, " with status ", withStatus), func(w *world) {
				dev := w.consumer("dev").asks("")
				w.declare("").attach(sharedRobot).converge()
				token, secret := w.token("pull"), dev.secret()
				backup := map[rune]api.Resource{'o': w.org(), 'r': find[*api.QuayRobot](w, "acme-pull"), 'p': dev.resource()}
				for _, resource := range backup {
					delete(w.objects, idOf(resource))
				}
				w.restart()

				for _, next := range order {
					w.round()
					dev.holds(token)
					if !withStatus {
						clearStatus(backup[next])
					}
					w.add(backup[next])
					w.serveCopies()
					dev.holds(token)
				}
				w.settle()
				dev.isServed()
				assert.Equal(w, secret.UID, dev.secret().UID)
				assert.EqualValues(w, dev.resource().UID, dev.secret().Labels[holderLabel])
			})
		}
	}
}

func clearStatus(resource api.Resource) {
	switch resource := resource.(type) {
	case *api.QuayOrganization:
		resource.Status = api.QuayOrganizationStatus{}
	case *api.QuayRobot:
		resource.Status = api.QuayRobotStatus{}
	case *api.QuayPullSecret:
		resource.Status = api.QuayPullSecretStatus{}
	}
}

func TestCopiesGoWithTheirRobot(t *testing.T) {
	run(t, "a deleted robot, whose token is dead", func(w *world) {
		dev := w.served(keepNoRobots)
		w.declare(keepNoRobots).converge()
		dev.shows(api.ReasonNotAllowed).hasNothing()
		assert.Empty(w, w.withdrawals())
	})
	run(t, "an approved removal counts once, however many copies there are", func(w *world) {
		dev := w.served("safeguards: {maxRemovals: 0}\n")
		w.declare("safeguards: {maxRemovals: 0}").settle()
		waiting := w.org().Status
		require.Len(w, waiting.PendingChanges, 1)
		w.consumer("prod").asks("")
		w.settle()
		assert.Equal(w, waiting, w.org().Status)
		w.approve()
		w.converge()
		dev.hasNothing()
	})
	run(t, "a kept robot, and its return", func(w *world) {
		dev := w.served("")
		token := w.token("pull")
		w.declare("").converge()
		dev.shows(api.ReasonNotAllowed).hasNothing()
		w.declare(sharedRobot).converge()
		dev.holds(token)
	})
	run(t, "a kept robot that another namespace takes", func(w *world) {
		dev := w.served(openToAdoption)
		token := w.token("pull")
		heir := w.declare(openToAdoption).converge().addTenant("heir", "pull")
		heir.Spec.ShareWith = &metav1.LabelSelector{}
		w.apply(heir)
		refusal := w.quay.Inject(quaytest.Fault{Method: http.MethodPost, Path: orgPath + "/robots/pull/regenerate", Kind: quaytest.FailBefore})
		w.round()
		require.Positive(w, refusal.Hits())
		dev.hasOnlyTheLink()
		refusal.Remove()
		w.converge()
		dev.isServed()
		assert.NotEqual(w, token, w.token("pull"))
	})
	run(t, "a deleted organization", func(w *world) {
		dev := w.served("")
		w.refuse("patch", "ServiceAccount", errRefused)
		w.remove(w.org())
		w.reconcile()
		require.Nil(w, w.org(), "a consumer's links do not hold it up")
		require.Nil(w, dev.secret())
		w.intercept = nil
		w.settle()
		dev.shows(api.ReasonOrganizationMissing).hasNothing()
	})
	run(t, "not while that deletion waits", func(w *world) {
		dev := w.served("safeguards: {maxRemovals: 0}\n")
		w.remove(w.org())
		w.settle().requireReason(api.ReasonApprovalRequired)
		dev.shows(api.ReasonOrganizationMissing).holds(w.token("pull"))
	})
	run(t, "a copy that cannot be deleted does not trap the organization", func(w *world) {
		w.served("")
		w.refuse("delete", "Secret", errRefused)
		w.remove(w.org())
		w.reconcile()
		assert.Empty(w, w.quay.Organizations())
		require.NotNil(w, w.org())
		time.Sleep(orphanAfter + time.Second)
		w.reconcile()
		time.Sleep(time.Minute) // That the organization is gone from Quay is doubted at first.
		w.reconcile()
		assert.Nil(w, w.org())
	})
}

func TestFiveHundredCopiesCostQuayNoFurtherRequest(t *testing.T) {
	costs := func(copies int) (requests [][]string) {
		inWorld(t, quaytest.Options{}, func(w *world) {
			w.connect("")
			w.declare("connectionRef: {name: central}\n" + sharedRobot).converge()
			before, r := w.org(), w.start()
			cost := func(do func()) {
				w.forgetRequests()
				do()
				letPass(time.Second)
				requests = append(requests, slices.Sorted(slices.Values(w.quay.Requests().Strings())))
			}
			dev := w.consumer("dev")
			cost(func() {
				drafts, draft := make([]client.Object, copies), dev.draft("", "serviceAccounts: []")
				for i := range drafts {
					drafts[i] = draft.DeepCopy()
					drafts[i].SetName(fmt.Sprint("copy", i))
				}
				r.arrive(drafts...)
			})
			require.Equal(w, before, w.org(), "the organization is not written")
			cost(func() {
				edit(r, w.org(), func(org *api.QuayOrganization) { org.Annotations = map[string]string{api.RotateAnnotation: "pull"} })
			})
			require.Equal(w, 1, w.rotations["pull"])
			for i := range copies {
				require.Equal(w, map[string]string{registryHost: "acme+pull:" + w.token("pull")}, w.logins(in[*corev1.Secret](dev, "Secret", fmt.Sprint("copy", i))))
			}
		})
		return requests
	}
	many := costs(500)
	assert.Empty(t, many[0], "their arrival")
	assert.Equal(t, costs(0)[1], many[1], "a rotation")
}

func TestAChurningConsumerDoesNotReachTheOrganization(t *testing.T) {
	run(t, "nor does it use up the allowance, or supersede a removal", func(w *world) {
		dev := w.served("quayTeams: [{name: devs}]\n")
		r, before := w.start(), w.org()
		churn := func(i int) {
			edit(r, dev.resource(), func(resource *api.QuayPullSecret) {
				resource.Generation, resource.Spec.Scoped = resource.Generation+1, i%2 == 0
			})
			edit(r, dev.secret(), func(secret *corev1.Secret) { secret.Data = nil })
			r.arrive(&corev1.ServiceAccount{ObjectMeta: dev.named(fmt.Sprint("account", i))}, dev.draft(fmt.Sprint("guess", i), "robot: other"))
		}
		w.forgetRequests()
		for i := range 30 {
			churn(i)
		}
		letPass(time.Second)
		assert.Empty(w, w.quay.Requests())
		assert.Equal(w, before, w.org())

		w.relay = func(request *http.Request) (*http.Response, error) {
			w.cluster.Lock()
			dev.asks("scoped: true")
			w.cluster.Unlock()
			return w.quay.RoundTrip(request)
		}
		edit(r, w.org(), func(org *api.QuayOrganization) { org.Generation, org.Spec.QuayTeams = org.Generation+1, nil })
		assert.NotContains(w, w.inQuay().Teams, "devs", "the owner's change is made at once")
	})
}

func TestARobotsOwnSecretTakesScopedAndEveryAccount(t *testing.T) {
	const scoped = `quayRobots: [{name: ci, secret: {name: push, scoped: true, serviceAccounts: ["*"]}}]`
	entries := func(w *world) []string { return slices.Collect(maps.Keys(w.logins(w.secret("push")))) }
	run(t, "an account that appears later is linked, and a named one is not unlinked", func(w *world) {
		w.addAccounts("builder").declare("quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]").converge()
		events := w.events()
		w.declare(scoped).converge()
		assert.Equal(w, events, w.events())
		assert.Equal(w, []string{registryHost + "/acme"}, entries(w))

		w.start().arrive(&corev1.ServiceAccount{ObjectMeta: named("later")})
		assert.Equal(w, []string{"push"}, w.linked("later"))
		assert.Equal(w, []string{"push"}, w.linked("builder"))
	})
	run(t, "it stays scoped while its removal waits", func(w *world) {
		const guarded = "safeguards: {maxRemovals: 0}\n"
		for _, rest := range []string{"quayRobots: [{name: ci}]", ""} {
			w.addAccounts("for" + fmt.Sprint(len(rest))).declare(guarded + scoped).converge()
			w.declare(guarded + rest).settle().requireReason(api.ReasonApprovalRequired).requireIdle()
			assert.Equal(w, []string{registryHost + "/acme"}, entries(w))
			w.approve()
			w.converge()
			assert.Nil(w, w.secret("push"))
			assert.Empty(w, w.linked("for"+fmt.Sprint(len(rest))))
		}
	})
}
