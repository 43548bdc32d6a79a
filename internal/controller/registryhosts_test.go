package controller_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/conclusionxforce/quay-config-operator/internal/connection"
)

func TestAQuayThatIsReachedUnderAnotherName(t *testing.T) {
	run(t, "is named in a warning until pull Secrets have its name", func(w *world) {
		w.relay = func(request *http.Request) (*http.Response, error) {
			request.Host = "quay.example.test"
			return w.quay.RoundTrip(request)
		}
		credentials := []string{connection.KeyHost, "http://quay.svc", connection.KeyToken, w.quay.AdminToken()}
		w.setSecret("quay", credentials...)
		require.Empty(w, w.declare("quayRobots: [{name: ci}]").converge().org().Status.Warnings, "nothing depends on the name yet")

		w.declare("quayRobots: [{name: ci, secret: {name: push}}]").converge()
		require.Equal(w, []string{`Secret "quay": Quay calls itself quay.example.test, and pull Secrets have no entry for that name; add it to the key quayRegistryHosts`}, w.org().Status.Warnings)

		w.setSecret("quay", append(credentials, connection.KeyRegistryHosts, "quay.example.test, old.example.test")...)
		require.Empty(w, w.converge().org().Status.Warnings)
		w.requireDelivered("push", "ci")
		var config struct{ Auths map[string]json.RawMessage }
		require.NoError(w, json.Unmarshal(w.secret("push").Data[corev1.DockerConfigJsonKey], &config))
		login := config.Auths["quay.example.test"]
		require.Equal(w, map[string]json.RawMessage{"quay.svc": login, "quay.example.test": login, "old.example.test": login}, config.Auths)
		require.Empty(w, w.rotations)
	})
}
