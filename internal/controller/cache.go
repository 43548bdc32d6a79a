package controller

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// CacheOptions keeps in memory only what the watches need.
func CacheOptions(scheme *runtime.Scheme) cache.Options {
	trim := func(item any) (any, error) {
		object, ok := item.(client.Object)
		if !ok {
			return item, nil
		}
		object.SetManagedFields(nil)
		// kubectl's last-applied annotation can hold a whole Secret. A patch of a service account needs all of its own.
		if _, isAccount := object.(*corev1.ServiceAccount); !isAccount {
			maps.DeleteFunc(object.GetAnnotations(), func(key, _ string) bool { return !strings.HasPrefix(key, api.Group+"/") })
		}
		if org, isOrg := object.(*api.QuayOrganization); isOrg {
			// The contents are most of a fleet's memory, and the watches need only what they refer to.
			metav1.SetMetaDataAnnotation(&org.ObjectMeta, referencesAnnotation, strings.Join(references(org), "\n"))
			org.Spec.Contents, org.Status = api.Contents{}, claimOnly(org.Status)
		}
		// Decoding drops the kind, which operator-lib's metric takes its labels from.
		if _, ours := object.(api.Resource); ours {
			kind, err := apiutil.GVKForObject(object, scheme)
			object.GetObjectKind().SetGroupVersionKind(kind)
			return object, err
		}
		return object, nil
	}
	return cache.Options{DefaultTransform: trim, NewInformer: pagingInformers(trim)}
}

// claimOnly keeps one entry of the inventory, which is enough to tell that there are attached items.
func claimOnly(status api.QuayOrganizationStatus) api.QuayOrganizationStatus {
	claim := api.QuayOrganizationStatus{Progress: status.Progress, Host: status.Host, Organization: status.Organization, Ownership: status.Ownership}
	if at := slices.IndexFunc(status.Inventory, plan.FromAttachment); at >= 0 {
		claim.Inventory = []api.InventoryEntry{status.Inventory[at]}
	}
	return claim
}
