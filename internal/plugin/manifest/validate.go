package manifest

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
)

var scheme = runtime.NewScheme()

func init() { utilruntime.Must(v1alpha1.AddToScheme(scheme)) }

// admit does what the API server does with a new resource.
func (l *loader) admit(object *unstructured.Unstructured, resource Resource) {
	label := shorten(object.GetKind() + "/" + object.GetName())
	encoded, _ := utiljson.Marshal(object.Object)
	if len(encoded) > schema.MaxResourceBytes {
		message := fmt.Sprintf("is %d KiB as JSON; a cluster stores at most %d KiB", len(encoded)>>10, schema.MaxResourceBytes>>10)
		l.Faults = append(l.Faults, Fault{File: resource.source.file, Line: resource.source.firstLine(), Resource: label, Message: message})
		return
	}
	// The server gets what kubectl has encoded again, in which 20.0 has become 20.
	utilruntime.Must(utiljson.Unmarshal(encoded, &object.Object))
	faults := schema.Admit(object)
	if len(faults) == 0 {
		var err error
		if resource.Resource, err = typed(object); err != nil {
			faults = field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}
		}
	}
	if len(faults) > 0 {
		l.Faults = append(l.Faults, l.lines.locate(resource, label, faults)...)
		return
	}
	if _, clusterScoped := resource.Resource.(*v1alpha1.QuayConnection); clusterScoped {
		resource.SetNamespace("")
	} else {
		resource.placed = resource.GetNamespace()+l.Namespace != ""
		resource.SetNamespace(cmp.Or(resource.GetNamespace(), l.Namespace, metav1.NamespaceDefault))
	}
	l.Resources, l.kept = append(l.Resources, resource), l.kept.plus(sizeOf(encoded))
}

// checkStored names the namespace too, since the input is usually a list from all namespaces.
func (l *loader) checkStored(object *unstructured.Unstructured, resource Resource) {
	faults := schema.CheckStored(object)
	if len(faults) == 0 {
		l.Stored++
		return
	}
	label := shorten(path.Join(object.GetNamespace(), object.GetKind(), object.GetName()))
	l.Faults = append(l.Faults, l.lines.locate(resource, label, faults)...)
}

func typed(object *unstructured.Unstructured) (v1alpha1.Resource, error) {
	resource, err := scheme.New(object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	encoded, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return resource.(v1alpha1.Resource), utiljson.Unmarshal(encoded, resource)
}

// checkDeclarations does what the operator does before any write. It comes last, since an attachment needs its organization's name.
func (l *loader) checkDeclarations() {
	names := l.organizationNames()
	l.Resources = slices.DeleteFunc(l.Resources, func(resource Resource) bool {
		var faults field.ErrorList
		switch object := resource.Resource.(type) {
		case *v1alpha1.QuayOrganization:
			_, faults = object.Canonical()
		case *v1alpha1.QuayConnection:
			faults = object.Validate()
		case *v1alpha1.QuayPullSecret:
			faults = object.Validate()
		case v1alpha1.Attachment:
			_, faults = object.Canonical(names[object.Organization()])
		}
		if !l.full() {
			l.Faults = append(l.Faults, l.lines.locate(resource, resource.Label(), faults)...)
		}
		return len(faults) > 0
	})
}

// organizationNames returns the name in Quay of each QuayOrganization.
func (l *loader) organizationNames() map[types.NamespacedName]string {
	names := map[types.NamespacedName]string{}
	for _, resource := range l.Resources {
		if org, ok := resource.Resource.(*v1alpha1.QuayOrganization); ok {
			names[types.NamespacedName{Namespace: org.Namespace, Name: org.Name}] = org.OrganizationName()
		}
	}
	return names
}

type identity struct{ namespace, label string }

func (r Resource) identity() identity { return identity{r.GetNamespace(), r.Label()} }

// Label names the resource as kind/name.
func (r Resource) Label() string {
	return r.GetObjectKind().GroupVersionKind().Kind + "/" + r.GetName()
}

// Repeats returns a fault for each resource that has the kind, namespace and name of an earlier one.
func (s Set) Repeats() []Fault {
	var faults []Fault
	var lines locator
	first := map[identity]string{}
	for _, resource := range s.Resources {
		key := resource.identity()
		if file, seen := first[key]; !seen {
			first[key] = resource.source.file
		} else if len(faults) < schema.MaxFaults {
			repeat := field.Invalid(field.NewPath("metadata", "name"), field.OmitValueType{}, "already declared in "+file)
			faults = append(faults, lines.locate(resource, resource.Label(), field.ErrorList{repeat})...)
		}
	}
	return faults
}
