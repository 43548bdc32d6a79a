package controller_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const (
	firstUserPath = "/api/v1/user/initialize"
	firstUser     = "firstUser: {email: ' admin@example.test '}"
	firstPassword = "hunter2-hunter2"
	central       = "connectionRef: {name: central}\n"
)

func emptyQuay() quaytest.Options {
	return quaytest.Options{NoUsers: true, Features: map[string]bool{"USER_INITIALIZE": true}}
}

func (w *world) signInWith(password string) *world {
	w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyUser, "admin", connection.KeyPassword, password)
	return w
}

// probe reconciles the connection once, and returns its Ready condition.
func (w *world) probe() api.Condition {
	w.Helper()
	_, err := w.operator.Connections.Reconcile(w.Context(), request("", "central"))
	require.NoError(w, err)
	return all[*api.QuayConnection](w.store)[0].Status.Condition(api.ConditionReady)
}

func (w *world) firstUserRequests() (count int) {
	for _, request := range w.quay.Requests() {
		if request.Path == firstUserPath {
			count++
		}
	}
	return count
}

func (w *world) requireNotShown(secret string) {
	w.Helper()
	for id, object := range w.objects {
		text, err := json.Marshal(object) // A Secret's data is in base64.
		require.NoError(w, err)
		require.NotContains(w, string(text), secret, id.String())
	}
}

func firstUserScenario() scenario {
	return scenario{name: "first user", quay: emptyQuay(), steps: []step{{name: "create", change: func(w *world) {
		w.signInWith(firstPassword).connect(firstUser)
		w.declare(central)
	}}}}
}

func TestTheFirstUser(t *testing.T) {
	t.Run("is created once, and an organization waits for it without stalling", func(t *testing.T) {
		inWorld(t, emptyQuay(), func(w *world) {
			w.signInWith(firstPassword + "\n").connect(firstUser)
			w.declare(central).reconcile()
			require.Contains(w, w.ready().Message, "yet to create")
			require.Equal(w, metav1.ConditionTrue, w.org().Status.Condition(api.ConditionReconciling).Status)

			require.Equal(w, api.ReasonConverged, w.probe().Reason)
			require.Equal(w, "admin@example.test", w.quay.Users()["admin"].Email)
			w.restart()
			w.settle().requireReason(api.ReasonConverged)
			require.Equal(w, 1, w.firstUserRequests())
			w.requireIdle().requireNotShown(firstPassword)
		})
	})
	t.Run("wakes an organization that had given up", func(t *testing.T) {
		inWorld(t, quaytest.Options{NoUsers: true}, func(w *world) {
			through := w.signInWith(firstPassword).connect(firstUser)
			require.Equal(w, api.ReasonUnsupported, w.probe().Reason)
			w.declare(central).settle().requireReason(api.ReasonInvalidCredentials)
			w.quay.SetFeature("USER_INITIALIZE", true)
			edit(w.start(), through, func(c *api.QuayConnection) { c.Annotations = map[string]string{api.ReconcileAnnotation: "now"} })
			letPass(5 * time.Second)
			w.requireReason(api.ReasonConverged)
		})
	})
}

func TestWhyThereIsNoFirstUser(t *testing.T) {
	on := emptyQuay().Features
	for name, tt := range map[string]struct {
		quay            quaytest.Options
		spec, password  string
		reason, message string
		requests        int
	}{
		"nobody asked":         {emptyQuay(), "", firstPassword, api.ReasonInvalidCredentials, "Invalid Username or Password", 0},
		"Quay has users":       {quaytest.Options{Features: on}, firstUser, firstPassword, api.ReasonInvalidCredentials, "Quay already has a user", 1},
		"the feature is off":   {quaytest.Options{NoUsers: true}, firstUser, firstPassword, api.ReasonUnsupported, "FEATURE_USER_INITIALIZE is off", 0},
		"Quay has a directory": {quaytest.Options{NoUsers: true, Features: on, Authentication: quaytest.LDAP}, firstUser, firstPassword, api.ReasonUnsupported, "AUTHENTICATION_TYPE", 0},
		"a short password":     {emptyQuay(), firstUser, "hunter2", api.ReasonInvalidCredentials, "at least 8 characters", 1},
		"Quay needs an address": {
			quaytest.Options{NoUsers: true, Features: on, Invitations: true}, "firstUser: {}", firstPassword, api.ReasonInvalidCredentials, "spec.firstUser.email", 1,
		},
		"nobody could sign in": {
			quaytest.Options{NoUsers: true, Features: map[string]bool{"USER_INITIALIZE": true, "DIRECT_LOGIN": false}},
			firstUser, firstPassword, api.ReasonInvalidCredentials, "FEATURE_DIRECT_LOGIN", 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, tt.quay, func(w *world) {
				users := w.quay.Users()
				w.signInWith(tt.password).connect(tt.spec)
				ready := w.probe()
				require.Equal(w, tt.reason, ready.Reason, ready.Message)
				require.Contains(w, ready.Message, tt.message)
				require.Equal(w, tt.requests, w.firstUserRequests())
				require.Equal(w, users, w.quay.Users())
				w.declare(central).settle().requireReason(api.ReasonInvalidCredentials).requireNotShown("hunter2")
			})
		})
	}
	run(t, "the Secret holds a token", func(w *world) {
		w.quay.RevokeToken(w.quay.AdminToken())
		w.connect(firstUser)
		require.Contains(w, w.probe().Message, "spec.firstUser works only with quayUser and quayPassword")
		require.Zero(w, w.firstUserRequests())
	})
}

func TestNoFirstUserIsCreatedOnAProxysWord(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests, http.StatusBadGateway} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			inWorld(t, emptyQuay(), func(w *world) {
				w.relay = func(request *http.Request) (*http.Response, error) {
					if request.URL.Path == "/api/v1/signin" {
						return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"text/html"}}, Body: http.NoBody, Request: request}, nil
					}
					return w.quay.RoundTrip(request)
				}
				w.signInWith(firstPassword).connect(firstUser)
				require.Equal(w, metav1.ConditionFalse, w.probe().Status)
				require.Zero(w, w.firstUserRequests())
			})
		})
	}
}

func TestTheTokenThatQuayWrites(t *testing.T) {
	write := func(w *world, token string) {
		w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyTokenFile, fmt.Sprintf(`{"access_token": %q}`, token))
	}
	run(t, "is followed through a renewal, and explained once it is dead", func(w *world) {
		first := w.quay.IssueToken("admin")
		write(w, first)
		w.connect("")
		w.declare(central).converge()

		w.quay.RevokeToken(first)
		time.Sleep(resyncPeriod)
		w.settle().requireReason(api.ReasonInvalidCredentials).requireNotShown(first)
		for _, message := range []string{w.ready().Message, w.probe().Message} {
			require.Regexp(w, `token\.json.*an hour.*BOOTSTRAP_TOKEN_EXPIRATION.*inside Quay's pod`, message)
		}
		require.Empty(w, w.quay.Requests().Writes().Strings(), "the operator renews nothing")

		write(w, w.quay.IssueToken("admin"))
		w.converge()
	})
	run(t, "may reach the Secret before Quay's database", func(w *world) {
		write(w, w.quay.AdminToken())
		early := w.quay.Inject(quaytest.Fault{Kind: quaytest.DeadToken, Times: quaytest.Always})
		time.AfterFunc(200*time.Millisecond, early.Remove)
		w.declare("{}").reconcile()
		w.requireReason(api.ReasonConverged)
	})
}
