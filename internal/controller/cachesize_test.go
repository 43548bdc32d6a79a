package controller_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func TestCacheKeepsAllThatIndexesNeedAndNoPlainRepository(t *testing.T) {
	for _, story := range specs.Stories() {
		for _, org := range story.Steps("acme") {
			org.Spec.QuayRepositories = append(org.Spec.QuayRepositories, api.Repository{Name: "plain"})
			item, err := toCacheForm(org.DeepCopy())
			require.NoError(t, err)
			cached := item.(*api.QuayOrganization)

			assert.NotContains(t, cached.Spec.QuayRepositories, api.Repository{Name: "plain"}, story.Name)
			for _, index := range watch.Indexes() {
				if _, ofOrganizations := index.Object.(*api.QuayOrganization); ofOrganizations {
					assert.Equal(t, index.Extract(org), index.Extract(cached), story.Name)
				}
			}
		}
	}
}

func TestOrganizationsAreListedInTrimmedPagesWhereListsCannotBeStreamed(t *testing.T) {
	const total = 120
	var pages []int
	server := &toolscache.ListWatch{
		WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			if options.SendInitialEvents != nil {
				return nil, errors.New("this server does not stream lists")
			}
			return apiwatch.NewFake(), nil
		},
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := &api.QuayOrganizationList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
			first, _ := strconv.Atoi(options.Continue)
			end := total
			if options.ResourceVersion == "" && first+int(options.Limit) < total {
				end = first + int(options.Limit)
				list.Continue = strconv.Itoa(end)
			}
			for i := first; i < end; i++ {
				list.Items = append(list.Items, *specs.Organization(fmt.Sprint("org", i), "quayTeams: [{name: devs}]"))
			}
			pages = append(pages, len(list.Items))
			return list, nil
		},
	}

	informer := watch.CacheOptions(scheme).NewInformer(server, &api.QuayOrganization{}, 0, nil)
	go informer.RunWithContext(t.Context())
	require.True(t, toolscache.WaitForCacheSync(t.Context().Done(), informer.HasSynced))

	assert.Equal(t, []int{50, 50, 20}, pages)
	cached := informer.GetStore().List()
	require.Len(t, cached, total)
	for _, org := range cached {
		assert.Empty(t, org.(*api.QuayOrganization).Spec.QuayTeams)
	}
}
