package release

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func installedPod(t *testing.T) corev1.PodTemplateSpec {
	t.Helper()
	return only[appsv1.Deployment](t, read(t, "install.yaml"), "Deployment").Spec.Template
}

func TestPodIsAdmittedAtTheRestrictedLevel(t *testing.T) {
	needCluster(t)
	t.Parallel()
	admit := func(spec corev1.PodSpec) error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: rig.OperatorNamespace, Name: "operator"}, Spec: spec}
		return stack.Cluster.Client.Create(t.Context(), pod, client.DryRunAll)
	}
	spec := installedPod(t).Spec
	require.NoError(t, admit(spec))

	// restricted-v2 assigns these from the namespace's range, and refuses others.
	assert.Nil(t, spec.SecurityContext.RunAsUser)
	assert.Nil(t, spec.SecurityContext.FSGroup)
	assert.Nil(t, spec.Containers[0].SecurityContext.RunAsUser)

	spec.SecurityContext = nil
	require.ErrorContains(t, admit(spec), `violates PodSecurity "restricted`, "the level is enforced")
}

func TestPortsAndSelectorsLeadToTheManager(t *testing.T) {
	t.Parallel()
	pod := installedPod(t)
	container := pod.Spec.Containers[0]
	address := map[string]string{}
	for _, port := range container.Ports {
		address[port.Name] = fmt.Sprint(":", port.ContainerPort)
	}
	service := only[corev1.Service](t, read(t, "install.yaml"), "Service").Spec
	policy := only[networkingv1.NetworkPolicy](t, kustomize(t, "network-policy"), "NetworkPolicy").Spec

	assert.Subset(t, container.Args, []string{
		"--health-probe-bind-address=" + address[container.LivenessProbe.HTTPGet.Port.StrVal],
		"--health-probe-bind-address=" + address[container.ReadinessProbe.HTTPGet.Port.StrVal],
		"--metrics-bind-address=" + address[service.Ports[0].TargetPort.StrVal],
		"--metrics-bind-address=" + address[policy.Ingress[0].Ports[0].Port.StrVal],
	})
	assert.Equal(t, pod.Labels, service.Selector)
	assert.Equal(t, pod.Labels, policy.PodSelector.MatchLabels)
}

func TestRolesGrantWhatTheySay(t *testing.T) {
	needCluster(t)
	t.Parallel()
	const gitops = "system:serviceaccount:openshift-gitops:openshift-gitops-argocd-application-controller"
	apply(t, read(t, "config/gitops/argocd/rbac.yaml"))
	// Bound in the whole cluster, so that a refusal comes from the role and not from the binding's scope.
	for _, role := range []string{"view", "edit", "admin"} {
		user := rig.UniqueName(role)
		kubectl(t, "create", "clusterrolebinding", user, "--clusterrole="+role, "--user="+role)
	}
	namespaced := []string{"quayorganizations", "quaypullsecrets", "quayrepositories", "quayrobots", "quayteams"}
	connections := []string{"quayconnections"}

	for _, tc := range []struct {
		user, verb, subresource string
		resources               []string
		allowed                 bool
	}{
		{"view", "list", "", namespaced, true},
		{"view", "create", "", namespaced, false},
		{"edit", "create", "", namespaced, true},
		{"edit", "patch", "status", namespaced, false},
		{"edit", "create", "", connections, false},
		{"admin", "delete", "", namespaced, true},
		{"admin", "update", "status", namespaced, false},
		{"admin", "patch", "", connections, false},
		{gitops, "patch", "", namespaced, true},
		{gitops, "create", "", connections, true},
		{gitops, "patch", "status", namespaced, false},
	} {
		for _, resource := range tc.resources {
			eventually(t, func(c *assert.CollectT) {
				review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
					User: tc.user,
					ResourceAttributes: &authorizationv1.ResourceAttributes{
						Group: v1alpha1.Group, Resource: resource, Subresource: tc.subresource, Verb: tc.verb,
					},
				}}
				require.NoError(c, stack.Cluster.Client.Create(t.Context(), review))
				assert.Equal(c, tc.allowed, review.Status.Allowed, "%s: %s %s/%s", tc.user, tc.verb, resource, tc.subresource)
			})
		}
	}
}

func TestATenantListsAllTheirKindsWithOneCommand(t *testing.T) {
	needOperator(t)
	t.Parallel()
	namespace, samples := convergeSamples(t)
	kubectl(t, "create", "rolebinding", "tenant", "--clusterrole=edit", "--user="+namespace, "--namespace="+namespace)
	kubeconfig, err := stack.Cluster.UserKubeconfig(namespace)
	require.NoError(t, err)
	get := func(category string) (string, error) {
		return stack.Cluster.Kubectl(t.Context(), "get", category, "--kubeconfig="+kubeconfig, "--namespace="+namespace, "--output=name")
	}
	var want []string
	for _, sample := range samples {
		if sample.GetNamespace() != "" {
			want = append(want, strings.ToLower(sample.GetKind())+"."+v1alpha1.Group+"/"+sample.GetName())
		}
	}
	require.Len(t, want, len(kinds)-1)

	eventually(t, func(c *assert.CollectT) {
		listed, err := get("quay-tenant")
		require.NoError(c, err)
		assert.ElementsMatch(c, want, strings.Fields(listed))
	})
	_, err = get("quay")
	require.ErrorContains(t, err, "quayconnections."+v1alpha1.Group+" is forbidden")
}

func TestShippedNamesCannotCollideWithAnotherOperators(t *testing.T) {
	t.Parallel()
	for _, object := range decode(t, read(t, "install.yaml")) {
		assert.Regexp(t, `^quay-config-operator|\.quay\.conclusionxforce\.cloud$`, object.GetName(), object.GetKind())
	}
}

// The kubelet passes $(NAME) on as it stands once kubectl set env has removed the variable.
func TestNoArgumentDependsOnASetting(t *testing.T) {
	t.Parallel()
	container := installedPod(t).Spec.Containers[0]
	args, _ := command(container)
	assert.NotContains(t, strings.Join(args, " "), "$(")
	assert.Equal(t, "metadata.namespace", container.Env[0].ValueFrom.FieldRef.FieldPath)
}
