package release

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

var kinds = []string{"QuayConnection", "QuayOrganization", "QuayPullSecret", "QuayRepository", "QuayRobot", "QuayTeam"}

// execute runs a program in the checkout, and returns its standard output. Its standard error is in the error.
func execute(input, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = rig.Path()
	cmd.Stdin = strings.NewReader(input)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, stderr.String())
	}
	return string(stdout), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := execute("", program, args...)
	require.NoError(t, err)
	return output
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	output, err := stack.Cluster.Kubectl(t.Context(), args...)
	require.NoError(t, err)
	return output
}

func apply(t *testing.T, manifests string, args ...string) {
	t.Helper()
	_, err := stack.Cluster.Apply(t.Context(), manifests, args...)
	require.NoError(t, err)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(rig.Path(path))
	require.NoError(t, err)
	return string(content)
}

func samplePath(kind string) string {
	return rig.Path("config", "samples", "quay_v1alpha1_"+strings.ToLower(kind)+".yaml")
}

func kustomize(t *testing.T, directory string) string {
	t.Helper()
	return run(t, "kustomize", "build", filepath.Join("config", directory))
}

func decode(t *testing.T, manifests string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := rig.DecodeManifests(manifests)
	require.NoError(t, err)
	return objects
}

// all returns the objects of one kind as a T, which may hold just the fields that a test needs.
func all[T any](t *testing.T, manifests, kind string) []T {
	t.Helper()
	var found []T
	for _, object := range decode(t, manifests) {
		if object.GetKind() == kind {
			var typed T
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
			found = append(found, typed)
		}
	}
	return found
}

func only[T any](t *testing.T, manifests, kind string) T {
	t.Helper()
	found := all[T](t, manifests, kind)
	require.Len(t, found, 1, kind)
	return found[0]
}

func eventually(t *testing.T, check func(t *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, 2*time.Minute, 100*time.Millisecond)
}

// awaitReason waits until the current generation shows that reason, and returns the resource.
func awaitReason(t *testing.T, kind, namespace, name, reason string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, stack.Cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object))
		var resource struct {
			Status v1alpha1.Progress `json:"status"`
		}
		require.NoError(c, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &resource))
		ready := resource.Status.Condition(v1alpha1.ConditionReady)
		require.Equal(c, reason, ready.Reason, "%s %s: %s", kind, name, ready.Message)
		require.Equal(c, object.GetGeneration(), resource.Status.ObservedGeneration)
	})
	return object
}

// newNamespace returns a namespace with the Secret that the samples name.
func newNamespace(t *testing.T, credentials map[string]string) string {
	t.Helper()
	namespace := rig.UniqueName("release")
	require.NoError(t, stack.Cluster.CreateNamespace(t.Context(), namespace, nil))
	require.NoError(t, stack.Cluster.CreateSecret(t.Context(), client.ObjectKey{Namespace: namespace, Name: "quay-secret"}, credentials))
	return namespace
}

// convergeSamples applies the namespaced samples in a new namespace, whose name the organization takes in Quay.
// It returns that name, and a Ready resource of each kind.
func convergeSamples(t *testing.T) (string, []*unstructured.Unstructured) {
	t.Helper()
	namespace := newNamespace(t, stack.Quay.Credentials())
	samples := decode(t, kustomize(t, "samples"))
	for _, sample := range samples {
		switch sample.GetKind() {
		case "QuayConnection":
			continue
		case "QuayOrganization":
			require.NoError(t, unstructured.SetNestedField(sample.Object, namespace, "spec", "quayOrgName"))
		}
		sample.SetNamespace(namespace)
		require.NoError(t, stack.Cluster.Client.Create(t.Context(), sample, client.FieldValidation("Strict")))
	}
	for i, sample := range samples {
		samples[i] = awaitReason(t, sample.GetKind(), sample.GetNamespace(), sample.GetName(), v1alpha1.ReasonConverged)
	}
	return namespace, samples
}
