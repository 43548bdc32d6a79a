package tenancy

import (
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// followOwners has the access of a team or robot that no resource declares now share that item's fate: a typo in its resource
// must not cost it. It ends all the same once that resource's namespace may not use access.
func (u *Union) followOwners() {
	barred := map[item.Key]bool{}
	for _, v := range u.Verdicts {
		if v.incumbent && !v.mayAdopt {
			barred[v.Item] = true
		}
	}
	var rules []item.Key
	for key, record := range u.Inventory.Items {
		if record.OfAccess {
			rules = append(rules, key)
		}
	}
	slices.SortFunc(rules, item.Key.Compare)
	for _, key := range rules {
		rule := item.RuleIn(key)
		grantee := item.GranteeIn(rule.Permission)
		switch fate := u.Desired.Fates[grantee.Key()]; {
		case barred[grantee.Key()]:
		case fate == item.FateFrozen:
			u.Desired.Grant(grantee, api.Access{Role: rule.Role, Repositories: rule.Repositories})
		case fate == item.FateOrphaned:
			u.Desired.Fates[key] = fate
			if model.CoversAll(rule.Repositories) {
				u.Desired.Fates[item.DefaultPermission(grantee, "")] = fate
			}
		}
	}
}

// expiryWarnings lists the entries that have expired.
func (u *Union) expiryWarnings() (warnings []item.Finding) {
	for _, key := range slices.SortedFunc(maps.Keys(u.Desired.Expired), item.Key.Compare) {
		if at := u.Desired.Expired[key]; at != "" {
			warnings = append(warnings, item.Finding{Key: key, Detail: "expired at " + string(at) + "; drop the entry, or move its expiresAt"})
		}
	}
	return warnings
}
