package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const organizationsPerPage = 50

// pagingInformers has organizations listed in pages, each trimmed as it arrives. An API server that cannot
// stream a list would otherwise send them all at once, which takes many times the memory that the cache keeps.
func pagingInformers(trim toolscache.TransformFunc) func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer {
	return func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if _, isOrg := kind.(*api.QuayOrganization); isOrg {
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
				options.Limit, options.ResourceVersion = organizationsPerPage, ""
			}
			page, err := source.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return page, meta.EachListItem(page, func(item runtime.Object) error {
				_, err := trim(item)
				return err
			})
		},
	}
}
