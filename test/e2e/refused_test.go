package e2e

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func TestAProxyCacheThatWorkedIsPutBackWhenQuayRefusesItsSuccessor(t *testing.T) {
	s := newSpace(t)
	const works, mistyped = `quayProxyCache: {registry: ` + upstreamRegistry + `, expiration: 2d}`, "mistyped.example.test"
	if !s.quayConfig().Features["PROXY_CACHE"] {
		simulated := got(rig.StartSimulator(t.Context(), quaytest.Options{}))(s)
		t.Cleanup(simulated.Close)
		s = newSpaceIn(t, cluster, simulated, simulated.Proxy)
	}
	s.converge(works)
	// What a Quay refuses depends on its version and its name server, so the proxy refuses in Quay's words.
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte(mistyped)) {
			quay.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, `{"error_type": "invalid_request", "detail": "The provided registry URL is not allowed"}`)
	})

	s.declare(`quayProxyCache: {registry: ` + mistyped + `}`)

	assert.Contains(t, ready(await(s, s.org(), api.ReasonPartiallyApplied)).Message, "URL is not allowed")
	assert.Equal(t, &quayclient.ProxyCache{Registry: upstreamRegistry, ExpirationSeconds: 2 * 86400}, got(s.quay.Client.GetProxyCache(t.Context(), s.name))(s))

	// An attachment starts a reconcile without changing the organization's spec or annotations.
	requests := s.during(func() { settle(s, s.quayRobot("ci"), s.ref(), api.ReasonConverged) })
	assert.Equal(t, []string{"PUT /api/v1/organization/" + s.name + "/robots/ci"}, requests.Writes().Strings(), "the cache is not replaced again")
	s.requireNoWrite(func() { s.converge(works) })
}

func TestASyncThatWorkedIsPutBackWhenItsSuccessorNamesNoGroup(t *testing.T) {
	s := newDirectorySpace(t)
	const works = `quayTeams: [{name: devs, sync: {groupDN: "` + devsGroup + `"}}]`
	s.converge(works)

	s.declare(`quayTeams: [{name: devs, sync: {groupDN: cn=dves}}]`)

	assert.Contains(t, ready(await(s, s.org(), api.ReasonPartiallyApplied)).Message, "Group does not exist")
	assert.Equal(t, &quayclient.TeamSync{GroupDN: devsGroup}, got(s.quay.Client.GetTeamMembers(t.Context(), s.name, "devs"))(s).Sync)
	s.awaitSync("devs", "alice")
	s.requireNoWrite(func() { s.converge(works) })
}
