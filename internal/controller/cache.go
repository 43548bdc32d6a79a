package controller

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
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
			org.Status = claimOnly(org.Status)
			org.Spec.Contents = withSecretsOnly(org.Spec.Contents)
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
	if at := slices.IndexFunc(status.Inventory, isAttached); at >= 0 {
		claim.Inventory = []api.InventoryEntry{status.Inventory[at]}
	}
	return claim
}

// withSecretsOnly drops the repositories, teams and grants that name no Secret, which no watch needs. They are most of a fleet's memory.
func withSecretsOnly(contents api.Contents) api.Contents {
	var repositories []api.Repository
	for i, repository := range contents.QuayRepositories {
		if len(tenancy.SecretNames(&api.Contents{QuayRepositories: contents.QuayRepositories[i : i+1]})) > 0 {
			repositories = append(repositories, repository)
		}
	}
	contents.QuayRepositories, contents.QuayTeams, contents.QuayDefaultPerms = repositories, nil, nil
	return contents
}
