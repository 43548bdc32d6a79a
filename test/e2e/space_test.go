package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

const (
	// patience only bounds a test that is going to fail; nothing is measured by it.
	patience     = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
	secretName   = "quay-secret"
)

// space is a test's own namespace, with a credentials Secret that leads to Quay through a proxy of its own.
type space struct {
	*testing.T
	cluster *rig.Cluster
	quay    *rig.Quay
	proxy   *rig.Proxy
	// name is unique. It names the namespace, and the resource and organization that org returns.
	name string
}

// newSpace uses the shared cluster and Quay, and has the test run beside the others.
func newSpace(t *testing.T) *space {
	t.Parallel()
	return newSpaceIn(t, cluster, quay, quay.NewProxy())
}

// newSimulatedSpace is for a test that needs a Quay with other settings, or the simulator's controls.
func newSimulatedSpace(t *testing.T, options quaytest.Options) *space {
	t.Parallel()
	simulated, err := rig.StartSimulator(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(simulated.Close)
	return newSpaceIn(t, cluster, simulated, simulated.Proxy)
}

// newSpaceIf uses the shared Quay if its settings suit the test, and otherwise a simulator with these.
func newSpaceIf(t *testing.T, suits bool, options quaytest.Options) *space {
	if suits {
		return newSpace(t)
	}
	return newSimulatedSpace(t, options)
}

// newDatabaseSpace is for a test that creates users, which Quay allows only without a directory.
func newDatabaseSpace(t *testing.T) *space {
	return newSpaceIf(t, quay.HasOwnUsers(), quaytest.Options{})
}

func newSpaceIn(t *testing.T, in *rig.Cluster, registry *rig.Quay, through *rig.Proxy) *space {
	s := &space{T: t, cluster: in, quay: registry, proxy: through, name: rig.UniqueName("e2e")}
	require.NoError(t, in.CreateNamespace(t.Context(), s.name, nil))
	require.NoError(t, in.CreateSecret(t.Context(), s.key(secretName), through.Credentials()))
	require.NoError(t, registry.EnsureUsers(t.Context(), "alice", "bob", "carol"))
	return s
}

// neighbour returns another namespace that reaches Quay at the same address.
func (s *space) neighbour() *space { return newSpaceIn(s.T, s.cluster, s.quay, s.proxy) }

func (s *space) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.name, Name: name}
}

// org returns an empty QuayOrganization with the name of the space's own.
func (s *space) org() *api.QuayOrganization { return named(s, s.name, &api.QuayOrganization{}) }

func named[T client.Object](s *space, name string, object T) T {
	object.SetNamespace(s.name)
	object.SetName(name)
	return object
}

// apply runs kubectl apply in the namespace. $org stands for the space's name.
func (s *space) apply(manifests string, args ...string) {
	s.Helper()
	// Without the separator, kubectl 1.30 takes YAML that starts with a brace for JSON.
	manifests = "---\n" + strings.NewReplacer("$org", s.name, "\t", "  ").Replace(manifests)
	_, err := s.cluster.Apply(s.Context(), manifests, append(args, "--namespace="+s.name)...)
	require.NoError(s, err)
}

// declare applies the space's QuayOrganization. fields is its spec, without braces and without quaySecret.
func (s *space) declare(fields string) {
	s.Helper()
	s.apply(fmt.Sprintf("{apiVersion: %s, kind: QuayOrganization, metadata: {name: $org}, spec: {quaySecret: {name: %s}, %s}}", api.GroupVersion, secretName, fields),
		"--server-side", "--force-conflicts")
}

// converge declares the organization and waits until it is Ready.
func (s *space) converge(fields string) *api.QuayOrganization {
	s.Helper()
	s.declare(fields)
	return await(s, s.org(), api.ReasonConverged)
}

func (s *space) patch(object client.Object, mergePatch string) {
	s.Helper()
	require.NoError(s, s.cluster.Client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(mergePatch))))
}

func (s *space) delete(object client.Object) {
	s.Helper()
	require.NoError(s, s.cluster.Client.Delete(s.Context(), object))
}

// eventually polls until check passes.
func (s *space) eventually(check func(*assert.CollectT)) {
	s.Helper()
	wait := patience
	if shorter, err := time.ParseDuration(os.Getenv("E2E_PATIENCE")); err == nil {
		wait = shorter
	}
	require.EventuallyWithT(s, check, wait, pollInterval)
}

// await waits until the operator has answered a resource as it now stands with this reason, and returns it.
func await[T api.Resource](s *space, resource T, reason string) T {
	s.Helper()
	var current T
	s.eventually(func(c *assert.CollectT) {
		current = resource.DeepCopyObject().(T)
		require.NoError(c, s.cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(resource), current))
		condition := ready(current)
		require.Equal(c, reason, condition.Reason, condition.Message)
		require.Equal(c, current.GetGeneration(), condition.ObservedGeneration)
		require.Equal(c, current.GetAnnotations()[api.ReconcileAnnotation], current.Progress().LastHandledReconcile)
	})
	return current
}

func ready(resource api.Resource) api.Condition {
	return resource.Progress().Condition(api.ConditionReady)
}

func (s *space) awaitGone(object client.Object) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		err := s.cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object)
		require.True(c, apierrors.IsNotFound(err), "error %v, finalizers %v", err, object.GetFinalizers())
	})
}

// remove deletes an object and waits until it is gone.
func (s *space) remove(object client.Object) {
	s.Helper()
	s.delete(object)
	s.awaitGone(object)
}

// during returns the requests that reach Quay for the space's organization while something is done.
func (s *space) during(do func()) quaytest.Requests {
	before := len(s.proxy.Requests())
	do()
	return s.proxy.Requests()[before:].For(s.name)
}

// resync asks for one reconcile, expects it to end with this reason, and returns its requests.
func (s *space) resync(reason string) quaytest.Requests {
	s.Helper()
	return s.during(func() {
		s.patch(s.org(), fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, api.ReconcileAnnotation, rig.UniqueName("now")))
		await(s, s.org(), reason)
	})
}

// requireIdle checks that a resync writes nothing to Quay, and nothing to the status but that it happened.
func (s *space) requireIdle() {
	s.Helper()
	before := await(s, s.org(), api.ReasonConverged).Status
	require.Empty(s, s.resync(api.ReasonConverged).Writes().Strings())
	after := await(s, s.org(), api.ReasonConverged).Status
	after.LastHandledReconcile = before.LastHandledReconcile
	require.Equal(s, before, after)
}

// events returns the texts of the namespace's Events that have this reason.
func (s *space) events(reason string) []string {
	s.Helper()
	var list eventsv1.EventList
	require.NoError(s, s.cluster.Client.List(s.Context(), &list, client.InNamespace(s.name)))
	var notes []string
	for _, event := range list.Items {
		if event.Reason == reason {
			notes = append(notes, event.Note)
		}
	}
	return notes
}
