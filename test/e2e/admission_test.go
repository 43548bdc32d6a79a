package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func admissionNamespace(t *testing.T) string {
	t.Helper()
	namespace := rig.UniqueName("admission")
	require.NoError(t, cluster.CreateNamespace(t.Context(), namespace, nil))
	return namespace
}

func admissionObject(t *testing.T, namespace, manifest string) *unstructured.Unstructured {
	t.Helper()
	object, err := schematest.Case{Manifest: manifest}.Object()
	require.NoError(t, err)
	object.SetNamespace(namespace)
	return object
}

func TestTheAPIServerAndValidateGiveTheSameVerdict(t *testing.T) {
	t.Parallel()
	namespace := admissionNamespace(t)
	for _, c := range schematest.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			object := admissionObject(t, namespace, c.Manifest)
			if object.GetKind() == "QuayConnection" {
				object.SetName(namespace)
			}
			err := cluster.Client.Create(t.Context(), object.DeepCopy(), client.DryRunAll, client.FieldValidation("Strict"))
			if c.Field == "" {
				require.NoError(t, err)
				return // The API's own tests show that validate admits it too.
			}
			require.ErrorContains(t, err, c.Field)
			require.ErrorContains(t, err, c.Says)
			faults := schema.Admit(object)
			require.Len(t, faults, 1)
			if fault := faults[0]; fault.Type == field.ErrorTypeTooLong {
				// Kubernetes words the rest of this message differently in each version.
				assert.ErrorContains(t, err, fault.Field+": Too long")
			} else {
				assert.ErrorContains(t, err, strings.TrimPrefix(fault.Detail, "write "))
			}
		})
	}
}

func TestNamesCannotChange(t *testing.T) {
	t.Parallel()
	type change struct{ name, manifest, patch, refusal string }
	changes := []change{
		{"a default name", schematest.Organization("suspend: true"), `{"quayOrgName":"other"}`, "quayOrgName cannot change"},
		{"a given name", schematest.Organization("suspend: true, quayOrgName: given"), `{"quayOrgName":"other"}`, "quayOrgName cannot change"},
		{"a given name that is dropped", schematest.Organization("suspend: true, quayOrgName: given"), `{"quayOrgName":null}`, "quayOrgName cannot change"},
		{"a default name that is spelt out", schematest.Organization("suspend: true"), `{"quayOrgName":"acme"}`, ""},
		{"a new repository on a route", schematest.Organization("suspend: true, quayRepositories: [{name: a}]"), `{"quayRepositories":[{"name":"a/tag"}]}`, "Quay reads"},
		{"a new team on the marker", schematest.Organization("suspend: true, quayTeams: [{name: aa}]"), `{"quayTeams":[{"name":"managed-by-kubernetes"}]}`, "ownership marker"},
	}
	for _, kind := range []string{"QuayTeam", "QuayRobot", "QuayRepository"} {
		changes = append(changes,
			change{kind + "'s name", schematest.Attachment(kind, ""), `{"name":"other"}`, "name cannot change"},
			change{kind + "'s name spelt out", schematest.Attachment(kind, ""), `{"name":"item"}`, ""},
			change{kind + "'s organization", schematest.Attachment(kind, ""), `{"organizationRef":{"namespace":"other"}}`, "organizationRef cannot change"})
	}
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			object := admissionObject(t, admissionNamespace(t), c.manifest)
			require.NoError(t, cluster.Client.Create(t.Context(), object))
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":%s}`, c.patch))
			err := cluster.Client.Patch(t.Context(), object, patch, client.DryRunAll)
			if c.refusal == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.refusal)
			}
		})
	}
}

const permissiveOrganizationCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: quayorganizations.quay.conclusionxforce.cloud}
spec:
  group: quay.conclusionxforce.cloud
  names: {kind: QuayOrganization, plural: quayorganizations}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// The API server forgives an unchanged field that breaks the schema, but not one on which a CEL rule fails to run.
func TestRulesDoNotBlockFinalizersOrStatusOfResourcesStoredUnchecked(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	own, err := rig.StartCluster(ctx, rig.ClusterOptions{WithoutCRDs: true, WithoutRBAC: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, own.Stop()) })
	_, err = own.Apply(ctx, permissiveOrganizationCRD)
	require.NoError(t, err)
	_, err = own.Kubectl(ctx, "wait", "--for=condition=Established", "crd", "--all")
	require.NoError(t, err)

	stored := map[string]*unstructured.Unstructured{}
	for name, spec := range map[string]string{
		"no-spec":           "",
		"name-for-list":     "quayTeams: [{name: devs, members: alice}]",
		"numeric-names":     "quayTeams: [{name: 42}], quayRepositories: [{name: 2048}]",
		"repeated-team":     "quayTeams: [{name: devs}, {name: devs, role: admin}]",
		"route":             "quayRepositories: [{name: a/tag, repoState: open}]",
		"half-a-policy":     "quayPrune: [{method: tags}, {value: 5}]",
		"map-for-list":      "quayPrune: {method: tags, value: 5}, quayRepositories: {name: a}",
		"numeric-password":  "quayUsers: [{username: bob, password: 12345678}]",
		"name--quay-denies": "",
	} {
		object := admissionObject(t, "default", schematest.Organization(spec))
		object.SetName(name)
		if name == "no-spec" {
			delete(object.Object, "spec")
		}
		require.NoError(t, own.Client.Create(ctx, object))
		stored[name] = object
	}
	require.NoError(t, own.InstallCRDs())
	require.Eventually(t, func() bool {
		return own.Client.Create(ctx, admissionObject(t, "default", schematest.Organization("mode: Bogus")), client.DryRunAll) != nil
	}, 30*time.Second, 50*time.Millisecond, "the new rules are in force")

	for name, object := range stored {
		t.Run(name, func(t *testing.T) {
			merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }
			require.NoError(t, own.Client.Patch(ctx, object, merge(`{"metadata":{"finalizers":["example.test/hold"]}}`)))
			require.NoError(t, own.Client.Status().Patch(ctx, object, merge(`{"status":{"observedGeneration":1}}`)))
			require.NoError(t, own.Client.Patch(ctx, object, merge(`{"metadata":{"finalizers":null}}`)))
		})
	}
}
