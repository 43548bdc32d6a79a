package model

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
)

// Rule is an entry of quayRepositoryPerms. The inventory lists the rule and not its grants, of which there can be thousands.
type Rule struct {
	Key      item.Key
	Grantee  item.Grantee
	Role     api.Role
	Globs    string
	Matches  func(repo string) bool
	Baseline bool
	// Paused is set while the rule explains grants, but can make none.
	Paused bool
}

// RuleOf returns the rule that a key stands for.
func RuleOf(key item.Key, baseline bool) Rule {
	r := item.RuleIn(key)
	return Rule{Key: key, Grantee: item.GranteeIn(r.Permission), Role: r.Role, Globs: r.Repositories, Matches: spelling.Globs(r.Repositories), Baseline: baseline}
}

// Rules returns the baseline's, then the organization's own.
func Rules(d *Desired) (rules []Rule) {
	for i, r := range slices.Concat(d.Baseline.QuayRepositoryPerms, d.QuayRepositoryPerms) {
		rules = append(rules, RuleOf(item.Rule(item.GranteeIn(r.Permission), r.Role, r.Repositories), i < len(d.Baseline.QuayRepositoryPerms)))
	}
	return rules
}

// DroppedRules returns those that only the inventory still has.
func DroppedRules(d *Desired, inventory inventory.Inventory) (dropped []Rule) {
	current := Rules(d)
	for key, record := range inventory.Items {
		if key.Kind == api.KindRepositoryRule && !slices.ContainsFunc(current, func(r Rule) bool { return r.Key == key }) {
			dropped = append(dropped, RuleOf(key, record.Baseline))
		}
	}
	return dropped
}

// ByGrantee sorts rules by whom they are for.
func ByGrantee(rules []Rule) map[item.Grantee][]Rule {
	return item.GroupBy(rules, func(r Rule) item.Grantee { return r.Grantee })
}

// HighestRole returns the highest that any of the rules gives on a repository.
func HighestRole(rules []Rule, repo string) (role api.Role) {
	for _, r := range rules {
		if r.Matches(repo) {
			role = item.HigherRole(role, r.Role)
		}
	}
	return role
}

// GrantsByRule reports whether a rule names a grantee.
func GrantsByRule(d *Desired, grantee item.Grantee) bool {
	names := func(r api.RepositoryPermission) bool { return item.GranteeIn(r.Permission) == grantee }
	return slices.ContainsFunc(d.QuayRepositoryPerms, names) || slices.ContainsFunc(d.Baseline.QuayRepositoryPerms, names)
}

// GrantsAtLeast takes a role that was not read for the lowest.
func GrantsAtLeast(r *Repository, grantee item.Grantee, role api.Role) bool {
	have, exists := r.Grants[grantee]
	return exists && item.Rank(item.HigherRole(have, api.RoleRead)) >= item.Rank(role)
}
