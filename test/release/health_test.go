package release

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

const healthKeyPrefix = "resource.customizations.health." + v1alpha1.Group + "_"

// health runs the check as Argo CD does, which gives it no string library.
func health(t *testing.T, object *unstructured.Unstructured) (status, message string) {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, object.Object))
	require.NoError(t, state.DoString(healthChecks(t)[healthKeyPrefix+"QuayOrganization"]))
	result := state.CheckTable(state.GetTop())
	return result.RawGetString("status").String(), result.RawGetString("message").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	default:
		return lua.LNil
	}
	return table
}

func assertHealth(t *testing.T, want string, object *unstructured.Unstructured) {
	t.Helper()
	status, message := health(t, object)
	assert.Equal(t, want, status, "%s %s: %s", object.GetKind(), object.GetName(), message)
}

// healthPatch holds what either patch sets.
type healthPatch struct {
	Data map[string]string
	Spec struct{ ExtraConfig map[string]string }
}

func readHealthPatch(t *testing.T, name string) (patch healthPatch) {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict([]byte(read(t, "config/gitops/health/"+name+".patch.yaml")), &patch))
	return patch
}

func healthChecks(t *testing.T) map[string]string { return readHealthPatch(t, "argocd").Data }

func TestBothPatchesHaveTheSameHealthCheckForEveryKind(t *testing.T) {
	t.Parallel()
	checks, want := healthChecks(t), map[string]string{}
	for _, kind := range kinds {
		want[healthKeyPrefix+kind] = checks[healthKeyPrefix+"QuayOrganization"]
	}
	assert.Equal(t, want, checks)
	assert.Equal(t, want, readHealthPatch(t, "openshift-gitops").Spec.ExtraConfig)
}

func TestHealthOfEveryKindFollowsItsGeneration(t *testing.T) {
	needOperator(t)
	t.Parallel()
	_, resources := convergeSamples(t)
	for _, resource := range resources {
		assertHealth(t, "Healthy", resource)

		// Dry runs give what Argo CD sees before the operator has acted.
		fresh := resource.DeepCopy()
		fresh.SetName("fresh")
		fresh.SetResourceVersion("")
		require.NoError(t, stack.Cluster.Client.Create(t.Context(), fresh, client.DryRunAll))
		assertHealth(t, "Progressing", fresh)

		change := map[string]string{"QuayConnection": `"organizationNames": "Any"`, "QuayOrganization": `"deletionPolicy": "Orphan"`, "QuayPullSecret": `"scoped": false`}[resource.GetKind()]
		if change == "" {
			change = `"description": "Changed"`
		}
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {`+change+`}}`))
		require.NoError(t, stack.Cluster.Client.Patch(t.Context(), resource, patch, client.DryRunAll))
		assertHealth(t, "Progressing", resource)
	}
}

func TestWorkUnderWayIsProgressingAndFailsNoSync(t *testing.T) {
	t.Parallel()
	org := &v1alpha1.QuayOrganization{}
	org.Generation = 1
	org.Status.Progress = status.Progress(org, model.Doubt, "")
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(org)
	require.NoError(t, err)

	state, message := health(t, &unstructured.Unstructured{Object: object})
	assert.Equal(t, "Progressing", state)
	assert.Equal(t, "Progressing: "+model.Doubt.Cause, message)
}

func TestHealthOfAResourceThatIsNotReady(t *testing.T) {
	needOperator(t)
	t.Parallel()
	namespace := newNamespace(t, stack.Quay.Credentials())
	down := stack.Quay.NewProxy()
	down.Close()
	for name, credentials := range map[string]map[string]string{
		"down":       down.Credentials(),
		"hostless":   {"quayToken": "unused"},
		"dead-token": {"quayHost": stack.Quay.Credentials()["quayHost"], "quayToken": "revoked"},
	} {
		require.NoError(t, stack.Cluster.CreateSecret(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, credentials))
	}
	handMade := rig.UniqueName("hand-made")
	require.NoError(t, stack.Quay.Client.CreateOrganization(t.Context(), handMade, handMade+"@example.test"))
	const works = "quaySecret: {name: quay-secret}, "

	for _, tc := range []struct{ reason, kind, spec, want string }{
		{v1alpha1.ReasonQuayUnavailable, "QuayOrganization", "quaySecret: {name: down}", "Progressing"},
		{v1alpha1.ReasonSecretMissing, "QuayOrganization", "quaySecret: {name: absent}", "Degraded"},
		{v1alpha1.ReasonConnectionMissing, "QuayOrganization", "connectionRef: {name: absent}", "Degraded"},
		{v1alpha1.ReasonOrganizationMissing, "QuayRobot", "organizationRef: {name: absent}, name: ci", "Progressing"},
		{v1alpha1.ReasonOrganizationMissing, "QuayPullSecret", "organizationRef: {name: absent}, robot: ci", "Progressing"},
		{v1alpha1.ReasonInvalidSecret, "QuayOrganization", "quaySecret: {name: hostless}", "Degraded"},
		{v1alpha1.ReasonInvalidCredentials, "QuayOrganization", "quaySecret: {name: dead-token}", "Degraded"},
		{v1alpha1.ReasonNotAllowed, "QuayOrganization", "connectionRef: {name: central}", "Degraded"},
		{v1alpha1.ReasonAlreadyExists, "QuayOrganization", works + "quayOrgName: " + handMade, "Degraded"},
		{v1alpha1.ReasonInvalidSpec, "QuayOrganization", works + "quayDefaultPerms: [{name: a1, type: team}, {name: a1, type: team}]", "Degraded"},
		{v1alpha1.ReasonPartiallyApplied, "QuayOrganization", works + "quayTeams: [{name: devs, members: [no-such-user]}]", "Degraded"},
		{v1alpha1.ReasonOrganizationMissing, "QuayOrganization", works + "mode: Reference", "Progressing"},
		{v1alpha1.ReasonConverged, "QuayOrganization", works + "mode: Reference, quayOrgName: " + handMade, "Healthy"},
		{v1alpha1.ReasonChangesPending, "QuayOrganization", works + "mode: Plan", "Healthy"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			name := rig.UniqueName("health")
			manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: %s}\nspec: {%s}", v1alpha1.GroupVersion, tc.kind, name, namespace, tc.spec)
			require.NoError(t, stack.Cluster.Client.Create(t.Context(), decode(t, manifest)[0]))
			resource := awaitReason(t, tc.kind, namespace, name, tc.reason)
			status, message := health(t, resource)
			assert.Equal(t, tc.want, status)
			assert.Regexp(t, "^"+tc.reason+": .", message)

			if tc.kind == "QuayOrganization" {
				suspend := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"suspend": true}}`))
				require.NoError(t, stack.Cluster.Client.Patch(t.Context(), resource, suspend))
				assertHealth(t, "Healthy", resource)
			}
		})
	}
}

