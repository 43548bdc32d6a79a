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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/internal/version"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// trustedCA is the ConfigMap that an administrator fills.
const trustedCA = "quay-config-operator-trusted-ca"

// channelEntry is a version in the catalog, with those that OLM upgrades to it.
type channelEntry struct{ Name, Replaces, SkipRange string }

const csvPrefix = "quay-config-operator.v"

// catalogChannel returns the entries of the one channel, oldest first, and the catalog's bundle images.
func catalogChannel(t *testing.T) (channel []channelEntry, images []string) {
	var template struct {
		Entries []struct {
			Schema, Image string
			Entries       []channelEntry
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "catalog/template.yaml")), &template))
	for _, entry := range template.Entries {
		switch entry.Schema {
		case "olm.channel":
			channel = entry.Entries
		case "olm.bundle":
			images = append(images, entry.Image)
		}
	}
	return channel, images
}

// upgradePath returns the versions that OLM installs after this one. At each step it takes the newest that it may.
func upgradePath(channel []channelEntry, installed string) []string {
	for _, entry := range slices.Backward(channel) {
		if entry.Replaces == csvPrefix+installed || semver.MustParseRange(entry.SkipRange)(semver.MustParse(installed)) {
			next := strings.TrimPrefix(entry.Name, csvPrefix)
			return append([]string{next}, upgradePath(channel, next)...)
		}
	}
	return nil
}

// Only the pod of 0.2.0 keeps OLM from deleting the administrator's CAs together with 0.1.0.
func TestOLMUpgradesEveryReleaseToThisBundleAndNeverSkips020(t *testing.T) {
	t.Parallel()
	channel, _ := catalogChannel(t)
	current := shippedBundle(t).CSV.Spec.Version.String()
	releases, err := rig.Releases()
	require.NoError(t, err)
	for _, release := range releases {
		old, err := manifests.GetBundleFromDir(release.Path("bundle"))
		require.NoError(t, err)
		installed, want := old.CSV.Spec.Version, []string{current}
		if installed.LT(semver.MustParse("0.2.0")) {
			want = []string{"0.2.0", current}
		}
		assert.Equal(t, want, upgradePath(channel, installed.String()), "from %s; if there is no path, raise VERSION", installed)
	}
}

func TestTheCatalogAgreesWithTheBundleAndHasAnImageForEachVersion(t *testing.T) {
	t.Parallel()
	channel, images := catalogChannel(t)
	csv := shippedBundle(t).CSV
	assert.Equal(t, channelEntry{csv.Name, csv.Spec.Replaces, csv.Annotations["olm.skipRange"]}, channel[len(channel)-1])
	require.Len(t, images, len(channel))
	for i, entry := range channel {
		assert.True(t, strings.HasSuffix(images[i], ":v"+strings.TrimPrefix(entry.Name, csvPrefix)), "%s is not the image of %s", images[i], entry.Name)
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
	manual := read(t, "docs/install.md")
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
