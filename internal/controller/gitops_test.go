package controller_test

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// commit holds the resources of a manifest, in its order.
type commit []api.Resource

// parse reports false for a manifest that kubectl or the API server would refuse.
func (w *world) parse(manifest string) (resources commit, valid bool) {
	for document := range strings.SplitSeq(manifest, specs.Separator) {
		if strings.TrimSpace(document) == "" {
			continue
		}
		var object unstructured.Unstructured
		if yaml.Unmarshal([]byte(document), &object) != nil || len(schema.Admit(&object)) > 0 {
			return nil, false
		}
		typed, err := scheme.New(object.GroupVersionKind())
		require.NoError(w, err)
		text, err := object.MarshalJSON()
		require.NoError(w, err)
		require.NoError(w, json.Unmarshal(text, typed))
		resource := typed.(api.Resource)
		if _, clusterWide := resource.(*api.QuayConnection); !clusterWide {
			resource.SetNamespace(cmp.Or(resource.GetNamespace(), namespace))
		}
		if stored, exists := w.objects[idOf(resource)]; exists && fixedFields(stored.(api.Resource)) != fixedFields(resource) {
			return nil, false
		}
		resources = append(resources, resource)
	}
	return resources, true
}

// fixedFields spells out what the API server lets no update change.
func fixedFields(resource api.Resource) string {
	switch resource := resource.(type) {
	case api.Attachment:
		_, name := resource.Item()
		return resource.Organization().String() + " " + name
	case *api.QuayPullSecret:
		return resource.Organization().String()
	default:
		return ""
	}
}

func (c commit) has(resource api.Resource) bool {
	for _, own := range c {
		if idOf(own) == idOf(resource) {
			return true
		}
	}
	return false
}

// sync goes from one commit to the next as a GitOps tool does: it applies what differs, and prunes what is gone.
func (w *world) sync(from, to commit) *world {
	for _, resource := range to {
		if stored, exists := w.objects[idOf(resource)]; !exists || !equality.Semantic.DeepEqual(specOf(stored).Interface(), specOf(resource).Interface()) {
			w.apply(clone(resource))
		}
	}
	for _, resource := range from {
		if !to.has(resource) && w.objects[idOf(resource)] != nil {
			w.remove(resource)
		}
	}
	return w
}
