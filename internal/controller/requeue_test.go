package controller_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// requireWaits reconciles once for each wait, which must be kept to within the jitter.
func (w *world) requireWaits(waits ...time.Duration) {
	w.Helper()
	for i, want := range waits {
		got := w.reconcile().RequeueAfter
		require.InEpsilon(w, want, got, 0.1, "wait %d is %s", i+1, got)
		time.Sleep(got)
	}
}

func TestResyncsHaveJitterAndLowPriority(t *testing.T) {
	run(t, "while the resource exists", func(w *world) {
		w.declare("{}").converge().requireWaits(resyncPeriod, resyncPeriod)
		first, second := w.reconcile(), w.reconcile()
		require.NotEqual(w, first.RequeueAfter, second.RequeueAfter)
		require.Equal(w, handler.LowPriority, *first.Priority)
		w.remove(w.org())
		require.Zero(w, w.reconcile())
	})
}

func TestTransientFaultsBackOffUpToTheResyncPeriod(t *testing.T) {
	faults := map[string]func(*world){
		"one change fails": func(w *world) {
			w.quay.Inject(quaytest.Fault{Method: "PUT", Path: "*/robots/ci", Kind: quaytest.ServerError, Times: quaytest.Always})
		},
		"the resource cannot be read":       func(w *world) { w.refuse("get", "QuayOrganization", errRefused) },
		"the credentials cannot be read":    func(w *world) { w.refuse("get", "Secret", errRefused) },
		"the finalizer cannot be added":     func(w *world) { w.refuse("patch", "QuayOrganization", errRefused) },
		"the status cannot be saved":        func(w *world) { w.refuse("status", "QuayOrganization", errRefused) },
		"a Secret cannot be delivered":      func(w *world) { w.refuse("create", "Secret", errRefused) },
		"an account cannot be linked":       func(w *world) { w.refuse("patch", "ServiceAccount", errRefused) },
		"the credentials cannot be held":    func(w *world) { w.refuse("patch", "Secret", errRefused) },
		"an attachment's status is unsaved": func(w *world) { w.refuse("status", "QuayTeam", errRefused) },
	}
	for _, kind := range []quaytest.FaultKind{
		quaytest.ServerError, quaytest.DropBefore, quaytest.TooManyRequests, quaytest.HTMLPage, quaytest.Redirect, quaytest.CutOff, quaytest.Stall,
	} {
		faults["Quay: "+string(kind)] = always(kind)
	}
	for name, fault := range faults {
		run(t, name, func(w *world) {
			// With its federation, the robot leaves no read to skip, and so no resync falls due between two tries.
			const spec = "quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}, federations: [{issuer: 'https://id.example.test', subject: ci}]}]"
			fault(w.addAccounts("builder").declare(spec).attach("quayTeams: [{name: devs}]"))
			const s = time.Second
			w.requireWaits(s, 2*s, 4*s, 8*s, 16*s, 32*s, 64*s, 128*s, 256*s, resyncPeriod, resyncPeriod)
			w.quay.ClearFaults()
			w.intercept = nil
			w.converge().requireDelivered("push", "ci")
			always(quaytest.ServerError)(w)
			w.requireWaits(s)
		})
	}
}

func TestFaultsThatNeedAPersonWaitForTheResync(t *testing.T) {
	credentials := func(keysAndValues ...string) func(*world) {
		return func(w *world) { w.setSecret("quay", keysAndValues...) }
	}
	const host, token = connection.KeyHost, connection.KeyToken
	for _, test := range []struct {
		name, reason string
		fault        func(*world)
	}{
		{"no Secret", api.ReasonSecretMissing, func(w *world) { w.remove(w.secret("quay")) }},
		{"no host", api.ReasonInvalidSecret, credentials(token, "token")},
		{"no token", api.ReasonInvalidSecret, credentials(host, quaytest.URL)},
		{"a garbled host", api.ReasonInvalidSecret, credentials(host, "ht tp://\xff", token, "token")},
		{"a token of two lines", api.ReasonInvalidSecret, credentials(host, quaytest.URL, token, "to\nken")},
		{"a garbled flag", api.ReasonInvalidSecret, credentials(host, quaytest.URL, token, "token", connection.KeyValidateCerts, "may\xffbe")},
		{"a garbled CA", api.ReasonInvalidSecret, credentials(host, quaytest.URL, token, "token", connection.KeyCA, "not PEM")},
		{"a dead token", api.ReasonInvalidCredentials, credentials(host, quaytest.URL, token, "token")},
		{"a wrong password", api.ReasonInvalidCredentials, credentials(host, quaytest.URL, connection.KeyUser, "admin", connection.KeyPassword, "wrong")},
		{"401", api.ReasonInvalidCredentials, always(quaytest.Unauthorized)},
		{"403", api.ReasonForbidden, always(quaytest.Forbidden)},
	} {
		run(t, test.name, func(w *world) {
			test.fault(w.declare("{}"))
			w.requireWaits(resyncPeriod, resyncPeriod, resyncPeriod)
			w.requireReason(test.reason)
			require.Empty(w, w.quay.Requests().Writes())
			require.Equal(w, []string{"create Event shop/", "status QuayOrganization shop/acme"}, w.writes, "it is reported once")
		})
	}
	run(t, "a password's Secret is missing, and the rest converges", func(w *world) {
		w.declare("{quayRobots: [{name: ci}], quayUsers: [{username: dana, email: dana@example.test, passwordSecretRef: {name: none, key: password}}]}")
		w.requireWaits(resyncPeriod, resyncPeriod)
		require.Contains(w, w.requireReason(api.ReasonSecretMissing).requireIdle().inQuay().Robots, "ci")
	})
}
