package controller

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// indexReferences finds the resources that depend on an object, by its snapshot.Reference.
const indexReferences = "references"

// Index is a way to look objects up in the cache.
type Index struct {
	Object  client.Object
	Field   string
	Extract client.IndexerFunc
}

// Indexes returns those that the Operator's cached client must have.
func Indexes() []Index {
	indexes := []Index{
		{&api.QuayOrganization{}, indexReferences, references},
		{&api.QuayConnection{}, indexReferences, references},
		{cluster.Metadata(cluster.SecretKind, types.NamespacedName{}), snapshot.IndexOrganization, delivery.DeliveredFor},
		{&corev1.ServiceAccount{}, snapshot.IndexOrganization, delivery.LinkedFor},
	}
	for _, kind := range attachmentKinds() {
		indexes = append(indexes, Index{kind, indexReferences, references}, Index{kind, snapshot.IndexOrganization, func(attachment client.Object) []string {
			return []string{attachment.(api.Attachment).Organization().String()}
		}})
	}
	return indexes
}

func attachmentKinds() []client.Object {
	return []client.Object{&api.QuayTeam{}, &api.QuayRobot{}, &api.QuayRepository{}}
}

// referencesAnnotation takes the place of a cached organization's contents. The API server allows no such name, so nobody can forge it.
const referencesAnnotation = api.Group + "/cached references"

func references(object client.Object) []string {
	if cached, trimmed := object.GetAnnotations()[referencesAnnotation]; trimmed {
		return strings.Split(cached, "\n")
	}
	var refs []string
	for _, ref := range snapshot.References(object.(api.Resource)) {
		refs = append(refs, ref.String())
	}
	return slices.Compact(slices.Sorted(slices.Values(refs)))
}
