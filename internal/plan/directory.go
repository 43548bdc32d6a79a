package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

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
			grantee := item.Grantee{Type: grant.Type, Name: grant.Name}
			item := item.Grant(repo.Name, grantee)
			roles[item] = cmp.Or(roles[item], grant.Role)
			if have := observed.Repositories[repo.Name]; have != nil && roleRank[have.Grants[grantee]] < roleRank[roles[item]] {
				delete(held, holding{item, grant.Name})
			}
		}
	}
	for _, r := range rules(d) {
		held[holding{r.key, r.grantee.Name}] = r.grantee.Type == api.GranteeUser && !awaitsGrant(d, r, observed)
	}
	for _, grant := range slices.Concat(d.QuayDefaultPerms, d.Baseline.QuayDefaultPerms) {
		item := item.DefaultPermission(item.Grantee{Type: grant.Type, Name: grant.Name}, grant.Creator)
		roles[item] = cmp.Or(roles[item], grant.Role)
	}
	for _, permission := range observed.DefaultPermissions {
		if item := item.DefaultPermission(item.DefaultGrantee(d.Name, permission), permission.Creator); roleRank[api.Role(permission.Role)] >= roleRank[roles[item]] {
			held[holding{item, permission.Name}], held[holding{item, permission.Creator}] = true, true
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

// Unidentified holds the items that name someone whom Quay could not tell an account for.
type Unidentified struct {
	Problems map[item.Key]*problem.Problem
	// Unanswered has one such item for each scope in which that person may be there already, under another name.
	Unanswered map[item.Key]item.Key
}

// awaited returns what the removal of a user's item must wait for, lest it be the very item that the spec asks for.
func (u Unidentified) awaited(key, grantee item.Key) []item.Key {
	if open, has := u.Unanswered[item.Scope(key.Kind, key.Of)]; has && grantee.Kind == api.KindUser {
		return []item.Key{open}
	}
	return nil
}

// accounts records whom the names stand for, and gives nothing to a name that may stand for someone else.
func (p *planner) accounts() {
	// A refused resource may have lost its names to the same slip, so all are kept for its return.
	if slices.Contains(slices.Collect(maps.Values(p.Desired.Fates)), item.FateFrozen) {
		maps.Copy(p.Intent.Accounts, p.Inventory.Accounts)
	}
	maps.Copy(p.Intent.Accounts, p.Desired.Accounts)
	for item, cause := range p.Unidentified.Problems {
		if p.declared[item] {
			p.raise(item, cause)
		}
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(change *Change) bool {
		return p.Unidentified.Problems[change.Key] != nil && change.Verb != item.Remove && change.Stage != StageRevoke
	})
}

// namedTwice is the problem of two entries that have turned out to be for one person.
var namedTwice = problem.Stall(api.ReasonConflict, "two entries name this user, in different spellings, and only the first applies").Advise("drop one of them")
