package controller_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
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

func TestAMirrorFollowsADeliveredSecretAtOnce(t *testing.T) {
	run(t, "though the operator wrote it", func(w *world) {
		source := specs.Organization("source", "{quaySecret: {name: quay}, quayRobots: [{name: pull, secret: {name: pull}}]}")
		source.Namespace = namespace
		w.add(source)
		r := w.declare(`{quayRobots: [{name: ci}], quayRepositories: [
			{name: web, mirror: {source: quay.example.test/source/web, tags: ["*"], robot: ci, credentialsSecretRef: {name: pull}}}]}`).
			settle().requireReason(api.ReasonSecretMissing).start()
		for _, value := range []string{"pull@1", "pull@2"} {
			before := w.secret("pull")
			edit(r, source, func(org *api.QuayOrganization) { org.Annotations = map[string]string{api.RotateAnnotation: value} })
			// The first handler sets the operator to work, and the store must not be read beside it.
			after := w.secret("pull")
			for _, handler := range r.handlers["Secret"] {
				if before == nil {
					handler.OnAdd(asCached(after), false)
				} else {
					handler.OnUpdate(asCached(before), asCached(after))
				}
			}
			letPass(time.Second)
			mirror := w.requireReason(api.ReasonConverged).inQuay().Repositories["web"].Mirror
			require.Equal(w, []string{"source+pull", w.quay.RobotTokens("source")["pull"]}, []string{mirror.Username, mirror.Password})
		}
	})
}
