package controller_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller"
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
			for _, index := range controller.Indexes() {
				if _, ofOrganizations := index.Object.(*api.QuayOrganization); ofOrganizations {
					assert.Equal(t, index.Extract(org), index.Extract(cached), story.Name)
				}
			}
		}
	}
}
