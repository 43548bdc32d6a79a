// Package schema gives the API server's verdict on a resource without an API server:
// it runs the embedded CRDs with the server's own pruning, defaulting and validation code.
package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// MaxResourceBytes is the largest resource, as JSON, that etcd takes by default.
const MaxResourceBytes = 1536 << 10

// Admit returns the faults for which the API server would refuse a strict create of the object,
// in stable order and at most MaxFaults. It leaves the object as the server would store it: pruned and with defaults.
// No fault quotes a password or a URL.
func Admit(object *unstructured.Unstructured) field.ErrorList {
	return judge(object, (*definition).admit)
}

// CheckStored returns the faults for which OLM would refuse to install the CRD over a stored object, in the form of Admit's.
// OLM runs the OpenAPI schema alone, on the object as it is: with its status, its nulls and no defaults.
func CheckStored(object *unstructured.Unstructured) field.ErrorList {
	return judge(object, (*definition).checkOpenAPI)
}

func judge(object *unstructured.Unstructured, check func(*definition, map[string]any) field.ErrorList) field.ErrorList {
	if version := v1alpha1.GroupVersion.String(); object.GetAPIVersion() != version {
		return field.ErrorList{field.NotSupported(field.NewPath("apiVersion"), object.GetAPIVersion(), []string{version})}
	}
	compile, known := definitions[object.GetKind()]
	if !known {
		return field.ErrorList{field.NotSupported(field.NewPath("kind"), object.GetKind(), Kinds())}
	}
	definition, err := compile()
	if err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("kind"), fmt.Errorf("compiling the CRD: %w", err))}
	}
	faults := check(definition, object.Object)
	faults = faults[:min(len(faults), MaxFaults)]
	for _, fault := range faults {
		redact(fault)
		advise(fault)
	}
	slices.SortStableFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return faults
}

// Check runs the CRD's rules on a stored resource, which may have been admitted under laxer ones.
// It looks at the name and the spec only.
func Check(resource v1alpha1.Resource) field.ErrorList {
	value := reflect.ValueOf(resource).Elem()
	var spec map[string]any
	encoded, err := json.Marshal(value.FieldByName("Spec").Interface())
	if err == nil {
		err = utiljson.Unmarshal(encoded, &spec)
	}
	if err != nil {
		return field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(value.Type().Name()))
	object.SetName(resource.GetName())
	return Admit(object)
}

func (d *definition) admit(object map[string]any) field.ErrorList {
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("metadata"), field.OmitValueType{}, err.Error())}
	}
	// A status, as on a resource that was read from a cluster, is not the author's.
	delete(object, "status")
	unknown = append(unknown, pruning.PruneWithOptions(object, d.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(object, d.structural)
	defaulting.Default(object, d.structural)
	delete(object, "status")

	faults := d.checkMetadata(meta)
	faults = append(faults, d.checkOpenAPI(object)...)
	faults = append(faults, listtype.ValidateListSetsAndMaps(nil, d.structural, object)...)
	if !slices.ContainsFunc(faults, blocksRules) {
		broken, _ := d.rules.Validate(context.Background(), nil, d.structural, object, nil, celconfig.RuntimeCELCostBudget)
		faults = append(faults, broken...)
	}
	for _, path := range unknown[:min(len(unknown), MaxFaults)] {
		faults = append(faults, field.Forbidden(field.NewPath(path), "unknown field"))
	}
	return faults
}

func (d *definition) checkOpenAPI(object map[string]any) field.ErrorList {
	return validation.ValidateCustomResource(nil, object, &openAPIRun{schema: d.openAPI})
}

// checkMetadata first fills in what kubectl and the server would.
func (d *definition) checkMetadata(given *metav1.ObjectMeta) field.ErrorList {
	var meta metav1.ObjectMeta
	if given != nil {
		meta = *given
	}
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = meta.GenerateName + "xxxxx"
	}
	if !d.namespaced {
		meta.Namespace = ""
	} else if meta.Namespace == "" {
		meta.Namespace = metav1.NamespaceDefault
	}
	meta.Generation, meta.ManagedFields = 1, nil
	return metavalidation.ValidateObjectMeta(&meta, d.namespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
}

// blocksRules tells the faults after which the server runs no CEL rule, since rules rely on types and bounds.
func blocksRules(fault *field.Error) bool {
	switch fault.Type {
	case field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid:
		return true
	default:
		return false
	}
}

// redact drops a quoted value that may be a secret or hold one, and the path that OpenAPI's messages repeat.
func redact(fault *field.Error) {
	fault.Detail = strings.TrimPrefix(fault.Detail, fault.Field+" in body ")
	if fault.Field == "<nil>" {
		fault.Field = "spec"
	}
	if fault.Type != field.ErrorTypeInvalid && fault.Type != field.ErrorTypeTypeInvalid {
		return
	}
	text := fmt.Sprint(fault.BadValue)
	kind := reflect.ValueOf(fault.BadValue).Kind()
	secretField := strings.HasSuffix(fault.Field, ".password") || strings.HasSuffix(fault.Field, ".url")
	userInfo := strings.Contains(text, ":") && strings.Contains(text, "@")
	misplaced := fault.Type == field.ErrorTypeTypeInvalid || strings.HasPrefix(fault.Detail, "must be an object")
	if secretField || userInfo || misplaced || kind == reflect.Map || kind == reflect.Slice {
		fault.BadValue = field.OmitValueType{}
	}
}
