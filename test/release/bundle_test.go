package release

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func loadBundle() (*manifests.Bundle, error) { return manifests.GetBundleFromDir(rig.Path("bundle")) }

func shippedBundle(t *testing.T) *manifests.Bundle {
	t.Helper()
	bundle, err := loadBundle()
	require.NoError(t, err)
	return bundle
}

func TestBundlePassesOLMsValidators(t *testing.T) {
	t.Parallel()
	validators := validation.DefaultBundleValidators.WithValidators(
		validation.ObjectValidator, validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator,
		validation.StandardCategoriesValidator, validation.AlphaDeprecatedAPIsValidator, validation.GoodPracticesValidator)
	results := validators.Validate(shippedBundle(t).ObjectsToValidate()...)
	require.NotEmpty(t, results)
	for _, result := range results {
		assert.Empty(t, result.Errors, result.Name)
		assert.Empty(t, result.Warnings, result.Name)
	}
}

func TestCSVRunsTheSamePodAsInstallYAML(t *testing.T) {
	t.Parallel()
	csv := shippedBundle(t).CSV
	want := only[appsv1.Deployment](t, read(t, "install.yaml"), "Deployment").Spec
	image := want.Template.Spec.Containers[0].Image

	require.Len(t, csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs, 1)
	assert.Equal(t, want, csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec)
	assert.Equal(t, image, csv.Annotations["containerImage"])
	require.Len(t, csv.Spec.RelatedImages, 1)
	assert.Equal(t, image, csv.Spec.RelatedImages[0].Image)
}

func TestCSVHasAnExampleOfEachKind(t *testing.T) {
	t.Parallel()
	var examples []unstructured.Unstructured
	require.NoError(t, json.Unmarshal([]byte(shippedBundle(t).CSV.Annotations["alm-examples"]), &examples))
	var shown []string
	for _, example := range examples {
		shown = append(shown, example.GetKind())
	}
	assert.ElementsMatch(t, kinds, shown)
}

func TestConsoleDescriptorsMatchTheSchemas(t *testing.T) {
	t.Parallel()
	bundle := shippedBundle(t)
	schemas := map[string]apiextensionsv1.JSONSchemaProps{}
	for _, crd := range bundle.V1CRDs {
		schemas[crd.Name] = *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	}
	require.Len(t, bundle.CSV.Spec.CustomResourceDefinitions.Owned, len(kinds))

	for _, owned := range bundle.CSV.Spec.CustomResourceDefinitions.Owned {
		require.NotEmpty(t, owned.SpecDescriptors, owned.Kind)
		for _, descriptor := range owned.StatusDescriptors {
			schemaAt(t, schemas[owned.Name], "status."+descriptor.Path)
		}
		for _, descriptor := range owned.SpecDescriptors {
			var choices []string
			for _, widget := range descriptor.XDescriptors {
				if _, choice, found := strings.Cut(widget, ":select:"); found {
					choices = append(choices, choice)
				}
			}
			advice, _, _ := strings.Cut(schemaAt(t, schemas[owned.Name], "spec."+descriptor.Path).Pattern, " ^|")
			allowed := strings.Split(strings.TrimPrefix(advice, "one of "), ", ")
			if choices != nil {
				assert.ElementsMatch(t, allowed, choices, "%s %s", owned.Kind, descriptor.Path)
			}
		}
	}
}

// schemaAt follows a descriptor's path, such as spec.quayUsers[0].password.
func schemaAt(t *testing.T, schema apiextensionsv1.JSONSchemaProps, path string) apiextensionsv1.JSONSchemaProps {
	t.Helper()
	for step := range strings.SplitSeq(path, ".") {
		field, isList := strings.CutSuffix(step, "[0]")
		next, found := schema.Properties[field]
		require.True(t, found, "%s is not in the CRD", path)
		if schema = next; isList {
			schema = *next.Items.Schema
		}
	}
	return schema
}

func TestOperatorConvergesEveryKindAsTheCSVRunsIt(t *testing.T) {
	needOperator(t)
	t.Parallel()
	ctx := t.Context()
	name, _ := convergeSamples(t)

	organization, err := stack.Quay.Client.GetOrganization(ctx, name)
	require.NoError(t, err)
	teams := map[string]string{}
	for _, team := range organization.Teams {
		teams[team.Name] = team.Description
	}
	var system corev1.Namespace
	require.NoError(t, stack.Cluster.Client.Get(ctx, client.ObjectKey{Name: "kube-system"}, &system))
	assert.Contains(t, teams, "auditors")
	assert.Contains(t, teams[v1alpha1.MarkerTeam], string(system.UID)+"/"+name+"/payments", "an empty OWNER_ID means the default")
	require.NoError(t, stack.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: name, Name: "payments-pull"}, &corev1.Secret{}))
	require.NoError(t, stack.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: olmNamespace, Name: "quay-config-operator"}, &coordinationv1.Lease{}))

	kubectl(t, "delete", "quayorganization,quayteam,quayrobot,quayrepository,quaypullsecret", "--all", "--namespace="+name, "--timeout=2m")
	assertGoneFromQuay(t, name)
}
