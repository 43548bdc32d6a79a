package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/cli"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// No test here may find the cluster of whoever runs it. Those with a cluster are among the end-to-end tests.
func TestMain(m *testing.M) {
	os.Setenv("KUBECONFIG", os.DevNull)
	os.Unsetenv("KUBERNETES_SERVICE_HOST")
	os.Unsetenv("KUBERNETES_MASTER")
	m.Run()
}

// tester is a *testing.T or a *rapid.T.
type tester interface {
	require.TestingT
	Cleanup(func())
	Context() context.Context
}

// world is a simulated Quay, and an environment that leads the plugin to it.
type world struct {
	t    tester
	quay *quaytest.Quay
	env  map[string]string
	// byHand may write.
	byHand *quayclient.Client
	conn   *connection.Connection
}

func newWorld(t tester, options quaytest.Options) *world {
	quay := quaytest.New(options)
	server := quay.Start()
	t.Cleanup(server.Close)
	credentials, err := connection.ParseSecret(map[string][]byte{connection.KeyHost: []byte(server.URL), connection.KeyToken: []byte(quay.AdminToken())})
	require.NoError(t, err)
	conn, err := connection.NewPool(connection.Options{}).Get(credentials)
	require.NoError(t, err)
	return &world{t: t, quay: quay, conn: conn, byHand: conn.Client, env: map[string]string{"QUAY_HOST": server.URL, "QUAY_TOKEN": quay.AdminToken()}}
}

type outcome struct {
	status         int
	stdout, stderr string
}

// run runs the plugin, and fails the test if it writes to Quay or prints a token.
func (w *world) run(stdin string, args ...string) outcome {
	w.quay.ResetRequests()
	var stdout, stderr strings.Builder
	status := cli.Run(w.t.Context(), args, cli.Process{
		Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return w.env[name] },
	})
	require.Empty(w.t, w.quay.Requests().Writes())
	printed := stdout.String() + stderr.String()
	require.NotContains(w.t, printed, w.quay.AdminToken())
	require.NotContains(w.t, printed, secret)
	for _, org := range w.quay.Organizations() {
		for _, token := range w.quay.RobotTokens(org) {
			require.NotContains(w.t, printed, token)
		}
	}
	return outcome{status: status, stdout: stdout.String(), stderr: stderr.String()}
}

// secret is part of every password and webhook URL in these tests.
const secret = "hunter2"

// planJSON plans a manifest, and returns the exit status and the one organization's report.
func (w *world) planJSON(manifest string, args ...string) (int, preview.Report) {
	out := w.run(manifest, append([]string{"plan", "-f", "-", "-o", "json"}, args...)...)
	var result struct{ Organizations []preview.Report }
	require.NoError(w.t, json.Unmarshal([]byte(out.stdout), &result), out.stderr)
	require.Len(w.t, result.Organizations, 1, out.stdout)
	return out.status, result.Organizations[0]
}

// apply converges a QuayOrganization as the operator of the cluster "prod" would.
func (w *world) apply(manifest string) {
	org := &api.QuayOrganization{}
	require.NoError(w.t, yaml.Unmarshal([]byte(manifest), org))
	org.Namespace = "team"
	seen, refusal := observe.ForPlan(w.t.Context(), w.conn, tenancy.Merge(&snapshot.Snapshot{Organization: org}), ownership.ClaimOf(org, ownership.Home{Cluster: ownership.Cluster{OwnerID: "prod"}}), observe.Settled{})
	require.Nil(w.t, refusal)
	require.Empty(w.t, apply.Apply(w.t.Context(), w.conn, seen, plan.Build(seen.Input(seen.Union, time.Now())), apply.Steering{}).Problems)
}

// createUnroutable creates a repository that Quay allows and the client refuses to address.
func (w *world) createUnroutable(org string) error {
	return failure(w.quay.Do("admin", "POST", "/api/v1/repository", `{"namespace": "`+org+`", "repository": "web/tag/v1", "visibility": "private", "description": ""}`))
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "resources.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
