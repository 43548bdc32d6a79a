package tenancy

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// Privileges returns, sorted, what a connection must allow for a resource to adopt the observed organization.
func Privileges(org *api.QuayOrganization, observed *model.Observed) []api.Privilege {
	a := audit{Union: &Union{Snapshot: &snapshot.Snapshot{Organization: org, Connection: &api.QuayConnection{}}}}
	own, _ := org.Canonical()
	a.adoption(org)
	a.contents(own)
	a.teams(own, observed)
	if slices.Contains(a.lacking, api.AllowAdminAccess) {
		a.lacking = slices.DeleteFunc(a.lacking, func(privilege api.Privilege) bool { return privilege == api.AllowCreateRepositories })
	}
	return slices.Compact(slices.Sorted(slices.Values(a.lacking)))
}
