package schema

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/config/crd"
)

// definition is a CRD, compiled.
type definition struct {
	namespaced bool
	structural *structuralschema.Structural
	openAPI    *spec.Schema
	rules      *cel.Validator
}

// Compiling CEL is slow, so each kind waits for its first use.
var definitions = map[string]func() (*definition, error){
	"QuayConnection":   compileOnce("quayconnections"),
	"QuayOrganization": compileOnce("quayorganizations"),
	"QuayPullSecret":   compileOnce("quaypullsecrets"),
	"QuayRepository":   compileOnce("quayrepositories"),
	"QuayRobot":        compileOnce("quayrobots"),
	"QuayTeam":         compileOnce("quayteams"),
}

// Kinds lists the kinds that Admit knows, in alphabetical order.
func Kinds() []string { return slices.Sorted(maps.Keys(definitions)) }

func compileOnce(plural string) func() (*definition, error) {
	return sync.OnceValues(func() (*definition, error) { return compile(plural) })
}

func compile(plural string) (*definition, error) {
	text, err := crd.Bases.ReadFile("bases/" + v1alpha1.Group + "_" + plural + ".yaml")
	if err != nil {
		return nil, err
	}
	var source apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &source); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(source.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	_, openAPI, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	return &definition{
		namespaced: source.Spec.Scope == apiextensionsv1.NamespaceScoped,
		structural: structural,
		openAPI:    openAPI,
		rules:      cel.NewValidator(structural, true, celconfig.PerCallLimit),
	}, nil
}
