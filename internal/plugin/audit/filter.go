package audit

import (
	"iter"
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

// Apply reuses the report's list of public repositories.
func (f Filter) Apply(report Report) Report {
	report.PublicRepositories = slices.DeleteFunc(report.PublicRepositories, func(name string) bool { return !f.covers(name) })
	report.Access = where(report.Access, func(access Access) bool { return f.covers(access.Repository) && f.reachedBy(access.Role) })
	return report
}

func where(all iter.Seq[Access], keep func(Access) bool) iter.Seq[Access] {
	return func(yield func(Access) bool) {
		all(func(access Access) bool { return !keep(access) || yield(access) })
	}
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
