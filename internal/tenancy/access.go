package tenancy

import (
	"maps"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// followOwners has the access of a team or robot that no resource declares now share that item's fate: a typo in its resource
// must not cost it. It ends all the same when it expires, or that resource's namespace may no longer have it.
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
			namespace := inventory.NamespaceIn(u.Inventory.Items[grantee.Key()].Source, u.Name.Namespace)
			if u.Desired.Expired[key] == "" && (rule.Role != api.RoleAdmin || u.in(namespace).allows(api.AllowAdminAccess)) {
				u.Desired.Grant(grantee, api.Access{Role: rule.Role, Repositories: rule.Repositories})
			}
		case fate == item.FateOrphaned:
			u.Desired.Fates[key] = fate
			if model.CoversAll(rule.Repositories) {
				u.Desired.Fates[item.DefaultPermission(grantee, "")] = fate
			}
		}
	}
}

// endsOfRefused returns the expiry with which each item of a refused attachment was last applied, and with it the access that has none.
func (u *Union) endsOfRefused() map[item.Key]api.Expiry {
	ends, declared := map[item.Key]api.Expiry{}, item.Roots(&u.Desired.Contents)
	for key, record := range u.Inventory.Items {
		owner := key.Root()
		if record.OfAccess {
			owner = item.GranteeAt(key).Key()
		}
		switch end, temporary := u.Inventory.Ends[key]; {
		case !u.Desired.IsFrozen(owner), declared[owner]:
		case temporary:
			ends[key] = api.Expiry{ExpiresAt: api.Timestamp(end.Format(time.RFC3339))}
		case record.OfAccess:
			ends[key] = api.Expiry{}
		}
	}
	return ends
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
