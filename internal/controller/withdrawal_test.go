package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const rotationDelay = 10 * time.Minute

// letTimePass runs the controllers now, and then whenever the organization asks for it.
func (w *world) letTimePass(span time.Duration) *world {
	for end := time.Now().Add(span); time.Now().Before(end); {
		w.serveCopies()
		wait := w.reconcile().RequeueAfter
		w.serveCopies()
		time.Sleep(min(wait, time.Until(end)))
	}
	w.round()
	return w
}

func TestWithdrawnConsentRotatesTheTokenAfterTenMinutes(t *testing.T) {
	for name, withdraw := range map[string]func(*world, consumer){
		"by shareWith": func(w *world, _ consumer) {
			w.declare("quayRobots: [{name: pull, shareWith: {matchLabels: {quay: other}}}]")
		},
		"by a label": func(_ *world, dev consumer) { dev.label("no") },
		"with a restart before the owner has heard": func(w *world, dev consumer) {
			dev.label("no")
			w.serveCopies()
			w.restart()
		},
		"with a restart afterwards": func(w *world, dev consumer) {
			dev.label("no")
			w.letTimePass(time.Millisecond).restart()
		},
		"though the QuayPullSecret is deleted at once": func(w *world, dev consumer) {
			dev.label("no")
			w.serveCopies()
			w.remove(dev.resource())
		},
		"though the namespace is deleted, and the selector matches no labels": func(w *world, dev consumer) {
			w.declare("quayRobots: [{name: pull, shareWith: {matchExpressions: [{key: quay, operator: NotIn, values: [enabled]}]}}]").letTimePass(time.Millisecond)
			w.remove(dev.resource())
			w.remove(dev.ownNamespace())
		},
		"recorded while Quay is down": func(w *world, dev consumer) {
			w.cutOffQuay()
			dev.label("no")
			w.letTimePass(time.Millisecond).remove(dev.resource())
			w.relay = nil
			w.restart()
		},
		"by a resource that is applied anew": func(w *world, _ consumer) {
			delete(w.objects, idOf(w.org()))
			w.declare(unsharedRobot).letTimePass(time.Millisecond)
		},
	} {
		run(t, name, func(w *world) {
			own := w.addAccounts("default").owner().asks("")
			withdraw(w, w.served(""))
			assert.Zero(w, w.letTimePass(rotationDelay - 2*time.Second).rotations["pull"])
			assert.Equal(w, []string{"dev"}, w.org().Status.Robots[0].WithdrawnFrom)
			assert.Equal(w, 1, w.letTimePass(3 * time.Second).rotations["pull"])
			own.isServed()
			assert.Zero(w, w.org().Status.Robots[0].RotateAt)
			assert.Equal(w, 1, w.letTimePass(3 * rotationDelay).converge().rotations["pull"])
			assert.NotContains(w, w.events(), "DriftRepaired")
		})
	}
	run(t, "and an Event gives the time beforehand", func(w *world) {
		w.served("").label("no")
		due := time.Now().Add(rotationDelay).UTC().Format(time.RFC3339)
		require.Len(w, w.letTimePass(time.Minute).withdrawals(), 1)
		assert.Contains(w, w.withdrawals()[0].Note, "the operator rotates it at "+due+", unless consent returns")
	})
	run(t, "a QuayRobot's too", func(w *world) {
		w.consumer("dev").asks("")
		w.declare("").attach(sharedRobot).converge().attach(unsharedRobot)
		assert.Equal(w, 1, w.letTimePass(rotationDelay).rotations["pull"])
	})
	run(t, "once for all withdrawals in that time", func(w *world) {
		prod := w.consumer("prod").asks("")
		w.served("").label("no")
		w.letTimePass(9 * time.Minute)
		prod.label("no")
		assert.Equal(w, 1, w.letTimePass(time.Minute).rotations["pull"])
		assert.Equal(w, 1, w.letTimePass(2 * rotationDelay).rotations["pull"])
	})
	run(t, "if consent returns only for some", func(w *world) {
		prod := w.consumer("prod").asks("")
		dev := w.served("")
		dev.label("no")
		prod.label("no")
		w.letTimePass(time.Minute)
		prod.label("enabled")
		assert.Equal(w, 1, w.letTimePass(9 * time.Minute).rotations["pull"])
		prod.isServed()
	})
	run(t, "counted anew after consent has come and gone", func(w *world) {
		dev := w.served("")
		dev.label("no")
		w.letTimePass(9 * time.Minute)
		dev.label("enabled")
		w.serveCopies()
		dev.label("no")
		assert.Zero(w, w.letTimePass(9 * time.Minute).rotations["pull"])
		assert.Equal(w, 1, w.letTimePass(time.Minute).rotations["pull"])
	})
	run(t, "or once a suspension has ended", func(w *world) {
		w.served("").label("no")
		assert.Zero(w, w.letTimePass(time.Minute).declare("suspend: true\n" + sharedRobot).letTimePass(rotationDelay).rotations["pull"])
		assert.Equal(w, 1, w.declare(sharedRobot).converge().rotations["pull"])
	})
}

