package release

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/internal/version"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// trustedCA is the ConfigMap that an administrator fills.
const trustedCA = "quay-config-operator-trusted-ca"

func TestEveryReleaseUpgradesToThisBundle(t *testing.T) {
	t.Parallel()
	csv := shippedBundle(t).CSV
	skipRange := csv.Annotations["olm.skipRange"]
	assert.Contains(t, read(t, "catalog/template.yaml"), "- name: "+csv.Name+"\n        skipRange: \""+skipRange+"\"\n")
	upgrades, err := semver.ParseRange(skipRange)
	require.NoError(t, err)

	releases, err := rig.Releases()
	require.NoError(t, err)
	for _, release := range releases {
		old, err := manifests.GetBundleFromDir(release.Path("bundle"))
		require.NoError(t, err)
		assert.True(t, upgrades(old.CSV.Spec.Version.Version), "OLM would leave %s as it is: raise VERSION", old.CSV.Name)
	}
}

// go install and kustomize read the sources, which make does not stamp.
func TestTheSourcesNameTheBundlesVersion(t *testing.T) {
	t.Parallel()
	want := shippedBundle(t).CSV.Spec.Version.String()
	assert.Equal(t, want, version.Version)
	assert.Contains(t, read(t, "config/manager/manager.yaml"), "/quay-config-operator:v"+want+"\n")
}

// OLM replaces each object of the bundle at an upgrade.
func TestThePodTrustsAConfigMapThatOLMDoesNotReplace(t *testing.T) {
	t.Parallel()
	pod := installedPod(t).Spec
	var trusted, shipped []string
	for _, volume := range pod.Volumes {
		if volume.ConfigMap == nil {
			continue
		}
		mounts := pod.Containers[0].VolumeMounts
		mount := mounts[slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name })]
		assert.Contains(t, pod.Containers[0].Args, "--ca-bundle="+filepath.Join(mount.MountPath, "ca-bundle.crt"))
		assert.Equal(t, new(true), volume.ConfigMap.Optional)
		trusted = append(trusted, volume.ConfigMap.Name)
	}
	for _, object := range shippedBundle(t).Objects {
		if object.GetKind() == "ConfigMap" {
			assert.Equal(t, "true", object.GetLabels()["config.openshift.io/inject-trusted-cabundle"])
			shipped = append(shipped, object.GetName())
		}
	}
	assert.ElementsMatch(t, append(shipped, trustedCA), trusted)
}

// caLeftByOLM is the administrator's ConfigMap as the bundle of 0.1.0 leaves it. The shared operator starts beside it.
func caLeftByOLM() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: olmNamespace, Name: trustedCA, OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "operators.coreos.com/v1alpha1", Kind: "ClusterServiceVersion", Name: "quay-config-operator.v0.1.0", UID: "csv"},
			{APIVersion: "example.com/v1", Kind: "Bundle", Name: "roots", UID: "other"},
		}},
		Data: map[string]string{"ca-bundle.crt": "a private CA"},
	}
}

func TestAPrivateCAOutlivesTheCSVThatShippedItsConfigMap(t *testing.T) {
	needOperator(t)
	t.Parallel()
	before, after := caLeftByOLM(), &corev1.ConfigMap{}
	require.NoError(t, stack.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(before), after))
	assert.Equal(t, before.OwnerReferences[1:], after.OwnerReferences)
	assert.Equal(t, before.Data, after.Data)
}

// With another owner ID, every organization would show OwnedElsewhere.
func TestApplyingInstallYAMLAgainKeepsTheOwnerID(t *testing.T) {
	needCluster(t)
	t.Parallel()
	objects := decode(t, read(t, "install.yaml"))
	deployment := objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Deployment" })]
	deployment.SetNamespace(newNamespace(t, nil))
	manifest, err := deployment.MarshalJSON()
	require.NoError(t, err)
	setEnv := []string{"set", "env", "deployment/" + deployment.GetName(), "--namespace=" + deployment.GetNamespace()}

	apply(t, string(manifest), "--server-side")
	kubectl(t, append(setEnv, "OWNER_ID=prod-eu")...)
	apply(t, string(manifest), "--server-side", "--force-conflicts")
	assert.Contains(t, kubectl(t, append(setEnv, "--list")...), "OWNER_ID=prod-eu\n")
}

// OLM leaves the bundle's cluster-scoped objects behind.
func TestTheManualUninstallsEachClusterScopedObjectOfTheBundle(t *testing.T) {
	t.Parallel()
	manual := read(t, "docs/upgrading.md")
	for _, object := range shippedBundle(t).Objects {
		switch name := object.GetName(); object.GetKind() {
		case "CustomResourceDefinition":
			plural, _, _ := strings.Cut(name, ".")
			assert.Regexp(t, `kubectl delete crd .*\b`+plural+`\b`, manual)
		case "ClusterRole":
			assert.Regexp(t, `kubectl delete clusterrole .*`+name+`\b`, manual)
		default:
			assert.Contains(t, []string{"ClusterServiceVersion", "ConfigMap", "Service"}, object.GetKind(), "%s may outlive the namespace", name)
		}
	}
}
