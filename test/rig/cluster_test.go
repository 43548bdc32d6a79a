package rig

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

func TestCluster(t *testing.T) {
	ctx := t.Context()
	cluster, err := StartCluster(ctx, ClusterOptions{WithoutRBAC: true})
	require.NoError(t, err)
	defer func() {
		require.NoError(t, cluster.Stop())
		assert.NoDirExists(t, cluster.Dir)
	}()
	require.NoError(t, cluster.CreateNamespace(ctx, OperatorNamespace, nil))
	_, err = cluster.Kubectl(ctx, "create", "serviceaccount", OperatorServiceAccount, "--namespace", OperatorNamespace)
	require.NoError(t, err)

	t.Run("collects garbage", func(t *testing.T) {
		owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "owner"}}
		require.NoError(t, cluster.Client.Create(ctx, owner))
		owned := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "owned"}}
		require.NoError(t, controllerutil.SetOwnerReference(owner, owned, cluster.Client.Scheme()))
		require.NoError(t, cluster.Client.Create(ctx, owned))

		require.NoError(t, cluster.Client.Delete(ctx, owner))
		assert.Eventually(t, func() bool {
			return apierrors.IsNotFound(cluster.Client.Get(ctx, client.ObjectKeyFromObject(owned), owned))
		}, time.Minute, pollInterval)
	})

	t.Run("gives a named user no rights", func(t *testing.T) {
		kubeconfig, err := cluster.UserKubeconfig("dana")
		require.NoError(t, err)
		_, err = cluster.Kubectl(ctx, "--kubeconfig", kubeconfig, "get", "quayorganizations")
		assert.ErrorContains(t, err, `User "dana" cannot list`)
	})

	t.Run("Check finds crash reports and denied requests", func(t *testing.T) {
		manager := &Manager{cluster: cluster, LogPath: filepath.Join(t.TempDir(), "log")}
		for _, report := range []string{"panic: boom", "WARNING: DATA RACE", `{"level":"error","msg":"Observed a panic"}`} {
			require.NoError(t, os.WriteFile(manager.LogPath, []byte("started\n"+report+"\n"), 0o600))
			require.ErrorContains(t, manager.Check(), report)
		}
		require.NoError(t, os.WriteFile(manager.LogPath, []byte("started\n"), 0o600))
		require.NoError(t, manager.Check())

		kubeconfig, err := cluster.ServiceAccountKubeconfig(ctx, OperatorNamespace, OperatorServiceAccount)
		require.NoError(t, err)
		_, err = cluster.Kubectl(ctx, "--kubeconfig", kubeconfig, "get", "nodes")
		require.ErrorContains(t, err, "Forbidden")
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.ErrorContains(t, manager.Check(), "RBAC does not allow list /api/v1/nodes")
		}, time.Minute, pollInterval)
	})
}
