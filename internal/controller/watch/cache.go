package watch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// CacheOptions keeps in memory only what the watches need.
func CacheOptions(scheme *runtime.Scheme) cache.Options {
	trim := func(item any) (any, error) {
		switch item := item.(type) {
		case *rbacv1.RoleBinding:
			return bindingOf(item), nil
		case *unstructured.Unstructured: // A Group.
			item.Object["metadata"] = map[string]any{"name": item.GetName(), "resourceVersion": item.GetResourceVersion()}
			return item, nil
		}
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
			// The contents are most of a fleet's memory, and the watches need only what they refer to and share.
			metav1.SetMetaDataAnnotation(&org.ObjectMeta, referencesAnnotation, strings.Join(References(org), "\n"))
			org.Spec.Contents, org.Status = api.Contents{QuayRobots: snapshot.SharedRobots(org.Spec.QuayRobots)}, claimOnly(org.Status)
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

// claimOnly keeps of the inventory who holds the robots, the accounts of people, and one entry that is enough to tell that there are attached items.
func claimOnly(status api.QuayOrganizationStatus) api.QuayOrganizationStatus {
	claim := api.QuayOrganizationStatus{Progress: status.Progress, Host: status.Host, Organization: status.Organization, Ownership: status.Ownership}
	claim.ResourceUID, claim.RestoredAt, claim.Policy, claim.FormerHost = status.ResourceUID, status.RestoredAt, status.Policy, status.FormerHost
	attached := slices.IndexFunc(status.Inventory, inventory.FromAttachment)
	for i, entry := range status.Inventory {
		if i == attached || inventory.AboutRobots(entry) || inventory.AboutAccounts(entry) {
			claim.Inventory = append(claim.Inventory, entry)
		}
	}
	return claim
}

// indexReferences finds the resources that depend on an object, by its snapshot.Reference.
const indexReferences = "references"

// KindValueSecret finds, in that index, only the resources that take a value from a Secret.
const KindValueSecret snapshot.Kind = "ValueSecret"

// Index is a way to look objects up in the cache.
type Index struct {
	Object  client.Object
	Field   string
	Extract client.IndexerFunc
}

// Indexes returns those that the Operator's cached client must have.
func Indexes() []Index {
	indexes := []Index{
		{&api.QuayOrganization{}, indexReferences, References},
		{&api.QuayConnection{}, indexReferences, References},
		{cluster.Metadata(cluster.SecretKind, types.NamespacedName{}), snapshot.IndexOrganization, delivery.DeliveredFor},
		{&corev1.ServiceAccount{}, snapshot.IndexOrganization, delivery.LinkedFor},
	}
	for _, kind := range append(AttachmentKinds(), &api.QuayPullSecret{}) {
		indexes = append(indexes, Index{kind, indexReferences, References}, Index{kind, snapshot.IndexOrganization, func(resource client.Object) []string {
			return []string{resource.(interface{ Organization() types.NamespacedName }).Organization().String()}
		}})
	}
	return indexes
}

// AttachmentKinds returns an empty object of each kind that adds an item to an organization.
func AttachmentKinds() []client.Object {
	return []client.Object{&api.QuayTeam{}, &api.QuayRobot{}, &api.QuayRepository{}}
}

// referencesAnnotation takes the place of a cached organization's contents. The API server allows no such name, so nobody can forge it.
const referencesAnnotation = api.Group + "/cached references"

// References returns what a resource refers to, as keys of the index, even if the cache has dropped its contents.
func References(object client.Object) []string {
	if cached, trimmed := object.GetAnnotations()[referencesAnnotation]; trimmed {
		return strings.Split(cached, "\n")
	}
	var refs []string
	for _, ref := range snapshot.References(object.(api.Resource)) {
		refs = append(refs, ref.String())
		if ref.HoldsValue {
			refs = append(refs, snapshot.Reference{Kind: KindValueSecret, Namespace: ref.Namespace, Name: ref.Name}.String())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(refs)))
}

// pagingInformers has organizations, RoleBindings and Groups listed in pages, each trimmed as it arrives. An API server that cannot
// stream a list would otherwise send them all at once, which takes many times the memory that the cache keeps.
func pagingInformers(trim toolscache.TransformFunc) func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer {
	return func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		switch kind.(type) {
		case *api.QuayOrganization, *rbacv1.RoleBinding, *unstructured.Unstructured:
			source = inPages(toolscache.ToListerWatcherWithContext(source), trim)
		}
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}
}

func inPages(source toolscache.ListerWatcherWithContext, trim toolscache.TransformFunc) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		WatchFuncWithContext: source.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// With a resource version, the server may ignore the limit. Without one, it sends the newest state.
			if options.Limit > 0 {
				options.Limit, options.ResourceVersion = snapshot.PageSize, ""
			}
			page, err := source.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			position, err := meta.ListAccessor(page)
			if err != nil {
				return nil, err
			}
			trimmed := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()}}
			return trimmed, meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
				kept, err := trim(item)
				trimmed.Items = append(trimmed.Items, kept.(runtime.Object))
				return err
			})
		},
	}
}
