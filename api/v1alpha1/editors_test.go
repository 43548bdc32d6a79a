package v1alpha1_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
)

func editorSchema(t *testing.T, kind string) *spec.Schema {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../schemas", v1alpha1.Group, strings.ToLower(kind)+"_v1alpha1.json"))
	require.NoError(t, err)
	parsed := &spec.Schema{}
	require.NoError(t, json.Unmarshal(text, parsed))
	return parsed
}

func checkInEditor(t *testing.T, manifest string) error {
	t.Helper()
	var object map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(manifest), &object))
	return validate.AgainstSchema(editorSchema(t, object["kind"].(string)), object, strfmt.Default)
}

func TestTheSchemasForEditorsAcceptTheSamplesAndRefuseSlips(t *testing.T) {
	for _, kind := range schema.Kinds() {
		sample, err := os.ReadFile("../../config/samples/quay_v1alpha1_" + strings.ToLower(kind) + ".yaml")
		require.NoError(t, err)
		assert.NoError(t, checkInEditor(t, string(sample)), kind)
	}
	for _, good := range []string{"quayTeams: [{name: devs, role: Creator, members: null}]", "safeguards: {maxRemovals: '5', keepRobotsFor: 0}"} {
		require.NoError(t, checkInEditor(t, schematest.Organization(good)), good)
	}
	for bad, field := range map[string]string{
		"quayTeams: [{name: devs, role: owner}]":                   "role",
		"quayTeams: [{name: devs, member: [bob]}]":                 "member",
		"quayTeams: [{name: Devs}]":                                "name",
		"quayTeams: [{role: admin}]":                               "name",
		"quayQuota: {limit: true}":                                 "limit",
		"quayPrune: [{method: tags, value: 5, tagPatern: '^pr-'}]": "tagPatern",
		"quayPrune: [{method: tags, value: 5, tagPattern: null}]":  "tagPattern",
	} {
		assert.ErrorContains(t, checkInEditor(t, schematest.Organization(bad)), field, bad)
	}
}

// eachChoice gives, for each value of each enum, a JSON template with a %q in the value's place.
func eachChoice(props spec.Schema, template string, visit func(template, choice string)) {
	choices, _ := props.ExtraProps["examples"].([]any)
	for _, choice := range choices {
		visit(template, choice.(string))
	}
	for name, field := range props.Properties {
		eachChoice(field, strings.Replace(template, "%q", `{"`+name+`": %q}`, 1), visit)
	}
	if props.Items != nil {
		eachChoice(*props.Items.Schema, strings.Replace(template, "%q", "[%q]", 1), visit)
	}
}

func TestEveryEnumMeansTheSameInAnyCase(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	meaning := func(kind, text string) any {
		resource, err := scheme.New(v1alpha1.GroupVersion.WithKind(kind))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal([]byte(text), resource))
		switch resource := resource.(type) {
		case *v1alpha1.QuayOrganization:
			declared, _ := resource.Canonical()
			resource.Spec.Contents = declared.Contents
		case *v1alpha1.QuayRepository:
			declared, _ := resource.Canonical("acme")
			resource.Spec.RepositorySettings = declared.QuayRepositories[0].RepositorySettings
		}
		return resource
	}
	checked := 0
	for _, kind := range schema.Kinds() {
		eachChoice(*editorSchema(t, kind), "%q", func(template, choice string) {
			checked++
			for _, written := range []string{strings.ToLower(choice), strings.ToUpper(choice)} {
				text := fmt.Sprintf(template, written)
				assert.Equal(t, meaning(kind, fmt.Sprintf(template, choice)), meaning(kind, text), text)
			}
		})
	}
	assert.Greater(t, checked, 100)
}

func TestANumberInQuotesIsThatNumber(t *testing.T) {
	var safeguards v1alpha1.Safeguards
	require.NoError(t, yaml.Unmarshal([]byte(`maxRemovals: " 05"`), &safeguards))
	assert.Equal(t, new(v1alpha1.Count(5)), safeguards.MaxRemovals)
}
