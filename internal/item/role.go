package item

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Rank orders roles, and is 0 for none.
func Rank(role api.Role) int { return slices.Index(rolesInOrder, role) + 1 }

var rolesInOrder = []api.Role{api.RoleRead, api.RoleWrite, api.RoleAdmin}

// Covers reports whether a role gives all that another does.
func Covers(role, other api.Role) bool { return role != "" && Rank(role) >= Rank(other) }

// HigherRole returns the one that gives more.
func HigherRole(a, b api.Role) api.Role {
	if Rank(b) > Rank(a) {
		return b
	}
	return a
}

// BelowBaseline is the problem of an entry that would lower one of the baseline's grants.
func BelowBaseline(floor api.Role) *problem.Problem {
	return problem.Stall(api.ReasonPartiallyApplied, "the connection's baseline gives %s, and an organization cannot lower that", floor).Advise("drop the entry")
}