func TestHealthOfRemovalsThatWaitIsDegradedEvenBesideAFaultThatMayPass(t *testing.T) {
	needOperator(t)
	t.Parallel()
	proxy := stack.Quay.NewProxy()
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/team/unlucky") {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		quay.ServeHTTP(w, r)
	})
	namespace, name := newNamespace(t, proxy.Credentials()), rig.UniqueName("health")
	declare := func(contents string) {
		apply(t, fmt.Sprintf("apiVersion: %s\nkind: QuayOrganization\nmetadata: {name: %s, namespace: %s}\n"+
			"spec: {quaySecret: {name: quay-secret}, safeguards: {maxRemovals: 0}, %s}", v1alpha1.GroupVersion, name, namespace, contents))
	}
	declare("quayRobots: [{name: ci}]")
	awaitReason(t, "QuayOrganization", namespace, name, v1alpha1.ReasonConverged)

	for _, tc := range []struct{ contents, condition string }{
		{"", v1alpha1.ConditionStalled},
		{"quayTeams: [{name: unlucky}]", v1alpha1.ConditionReconciling},
	} {
		declare(tc.contents)
		kubectl(t, "wait", "quayorganization/"+name, "--namespace="+namespace, "--for=condition="+tc.condition, "--timeout=2m")
		status, message := health(t, awaitReason(t, "QuayOrganization", namespace, name, v1alpha1.ReasonApprovalRequired))
		assert.Equal(t, "Degraded", status, tc.condition)
		assert.Regexp(t, "^ApprovalRequired: .*Revert.*"+v1alpha1.ApproveAnnotation+"=", message)
	}
}

// Argo CD holds a sync, and with it every later commit, for as long as a resource is Suspended or Progressing.
func TestAPausedOrganizationHoldsUpNoWaveThroughAnyOfItsResources(t *testing.T) {
	needOperator(t)
	t.Parallel()
	for reason, pause := range map[string]string{v1alpha1.ReasonSuspended: "suspend: true", v1alpha1.ReasonChangesPending: "mode: Plan"} {
		namespace := newNamespace(t, stack.Quay.Credentials())
		specs := map[string]string{
			"QuayOrganization": "quaySecret: {name: quay-secret}, quayRobots: [{name: pull}], " + pause,
			"QuayRobot":        "name: ci, organizationRef: {name: " + namespace + "}",
			"QuayPullSecret":   "robot: pull, organizationRef: {name: " + namespace + "}",
		}
		var manifests string
		for kind, spec := range specs {
			manifests += fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: %[3]s}\nspec: {%s}\n", v1alpha1.GroupVersion, kind, namespace, spec)
		}
		apply(t, manifests)
		for kind := range specs {
			status, message := health(t, awaitReason(t, kind, namespace, namespace, reason))
			assert.Equal(t, "Healthy", status, kind)
			assert.Regexp(t, "^"+reason+": .", message, kind)
		}
	}
}
