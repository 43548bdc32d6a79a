package v1alpha1_test

import (
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/config/crd"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// The end-to-end tests run the same table on an API server.
func TestEachRefusalNamesItsField(t *testing.T) {
	for _, c := range schematest.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			object, err := c.Object()
			require.NoError(t, err)
			faults := schema.Admit(object)
			if c.Field == "" {
				assert.Empty(t, faults)
				return
			}
			require.Len(t, faults, 1)
			assert.Equal(t, c.Field, faults[0].Field)
			assert.Contains(t, faults[0].ErrorBody(), c.Says)
		})
	}
}

func TestTheCRDsAdmitExactlyTheRepositoryNamesThatTheClientCanAddress(t *testing.T) {
	parts := strings.Fields(`a v1 x.y tags mytag tag logs aggregatelogs mirror build trigger tokens notification changestate
		autoprunepolicy immutabilitypolicy permissions user team authorizedemail fields manifest`)
	random := rand.New(rand.NewPCG(1, 2))
	verdicts := map[bool]int{}
	names := []string{"a/trigger/b/fields", "a/permissions/team/b", "trigger/b/fields"}
	for range 1500 {
		name := make([]string, 1+random.IntN(4))
		for i := range name {
			name[i] = parts[random.IntN(len(parts))]
		}
		names = append(names, strings.Join(name, "/"))
	}
	for _, name := range names {
		routable := quayclient.RoutableRepository(name)
		verdicts[routable]++

		org := &v1alpha1.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Name: "acme"}}
		org.Spec.QuaySecret = &v1alpha1.LocalReference{Name: "quay"}
		org.Spec.QuayRepositories = []v1alpha1.Repository{{Name: name}}
		require.Equal(t, routable, len(schema.Check(org)) == 0, "%s in a list", name)

		attached := &v1alpha1.QuayRepository{ObjectMeta: metav1.ObjectMeta{Name: "item"}}
		attached.Spec.OrganizationRef.Name, attached.Spec.Name = "acme", name
		require.Equal(t, routable, len(schema.Check(attached)) == 0, "%s attached", name)
	}
	assert.Greater(t, min(verdicts[true], verdicts[false]), 300, "both verdicts are drawn often")
}

func TestEveryListAndStringOfASpecIsBoundedAndEveryPatternGivesAdvice(t *testing.T) {
	var walk func(path string, props apiextensionsv1.JSONSchemaProps)
	walk = func(path string, props apiextensionsv1.JSONSchemaProps) {
		if props.Pattern != "" {
			assert.Regexp(t, `^[a-z][^|()\[\]\\]+ \^\|`, props.Pattern, "%s: start the pattern with what to write, and then ' ^|'", path)
		}
		switch {
		case strings.HasSuffix(path, ".namespaceSelector"), strings.HasSuffix(path, ".shareWith"): // Kubernetes' own type
		case props.Type == "string":
			assert.True(t, props.MaxLength != nil || len(props.Enum) > 0, path)
		case props.Type == "array":
			assert.NotNil(t, props.MaxItems, path)
			walk(path+"[]", *props.Items.Schema)
		default:
			for name, child := range props.Properties {
				walk(path+"."+name, child)
			}
		}
	}
	files, err := fs.Glob(crd.Bases, "bases/*")
	require.NoError(t, err)
	require.Len(t, files, len(schema.Kinds()))
	for _, file := range files {
		text, err := crd.Bases.ReadFile(file)
		require.NoError(t, err)
		var definition apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.Unmarshal(text, &definition))
		walk(definition.Spec.Names.Kind, definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
	}
}
