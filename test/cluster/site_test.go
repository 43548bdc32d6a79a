//go:build cluster

package cluster

import (
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// patience bounds each wait. Only a failure takes this long.
const patience = 3 * time.Minute

// nodeAddress is where the pods of hack/node.sh reach this process. It is empty for any other cluster.
var nodeAddress = os.Getenv("NODE_ADDRESS")

// site is a cluster and a Quay, with a namespace and an organization of one name.
type site struct {
	*testing.T
	ctx     context.Context
	cluster *rig.Cluster
	quay    *rig.Quay
	name    string
}

func newSite(t *testing.T) *site {
	// Ctrl-C fails the test instead of ending the process, so that it still cleans up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	s := &site{T: t, ctx: ctx, name: rig.UniqueName("pull")}

	var err error
	s.quay, err = rig.StartQuay(ctx, quaytest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.quay.Stop(context.Background())) })
	credentials := s.credentialsForPods()
	t.Log("Using", s.quay)

	s.cluster, err = rig.CurrentCluster(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.cluster.Stop()) })
	existing, err := s.cluster.Kubectl(ctx, "get", "--filename", rig.Path("install.yaml"), "--ignore-not-found", "--output=name")
	require.NoError(t, err)
	require.Empty(t, existing, "The test ends with an uninstall, so it needs a cluster that has nothing of install.yaml")

	require.NoError(t, s.cluster.CreateNamespace(ctx, s.name, nil))
	t.Cleanup(s.cleanUp)
	require.NoError(t, s.cluster.CreateSecret(ctx, client.ObjectKey{Namespace: s.name, Name: "quay-secret"}, credentials))
	return s
}

// credentialsForPods leads the operator's pod to Quay, where a loopback address would lead to the pod itself.
func (s *site) credentialsForPods() map[string]string {
	if nodeAddress == "" {
		require.Nil(s, s.quay.Simulator, "Pods cannot reach the simulator: set QUAY_URL to a Quay that this cluster can pull from")
		credentials := s.quay.Credentials()
		credentials["quayHost"] = s.quay.DirectURL()
		return credentials
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(nodeAddress, "0"))
	require.NoError(s, err)
	credentials := s.quay.NewProxyOn(listener).Credentials()
	credentials["quayRegistryHosts"] = s.quay.RegistryHost()
	return credentials
}

// step runs a subtest, on which the later ones build.
func (s *site) step(name string, run func(*site)) {
	passed := s.Run(name, func(t *testing.T) {
		inner := *s
		inner.T = t
		run(&inner)
	})
	if !passed {
		s.FailNow()
	}
}

// kubectl runs in the site's namespace, unless args name another.
func (s *site) kubectl(args ...string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	_, err := s.cluster.Kubectl(ctx, append([]string{"--namespace=" + s.name}, args...)...)
	require.NoError(s, err)
}

func (s *site) wait(args ...string) {
	s.Helper()
	s.kubectl(append([]string{"wait", "--timeout=" + patience.String()}, args...)...)
}

func (s *site) await(what string, done func() bool) {
	s.Helper()
	err := wait.PollUntilContextTimeout(s.ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) { return done(), nil })
	require.NoError(s, err, "waiting for %s", what)
}

func (s *site) apply(manifests string) {
	s.Helper()
	_, err := s.cluster.Apply(s.ctx, manifests, "--namespace="+s.name)
	require.NoError(s, err)
}

const (
	inOperatorNamespace = "--namespace=" + rig.OperatorNamespace
	operatorLabel       = "--selector=app.kubernetes.io/name=quay-config-operator"
)

func (s *site) install() {
	s.kubectl(inOperatorNamespace, "apply", "--server-side", "--filename", rig.Path("install.yaml"))
	s.await("the CRDs", func() bool {
		_, err := s.cluster.Kubectl(s.ctx, "get", "quayorganizations,quaypullsecrets", "--namespace="+s.name)
		return err == nil
	})
}

// uninstall follows the manual: the CRDs go first, while the operator can still release the resources.
func (s *site) uninstall() {
	s.kubectl("delete", "--ignore-not-found", "--filename", rig.Path("config", "crd", "bases"))
	s.kubectl(inOperatorNamespace, "delete", "--ignore-not-found", "--wait=false", "--filename", rig.Path("install.yaml"))
	s.wait(inOperatorNamespace, "pods", operatorLabel, "--for=delete")
}

func (s *site) cleanUp() {
	s.ctx = context.Background()
	if s.Failed() {
		s.describe("get", "--namespace="+s.name, "pods,events,quayorganizations,quaypullsecrets", "--output=wide")
		s.describe("get", inOperatorNamespace, "pods,events")
		s.describe("logs", inOperatorNamespace, operatorLabel, "--tail=15")
	}
	if nodeAddress != "" {
		return // The cluster ends with this process, and Quay.Stop deletes what was made through its proxy.
	}
	defer s.deleteOrganization()
	s.uninstall()
	s.kubectl("delete", "namespace", "--ignore-not-found", s.name, rig.OperatorNamespace)
}

func (s *site) describe(args ...string) {
	output, err := s.cluster.Kubectl(s.ctx, args...)
	s.Log(output, err)
}

func (s *site) deleteOrganization() {
	err := s.quay.Client.DeleteOrganization(s.ctx, s.name)
	// A test that has failed may not have made it.
	if !s.Failed() || !errors.Is(err, quayclient.ErrForbidden) {
		assert.NoError(s, err, "%s is left in Quay", s.name)
	}
}