func TestWhatRotatesNoToken(t *testing.T) {
	for name, act := range map[string]func(*world, consumer){
		"a reverted shareWith": func(w *world, _ consumer) { w.declare(unsharedRobot).letTimePass(9 * time.Minute).declare(sharedRobot) },
		"a label that returns": func(w *world, dev consumer) {
			dev.label("no")
			w.letTimePass(9 * time.Minute)
			dev.label("enabled")
		},
		"a deleted QuayPullSecret": func(w *world, dev consumer) { w.remove(dev.resource()) },
		"a deleted namespace": func(w *world, dev consumer) {
			leaving := dev.ownNamespace()
			leaving.SetFinalizers([]string{"kubernetes"})
			w.put(leaving)
			w.remove(leaving)
			w.serveCopies()
			w.remove(dev.resource())
			w.serveCopies()
			delete(w.objects, idOf(leaving))
		},
		"a withdrawal in a reference": func(w *world, _ consumer) { w.declare(reference + unsharedRobot) },
		"a token that was replaced by hand meanwhile": func(w *world, dev consumer) {
			dev.label("no")
			w.letTimePass(time.Minute).byHand(`POST /organization/acme/robots/pull/regenerate`)
		},
	} {
		run(t, name, func(w *world) {
			act(w, w.served(""))
			assert.Zero(w, w.letTimePass(2 * rotationDelay).rotations["pull"])
			assert.Zero(w, w.org().Status.Robots[0].RotateAt)
		})
	}
}

func TestTooManyWithdrawalsToFollowRotateTheTokenWhateverReturns(t *testing.T) {
	inWorld(t, specs.Database(), func(w *world) {
		dev := w.served("")
		org := w.org()
		for i := range api.MaxWithdrawals {
			org.Status.Robots[0].WithdrawnFrom = append(org.Status.Robots[0].WithdrawnFrom, fmt.Sprint("gone-", i))
		}
		org.Status.Robots[0].RotateAt.Time = time.Now().Add(rotationDelay)
		w.put(org)
		dev.label("no")
		assert.Empty(w, w.letTimePass(time.Minute).org().Status.Robots[0].WithdrawnFrom)
		dev.label("enabled")
		assert.Equal(w, 1, w.letTimePass(9 * time.Minute).rotations["pull"])
	})
}

func TestAKeptRobotThatReturns(t *testing.T) {
	returning := func(w *world, spec func(before api.QuayOrganizationSpec)) int {
		w.served("")
		before := w.org().Spec
		w.declare("{}").letTimePass(3 * rotationDelay)
		spec(before)
		return w.letTimePass(time.Minute).converge().rotations["pull"]
	}
	run(t, "keeps its token if it is shared as before", func(w *world) {
		assert.Zero(w, returning(w, func(before api.QuayOrganizationSpec) {
			org := w.org()
			org.Spec = before
			w.apply(org)
		}))
	})
	run(t, "gets a new one if it is no longer shared", func(w *world) {
		assert.Equal(w, 1, returning(w, func(api.QuayOrganizationSpec) { w.declare(unsharedRobot) }))
	})
}
