package controller_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

const linkedRobot = "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [builder]}}]\n"

// A pod takes its account's links only when it is created.
func TestALinkIsMadeBeforeQuayIsAsked(t *testing.T) {
	for name, declare := range map[string]func(*world){
		"a listed robot's": func(w *world) { w.declare(linkedRobot) },
		"a QuayRobot's":    func(w *world) { w.attach(linkedRobot) },
	} {
		run(t, name, func(w *world) {
			declare(w.addAccounts("builder").declare(""))
			w.relay = func(r *http.Request) (*http.Response, error) {
				assert.Equal(w, []string{"pull"}, w.linked("builder"), r.URL.Path)
				return w.quay.RoundTrip(r)
			}
			w.converge().requireDelivered("pull", "ci")
		})
	}
	run(t, "a copy's", func(w *world) {
		dev := w.consumer("dev").asks("")
		w.declare(sharedRobot).serveCopies()
		dev.hasOnlyTheLink()
		assert.Empty(w, w.requests())
		w.converge()
		dev.isServed()
	})
	run(t, "or its credentials have arrived", func(w *world) {
		w.addAccounts("builder").declare("quaySecret: {name: later}\n" + linkedRobot).settle()
		assert.Equal(w, []string{"pull"}, w.linked("builder"))
	})
}

func TestNoLinkWaitsForASecretThatWillNotCome(t *testing.T) {
	for name, change := range map[string]func(*world){
		"the organization's resource is deleted": func(w *world) { w.remove(w.org()) },
		"someone else's Secret takes the name":   func(w *world) { w.setSecret("pull", "key", "theirs") },
	} {
		run(t, name, func(w *world) {
			dev := w.consumer("dev").asks("")
			w.addAccounts("builder").declare("quayRobots: [{name: pull, shareWith: {}, secret: {name: pull, serviceAccounts: [builder]}}]").cutOffQuay()
			w.round()
			require.Equal(w, []string{"pull"}, w.linked("builder"))
			dev.hasOnlyTheLink()

			change(w)
			w.add(&corev1.Secret{ObjectMeta: dev.named(copyName)})
			w.round()
			assert.Empty(w, w.linked("builder"))
			assert.Empty(w, dev.links("default"))
		})
	}
	for _, pause := range []string{"suspend: true\n", "mode: Plan\n"} {
		run(t, pause, func(w *world) {
			assert.Empty(w, w.addAccounts("builder").declare(pause+linkedRobot).settle().linked("builder"))
		})
	}
}

func TestCopiesThatWaitForQuayShareTheUpdatesOfTheirAccount(t *testing.T) {
	run(t, "", func(w *world) {
		const copies = 100
		w.declare(sharedRobot).cutOffQuay()
		e, dev := w.startEchoing(), w.consumer("dev")
		sent := e.costOf(func() { e.arrive(dev.drafts(copies)...) })
		assert.Len(w, dev.links("default"), copies)
		assert.Less(w, sent["patch ServiceAccount"]-e.conflicts, copies/2)
	})
}
