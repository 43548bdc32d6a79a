package release

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

var readsSecret = regexp.MustCompile(`^quaySecret$|[sS]ecretRef$`)

// withReferences returns YAML in which each field of a schema that reads a Secret names the Secret generated, or nothing if it has none.
func withReferences(schema apiextensionsv1.JSONSchemaProps) string {
	if schema.Items != nil {
		if item := withReferences(*schema.Items.Schema); item != "" {
			return "[" + item + "]"
		}
	}
	var fields []string
	for name, field := range schema.Properties {
		value := withReferences(field)
		if _, namespaced := field.Properties["namespace"]; readsSecret.MatchString(name) && namespaced {
			value = "{name: generated, namespace: shop}"
		} else if readsSecret.MatchString(name) {
			value = "{name: generated}"
		}
		if value != "" {
			fields = append(fields, name+": "+value)
		}
	}
	if len(fields) == 0 {
		return ""
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func TestKustomizeRewritesEveryReferenceToAGeneratedSecret(t *testing.T) {
	t.Parallel()
	var resources string
	for _, crd := range all[apiextensionsv1.CustomResourceDefinition](t, kustomize(t, "crd"), "CustomResourceDefinition") {
		if spec := withReferences(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]); spec != "" {
			resources += fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: example}\nspec: %s\n", v1alpha1.GroupVersion, crd.Spec.Names.Kind, spec)
		}
	}
	references := strings.Count(resources, "name: generated")
	require.GreaterOrEqual(t, references, 10)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "secret-references"), os.DirFS(rig.Path("config", "secret-references"))))
	for name, content := range map[string]string{
		"quay.yaml":          resources,
		"kustomization.yaml": "namespace: shop\nresources: [quay.yaml]\ncomponents: [secret-references]\nsecretGenerator: [{name: generated, literals: [key=value]}]",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}

	built := run(t, "kustomize", "build", dir)
	assert.Len(t, regexp.MustCompile(`name: generated-\w{10}\b`).FindAllString(built, -1), references+1, built)
}
