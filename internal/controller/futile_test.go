package controller_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// rewriting has Quay receive each body with a part replaced, like one that ignores a field or normalizes a value.
func (w *world) rewriting(part, replacement string) *world {
	w.relay = func(request *http.Request) (*http.Response, error) {
		if request.Body != nil {
			body, err := io.ReadAll(request.Body)
			require.NoError(w, err)
			request.Body = io.NopCloser(bytes.NewReader(regexp.MustCompile(part).ReplaceAll(body, []byte(replacement))))
		}
		return w.quay.RoundTrip(request)
	}
	return w
}

func TestAPrunePolicyThatLosesItsPatternIsNotLeftInForce(t *testing.T) {
	const spec, pattern = `quayPrune: [{method: date, value: 2w, tagPattern: "^pr-"}]`, `"tagPattern":"[^"]*",`
	for _, version := range []string{quaytest.Version314, quaytest.Version318} {
		t.Run(version, func(t *testing.T) {
			inWorld(t, quaytest.Options{Version: version}, func(w *world) {
				w.rewriting(pattern, "").declare(spec).settle().requireReason(api.ReasonUnsupported)
				require.Empty(w, w.inQuay().Prune)
				if version == quaytest.Version314 {
					require.NotContains(w, fmt.Sprint(w.quay.Requests().Writes()[2].Body), "2w", "a Quay that hides its version is never given the real one")
				}
				w.restart()
				w.requireIdle().relay = nil

				w.annotate(w.org(), api.ReconcileAnnotation, "upgraded").converge()
				require.Equal(w, []quaytest.PrunePolicy{{Method: "creation_date", Value: "2w", TagPattern: "^pr-", TagPatternMatches: true}}, w.inQuay().Prune)
			})
		})
	}
}

func TestAWriteThatReadsBackDifferentlyIsReportedAndNotRepeated(t *testing.T) {
	run(t, "a description that Quay changes", func(w *world) {
		w.rewriting("Long text", "Long").declare("quayTeams: [{name: devs, description: Long text}]").settle().settle().settle()
		require.Contains(w, w.requireReason(api.ReasonUnsupported).ready().Message, `team "devs": Quay accepted it, but reads it back differently`)
		w.requireIdle().relay = nil
		require.Equal(w, "Long text", w.elapse(time.Hour).converge().inQuay().Teams["devs"].Description)
		require.Empty(w, w.org().Status.RefusedChanges)
	})
	run(t, "but the same drift is repaired each time", func(w *world) {
		w.declare("quayTeams: [{name: devs}]").converge()
		for range 4 {
			require.Contains(w, w.byHand("DELETE /organization/acme/team/devs").settle().requireReason(api.ReasonConverged).inQuay().Teams, "devs")
		}
	})
}

func TestWhatWorkedIsPutBackWhenQuayRefusesItsReplacement(t *testing.T) {
	const hook = `quayRepositories: [{name: web, notifications: [{title: a, event: repo_push, method: quay_notification, target: {kind: team, name: %s}}]}]`
	for name, c := range map[string]struct{ spec, good, bad string }{
		"a team's sync":  {"quayTeams: [{name: devs, sync: {groupDN: %s}}]", "cn=one", "cn=won"},
		"a proxy cache":  {"quayProxyCache: {registry: %s, credentialsSecretRef: {name: first}}", "quay.io", "registry.internal"},
		"a notification": {hook, "owners", "nobody"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, specs.Directory(), func(w *world) {
				before := w.declare(fmt.Sprintf(c.spec, c.good)).converge().inQuay()
				w.declare(fmt.Sprintf(c.spec, c.bad)).settle().requireReason(api.ReasonPartiallyApplied).requireIdle()
				require.Regexp(w, `Quay refused to change it \(.*HTTP 400: .+; the earlier one was put back\)`, w.ready().Message)
				require.Equal(w, before, w.inQuay())

				require.Empty(w, w.forgetRequests().declare(fmt.Sprintf(c.spec, c.good)).settle().requireReason(api.ReasonConverged).quay.Requests().Writes())
			})
		})
	}
	run(t, "a cache that could not be put back is not deleted", func(w *world) {
		const spec = "quayRepositories: [{name: web, immutability: [{tagPattern: v.*}]}]\nquayProxyCache: {registry: %s}"
		w.declare(fmt.Sprintf(spec, "docker.io")).converge().declare(fmt.Sprintf(spec, "quay.io")).converge().pushEverywhere()
		w.declare(fmt.Sprintf(spec, "docker.io")).settle().requireReason(api.ReasonConflict).requireIdle()
		require.Equal(w, "quay.io", w.inQuay().ProxyCache.Registry)
	})
	run(t, "new credentials never go to the old registry", func(w *world) {
		w.declare("quayProxyCache: {registry: quay.io, credentialsSecretRef: {name: first}}").converge()
		w.declare("quayProxyCache: {registry: registry.internal, credentialsSecretRef: {name: second}}").settle().requireIdle()
		require.Equal(w, []string{"quay.io", ""}, []string{w.inQuay().ProxyCache.Registry, w.inQuay().ProxyCache.Username})
		require.Equal(w, "first-user", w.declare("quayProxyCache: {registry: quay.io, credentialsSecretRef: {name: first}}").converge().inQuay().ProxyCache.Username)
	})
}
