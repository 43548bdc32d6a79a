package snapshot

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// PageSize is how many resources the API server is asked for at once. The cache cannot list in pages.
const PageSize = 50

// AttachmentLists returns an empty list of each attached kind.
func AttachmentLists() []client.ObjectList {
	return []client.ObjectList{&api.QuayTeamList{}, &api.QuayRobotList{}, &api.QuayRepositoryList{}}
}

// List returns the resources of several kinds. A kind without a CRD has none.
func List[T api.Resource](ctx context.Context, reader client.Reader, kinds []client.ObjectList, options ...client.ListOption) ([]T, error) {
	return Select(ctx, reader, kinds, func(T) bool { return true }, options...)
}

// Select is List for the resources that keep accepts. Given a client.Limit, it reads pages of that size, and holds one at a time.
func Select[T api.Resource](ctx context.Context, reader client.Reader, kinds []client.ObjectList, keep func(T) bool, options ...client.ListOption) (resources []T, err error) {
	paged := new(client.ListOptions).ApplyOptions(options).Limit > 0
	eachItem := meta.EachListItem
	if paged {
		eachItem = meta.EachListItemWithAlloc // A pointer into a page would keep all of it.
	}
	for _, kind := range kinds {
		for next, more := "", true; more; more = paged && next != "" {
			page := kind.DeepCopyObject().(client.ObjectList)
			if err := reader.List(ctx, page, append(slices.Clip(options), client.Continue(next))...); err != nil && !Absent(err) {
				return nil, err
			}
			_ = eachItem(page, func(item runtime.Object) error {
				if keep(item.(T)) {
					resources = append(resources, item.(T))
				}
				return nil
			})
			next = page.GetContinue()
		}
	}
	return resources, nil
}

// Candidates lists the resources that could attach to an organization, and asks for no more rights than that takes.
func Candidates(ctx context.Context, live client.Reader, org *api.QuayOrganization) ([]api.Attachment, error) {
	return candidates(ctx, live, org, func(api.Attachment) bool { return true })
}

func candidates(ctx context.Context, live client.Reader, org *api.QuayOrganization, keep func(api.Attachment) bool) ([]api.Attachment, error) {
	namespace := org.Namespace
	if attachmentSelector(org) != nil {
		namespace = ""
	}
	return Select(ctx, live, AttachmentLists(), keep, client.InNamespace(namespace), client.Limit(PageSize))
}
