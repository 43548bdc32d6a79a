package needs

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// RepositoriesWithUserRoles returns the repositories on which some user's role makes a difference to the plan.
// Quay tells a user's role only repository by repository. The value is set if a rule has yet to grant there, so that the read cannot be skipped.
func RepositoriesWithUserRoles(d *model.Desired, observed *model.Observed, inventory inventory.Inventory) map[string]bool {
	declared, byDefault := map[item.Key]bool{}, map[item.Grantee]bool{}
	for i := range d.QuayRepositories {
		for _, grant := range d.QuayRepositories[i].Perms {
			declared[item.Grant(d.QuayRepositories[i].Name, item.GranteeIn(grant))] = true
		}
	}
	for _, grant := range slices.Concat(d.Baseline.QuayDefaultPerms, d.QuayDefaultPerms) {
		byDefault[item.GranteeIn(grant.Permission)] = true
	}
	rules, dropped := model.ByGrantee(model.Rules(d)), model.ByGrantee(model.DroppedRules(d, inventory))
	matters := func(repo string, user item.Grantee, granted bool) bool {
		key, ruled := item.Grant(repo, user), model.HighestRole(rules[user], repo)
		switch {
		case !granted:
			// The list of people may be older than a push, and a rule must not lower the creator's grant.
			return ruled != "" && !declared[key] && !d.Denied.Has(user.Name)
		case declared[key], item.Rank(ruled) > item.Rank(api.RoleRead), ruled != "" && inventory.Has(key):
			return true
		case user.Name == observed.Self:
			return false
		default:
			// Any grant at all satisfies a rule that gives read.
			return d.RemoveUnmanaged || byDefault[user] && ruled == "" || model.HighestRole(dropped[user], repo) != ""
		}
	}
	names := map[string]bool{}
	for name, repo := range observed.Repositories {
		for _, grantee := range slices.AppendSeq(slices.Collect(maps.Keys(repo.Grants)), maps.Keys(rules)) {
			if _, granted := repo.Grants[grantee]; grantee.Type == api.GranteeUser && matters(name, grantee, granted) {
				names[name] = names[name] || !granted
			}
		}
	}
	return names
}

// Newcomers returns the users, as the specs name them, who are about to get something that they lack, each with those items.
// Accounts can be renamed and their names given out again, so a known account is no exception.
func Newcomers(d *model.Desired, observed *model.Observed) map[string][]item.Key {
	type holding struct {
		item    item.Key
		account string
	}
	held := map[holding]bool{}
	observed.EachReference(d.Name, func(item item.Key, named item.Grantee) {
		held[holding{item, named.Name}] = named.Type == api.GranteeUser
	})
	// A higher role is something new too. Of two entries for one person, only the first applies.
	roles := map[item.Key]api.Role{}
	for i := range d.QuayRepositories {
		repo := &d.QuayRepositories[i]
		for _, grant := range repo.Perms {
			grantee := item.GranteeIn(grant)
			key := item.Grant(repo.Name, grantee)
			roles[key] = cmp.Or(roles[key], grant.Role)
			if have := observed.Repositories[repo.Name]; have != nil && item.Rank(have.Grants[grantee]) < item.Rank(roles[key]) {
				delete(held, holding{key, grant.Name})
			}
		}
	}
	for _, r := range model.Rules(d) {
		held[holding{r.Key, r.Grantee.Name}] = r.Grantee.Type == api.GranteeUser && !awaitsGrant(d, r, observed)
	}
	for _, grant := range slices.Concat(d.QuayDefaultPerms, d.Baseline.QuayDefaultPerms) {
		item := item.DefaultPermission(item.GranteeIn(grant.Permission), grant.Creator)
		roles[item] = cmp.Or(roles[item], grant.Role)
	}
	for _, permission := range observed.DefaultPermissions {
		if key := item.DefaultPermission(item.DefaultGrantee(d.Name, permission), permission.Creator); item.Rank(api.Role(permission.Role)) >= item.Rank(roles[key]) {
			held[holding{key, permission.Name}], held[holding{key, permission.Creator}] = true, true
		}
	}
	// What such an account holds may be there for the other name, which can be another person's.
	spokenFor := sets.New(slices.Collect(maps.Values(d.Accounts))...)
	newcomers := map[string][]item.Key{}
	written := d.Written
	if written == nil {
		written = []*api.Contents{&d.Contents, &d.Baseline}
	}
	for _, contents := range written {
		item.EachUser(contents, d.Accounts, func(name *string, item item.Key) {
			if account := d.Accounts.Of(*name); *name != observed.Self && !observed.IsUnknown(item) && !d.Denied.Has(account) && (!held[holding{item, account}] || spokenFor.Has(*name)) {
				newcomers[*name] = append(newcomers[*name], item)
			}
		})
	}
	return newcomers
}

// awaitsGrant reports whether some repository has yet to get a rule's grant.
func awaitsGrant(d *model.Desired, r model.Rule, observed *model.Observed) bool {
	decided := map[string]bool{}
	for i := range d.QuayRepositories {
		repo := &d.QuayRepositories[i]
		decided[repo.Name] = slices.ContainsFunc(repo.Perms, func(own api.Permission) bool { return item.GranteeIn(own) == r.Grantee })
		if observed.Repositories[repo.Name] == nil && !decided[repo.Name] && r.Matches(repo.Name) {
			return true
		}
	}
	for name, repo := range observed.Repositories {
		if !decided[name] && !model.GrantsAtLeast(repo, r.Grantee, r.Role) && r.Matches(name) && quayclient.RoutableRepository(name) && (r.Baseline || !d.IsFrozen(item.Repository(name))) {
			return true
		}
	}
	return false
}
