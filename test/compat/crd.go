package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

type definition = apiextensionsv1.CustomResourceDefinition

func loadCRDs(tree rig.Tree) ([]definition, error) {
	files, err := filepath.Glob(tree.Path("config", "crd", "bases", "*.yaml"))
	if err != nil {
		return nil, err
	}
	crds := make([]definition, len(files))
	for i, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if err := yaml.UnmarshalStrict(content, &crds[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return crds, nil
}

// crdBreaks returns what would keep a released resource, or a command about it, from working.
func crdBreaks(released, current []definition, accepted *loosenings) []string {
	comparison := schemaComparison{accepted: accepted}
	currentSchemas := schemasOf(current)
	for version, was := range schemasOf(released) {
		if now, served := currentSchemas[version]; served {
			comparison.compare(version+" ", was, now)
		}
	}
	slices.Sort(comparison.breaks)
	return append(Breaks(crdSurface(released), crdSurface(current)), comparison.breaks...)
}

// schemasOf is keyed by kind and version.
func schemasOf(crds []definition) map[string]*schema {
	schemas := map[string]*schema{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			schemas[crd.Spec.Names.Kind+" "+version.Name] = version.Schema.OpenAPIV3Schema
		}
	}
	return schemas
}

// crdSurface holds all but the schemas.
func crdSurface(crds []definition) Surface {
	surface := Surface{}
	for _, crd := range crds {
		names := crd.Spec.Names
		surface[names.Kind] = fmt.Sprintf("%s %s %s %s", crd.Name, names.Singular, names.ListKind, crd.Spec.Scope)
		for _, name := range names.ShortNames {
			surface[names.Kind+" short name "+name] = ""
		}
		for _, category := range names.Categories {
			surface[names.Kind+" category "+category] = ""
		}
		for _, version := range crd.Spec.Versions {
			surface.addVersion(names.Kind+" "+version.Name, version)
		}
	}
	return surface
}

func (s Surface) addVersion(name string, version apiextensionsv1.CustomResourceDefinitionVersion) {
	s[name] = fmt.Sprintf("served %t", version.Served)
	for _, column := range version.AdditionalPrinterColumns {
		s[name+" column "+column.Name] = fmt.Sprintf("%s %s priority %d", column.Type, column.JSONPath, column.Priority)
	}
	for _, field := range version.SelectableFields {
		s[name+" field selector "+field.JSONPath] = ""
	}
	if version.Subresources == nil {
		return
	}
	if version.Subresources.Status != nil {
		s[name+" subresource status"] = ""
	}
	if version.Subresources.Scale != nil {
		s[name+" subresource scale"] = ""
	}
}
