package audit

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Filter narrows a report. Its zero value keeps all.
type Filter struct {
	Repositories []string
	// Role is the lowest that is kept.
	Role api.Role
}

// Apply reuses the report's lists.
func (f Filter) Apply(report Report) Report {
	report.PublicRepositories = slices.DeleteFunc(report.PublicRepositories, func(name string) bool { return !f.covers(name) })
	report.Access = slices.DeleteFunc(report.Access, func(access Access) bool { return !f.covers(access.Repository) || !f.reachedBy(access.Role) })
	return report
}

func (f Filter) covers(repository string) bool {
	return f.Repositories == nil || repository == AllRepositories || slices.Contains(f.Repositories, repository)
}

// reachedBy counts the right to create as one to push, and hides no role that is unknown.
func (f Filter) reachedBy(role string) bool {
	if role == roleCreate {
		role = string(api.RoleWrite)
	}
	return role == roleUnknown || item.Covers(api.Role(role), f.Role)
}
