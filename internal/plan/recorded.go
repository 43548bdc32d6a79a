package plan

import (
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// BaselineGrants reads the baseline's rules and default permissions back, as they were when the inventory was written.
func BaselineGrants(i inventory.Inventory) (baseline api.Contents) {
	for key, record := range i.Items {
		switch {
		case !record.Baseline:
		case key.Kind == api.KindRepositoryRule:
			r := ruleOf(key, true)
			grant := api.Permission{Name: r.grantee.Name, Type: r.grantee.Type, Role: r.role}
			baseline.QuayRepositoryPerms = append(baseline.QuayRepositoryPerms, api.RepositoryPermission{Permission: grant, Repositories: r.globs})
		case key.Kind == api.KindDefaultPermission:
			name, creator, _ := strings.Cut(key.Name, item.CreatedBy)
			grantee := item.ParseGrantee(name)
			grant := api.Permission{Name: grantee.Name, Type: grantee.Type, Role: api.Role(record.Note)}
			baseline.QuayDefaultPerms = append(baseline.QuayDefaultPerms, api.DefaultPermission{Permission: grant, Creator: creator})
		}
	}
	return baseline
}

// PruneKey identifies one of the organization's prune policies.
func PruneKey(policy quayclient.PrunePolicy) item.Key { return item.PrunePolicy("", policy) }

// PruneKeys identifies an organization's declared prune policies, which are in canonical form.
func PruneKeys(declared []api.PrunePolicy) (keys []item.Key) {
	for _, policy := range prunePoliciesOf(declared) {
		keys = append(keys, PruneKey(policy))
	}
	return keys
}

// Covers reports whether a role gives all that another does.
func Covers(role, other api.Role) bool { return role != "" && roleRank[role] >= roleRank[other] }
