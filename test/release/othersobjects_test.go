package release

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// argoCDStandIn has the name of OpenShift GitOps' kind, and takes any spec.
const argoCDStandIn = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: argocds.argoproj.io}
spec:
  group: argoproj.io
  names: {kind: ArgoCD, plural: argocds}
  scope: Namespaced
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

var shellBlock = regexp.MustCompile("(?s)```sh\n.*?```")

// commandsWith returns the page's shell block that has these words.
func commandsWith(t *testing.T, page, words string) string {
	t.Helper()
	blocks := shellBlock.FindAllString(read(t, "docs/"+page), -1)
	at := slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, words) })
	require.GreaterOrEqual(t, at, 0, "%s has no command with %q", page, words)
	return strings.TrimSuffix(strings.TrimPrefix(blocks[at], "```sh"), "```")
}

// Each object is made by a plain kubectl apply. Any later apply, also a server-side one, deletes what that has set.
func TestTheManualsCommandsOnlyAddToOtherPeoplesObjects(t *testing.T) {
	needOperator(t)
	t.Parallel()
	apply(t, argoCDStandIn)
	kubectl(t, "wait", "--for=condition=Established", "crd/argocds.argoproj.io")
	files, team, templated := t.TempDir(), rig.UniqueName("helm"), rig.UniqueName("template")
	for name, content := range map[string]string{
		"ca.pem": "a certificate", "values.yaml": "team: " + team, "processed.yaml": processTemplate(t, map[string]string{"TEAM": templated}),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(files, name), []byte(content), 0o600))
	}
	argoCD, operator := newNamespace(t, nil), newNamespace(t, nil)
	helm := commandsWith(t, "self-service.md", "helm template")
	_, applyTemplate, _ := strings.Cut(commandsWith(t, "self-service.md", "oc process"), "|")
	labelNamespace, _, _ := strings.Cut(helm, "helm template")
	const labels, check = "labels: {theirs: kept}", healthKeyPrefix + "QuayTeam"

	for name, tc := range map[string]struct {
		theirs, commands string
		replacements     []string
		added            []string
	}{
		"Argo CD's ConfigMap": {
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: " + argoCD + ", " + labels + "}, data: {url: kept}}",
			commandsWith(t, "install.md", "argocd-cm"), []string{"-n argocd", "-n " + argoCD}, []string{"data", check},
		},
		"the ArgoCD resource": {
			"{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: openshift-gitops, namespace: " + argoCD + "}, spec: {rbac: {policy: kept}, extraConfig: {url: kept}}}",
			commandsWith(t, "install.md", "patch argocd "), []string{"-n openshift-gitops", "-n " + argoCD}, []string{"spec", "extraConfig", check},
		},
		"the ConfigMap of CAs": {
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: " + trustedCA + ", namespace: " + operator + ", " + labels + "}, data: {note: kept}}",
			commandsWith(t, "install.md", "my-ca.pem"), []string{"-n quay-config-operator", "-n " + operator, "my-ca.pem", files + "/ca.pem"}, []string{"data", "ca-bundle.crt"},
		},
		"a team's namespace, with Helm": {
			"{apiVersion: v1, kind: Namespace, metadata: {name: " + team + ", " + labels + "}}",
			helm, []string{"config/onboarding/teams/payments.yaml", files + "/values.yaml", "payments", team}, []string{"metadata", "labels", "quay"},
		},
		"a team's namespace, with the Template": {
			"{apiVersion: v1, kind: Namespace, metadata: {name: " + templated + ", " + labels + "}}",
			labelNamespace + "cat " + files + "/processed.yaml |" + applyTemplate, []string{"oc ", "kubectl ", "payments", templated}, []string{"metadata", "labels", "quay"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			manifest := "---\n" + tc.theirs
			apply(t, manifest)
			theirs, after := decode(t, manifest)[0], decode(t, manifest)[0]
			run(t, "env", "KUBECONFIG="+stack.Cluster.Kubeconfig, "KUBECACHEDIR="+files, "bash", "-euo", "pipefail", "-c", strings.NewReplacer(tc.replacements...).Replace(tc.commands))

			require.NoError(t, stack.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(theirs), after))
			assertHolds(t, after.Object, theirs.Object)
			added, _, err := unstructured.NestedString(after.Object, tc.added...)
			require.NoError(t, err)
			assert.NotEmpty(t, added)
		})
	}
}

// assertHolds checks that an object has every field of another.
func assertHolds(t *testing.T, object, fields map[string]any) {
	t.Helper()
	for key, want := range fields {
		if nested, is := want.(map[string]any); is {
			have, _ := object[key].(map[string]any)
			assertHolds(t, have, nested)
		} else {
			assert.Equal(t, want, object[key], key)
		}
	}
}
