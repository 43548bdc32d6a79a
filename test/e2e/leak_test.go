package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// This gives the suite's leak check one secret of each kind, on the way where one is most likely to get out:
// Quay's validation errors quote what was sent.
func TestARefusalThatQuotesTheRequestGivesNoSecretAway(t *testing.T) {
	s := newSimulatedSpace(t, quaytest.Options{})
	password, hook := s.name+"-password", "https://hooks.example.test/"+s.name
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if !bytes.Contains(body, []byte(password)) && !bytes.Contains(body, []byte(hook)) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			quay.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]string{"error_type": "invalid_request", "detail": "not valid: " + string(body)}))
	})

	s.declare(`quayUsers: [{username: svc, password: ` + password + `}],
		quayRobots: [{name: ci, secret: {name: ci-push}}], quayApplications: [{name: portal, secret: {name: portal}}],
		quayRepositories: [{name: web, notifications: [{title: pushes, event: repo_push, method: webhook, url: "` + hook + `"}]}]`)
	message := ready(await(s, s.org(), api.ReasonPartiallyApplied)).Message
	assert.Regexp(t, `notification.*password`, message)
	assert.NotContains(t, message, password)
	assert.NotContains(t, message, hook)

	s.proxy.Intercept(nil)
	s.resync(api.ReasonConverged)
	_, clientSecret := s.quay.Simulator.ApplicationCredentials(s.name, "portal")
	s.eventually(func(c *assert.CollectT) {
		leaks.mu.Lock()
		defer leaks.mu.Unlock()
		for _, secret := range []string{s.quay.Simulator.AdminToken(), s.quay.Simulator.RobotTokens(s.name)["ci"], clientSecret, password, hook} {
			require.Contains(c, leaks.secrets, secret)
		}
	})
}
