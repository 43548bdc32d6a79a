// Package release tests what ships: the image, the manifests, the bundle, the chart and the monitoring.
//
// The tests that need an operator share one. It is the binary from the image, and it runs
// as OLM would run it: with the CSV's permissions and arguments, in a namespace of OLM's choice.
package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// olmNamespace is not install.yaml's, so that the rights which that file grants do not help the CSV out.
const olmNamespace = "operators"

var (
	// stack is filled by needCluster and needOperator, so that a test of files alone starts nothing.
	stack rig.Stack

	clusterOnce  = sync.OnceValue(func() error { return startCluster(context.Background()) })
	operatorOnce = sync.OnceValue(func() error { return startOperator(context.Background()) })
)

func TestMain(m *testing.M) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Beside the tests, so that Ctrl-C still cleans up in Quay.
	finished := make(chan int, 1)
	go func() { finished <- m.Run() }()
	code := 1
	select {
	case <-ctx.Done():
	case code = <-finished:
	}
	stop()
	if err := errors.Join(deniedRequests(), stack.Stop()); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		code = 1
	}
	os.Exit(code)
}

// needCluster provides stack.Cluster, with install.yaml applied.
func needCluster(t *testing.T) {
	t.Helper()
	require.NoError(t, clusterOnce())
}

// needOperator provides the whole stack, and the connection "central" from the samples.
func needOperator(t *testing.T) {
	t.Helper()
	needCluster(t)
	require.NoError(t, operatorOnce())
}

func startCluster(ctx context.Context) (err error) {
	if stack.Cluster, err = rig.StartCluster(ctx, rig.ClusterOptions{WithoutRBAC: true}); err != nil {
		return err
	}
	_, err = stack.Cluster.Kubectl(ctx, "apply", "--filename", rig.Path("install.yaml"))
	return err
}

func startOperator(ctx context.Context) (err error) {
	if stack.Quay, err = rig.StartQuay(ctx, quaytest.Options{}); err != nil {
		return err
	}
	binary, err := managerFromImage(stack.Cluster.Dir)
	if err != nil {
		return err
	}
	bundle, err := loadBundle()
	if err != nil {
		return err
	}
	install := bundle.CSV.Spec.InstallStrategy.StrategySpec
	pod := install.DeploymentSpecs[0].Spec.Template.Spec
	if err := grant(ctx, install, pod.ServiceAccountName); err != nil {
		return err
	}
	kubeconfig, err := stack.Cluster.ServiceAccountKubeconfig(ctx, olmNamespace, pod.ServiceAccountName)
	if err != nil {
		return err
	}
	flags, env := command(pod.Containers[0])
	// The rig picks free ports in place of the pod's.
	flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.Contains(flag, "-bind-address=") })
	flags = append(flags, "--metrics-cert-dir="+metricsCertDir())
	stack.Manager, err = stack.Cluster.StartManager(ctx, rig.ManagerOptions{Binary: binary, Kubeconfig: kubeconfig, Flags: flags, Env: env})
	if err != nil {
		return err
	}
	secret := client.ObjectKey{Namespace: rig.OperatorNamespace, Name: "quay-secret"}
	if err := stack.Cluster.CreateSecret(ctx, secret, stack.Quay.Credentials()); err != nil {
		return err
	}
	_, err = stack.Cluster.Kubectl(ctx, "apply", "--filename", samplePath("quayconnection"))
	return err
}

// grant makes the service account and roles that OLM makes from a CSV.
func grant(ctx context.Context, install operators.StrategyDetailsDeployment, account string) error {
	objects := []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: olmNamespace}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: olmNamespace, Name: account}},
	}
	subjects := func(p operators.StrategyDeploymentPermissions) []rbacv1.Subject {
		return []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: olmNamespace, Name: p.ServiceAccountName}}
	}
	for _, p := range install.Permissions {
		meta := metav1.ObjectMeta{Namespace: olmNamespace, Name: rig.UniqueName("csv")}
		objects = append(objects, &rbacv1.Role{ObjectMeta: meta, Rules: p.Rules},
			&rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects(p), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}})
	}
	for _, p := range install.ClusterPermissions {
		meta := metav1.ObjectMeta{Name: rig.UniqueName("csv")}
		objects = append(objects, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: p.Rules},
			&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects(p), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}})
	}
	for _, object := range objects {
		if err := stack.Cluster.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// command returns the container's arguments and environment as the kubelet would pass them, given its namespace.
func command(container corev1.Container) (args, env []string) {
	for _, arg := range container.Args {
		args = append(args, strings.ReplaceAll(arg, "$(POD_NAMESPACE)", olmNamespace))
	}
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return args, env
}

// deniedRequests reads the log, because the rig audits only install.yaml's service account.
func deniedRequests() error {
	if stack.Manager == nil {
		return nil
	}
	log, err := stack.Manager.Log()
	for line := range strings.Lines(log) {
		if strings.Contains(line, "system:serviceaccount:"+olmNamespace) && strings.Contains(line, "cannot") {
			return fmt.Errorf("the CSV's permissions are not enough: %s", line)
		}
	}
	return err
}
