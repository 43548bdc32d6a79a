package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// kindAccount is the kind of the inventory entry that says which account Quay gave a person from its directory.
// Its note is the account's name, or empty for the usual one, which lets status group such entries.
const kindAccount api.ItemKind = "directory user"

var notInAccounts = regexp.MustCompile(`[^a-z0-9-]+`)

// UsualAccount returns the name that Quay tries first for a person's account. Someone else may have it, so it proves nothing.
// Stored inventories depend on this rule.
func UsualAccount(person string) string {
	return strings.Trim(notInAccounts.ReplaceAllString(strings.ToLower(person), "_"), "_")
}

// Accounts holds the account of each person whose name in a spec is not that account's.
type Accounts map[string]string

// Of returns the account that a name stands for.
func (a Accounts) Of(name string) string { return cmp.Or(a[name], name) }

// Accounts returns those that Quay has named before.
func (i Inventory) Accounts() Accounts {
	accounts := Accounts{}
	for key, record := range i.Items {
		if key.Kind == kindAccount {
			accounts[key.Name] = cmp.Or(record.Note, UsualAccount(key.Name))
		}
	}
	return accounts
}

// UseAccounts puts accounts in the place of people's names, so that nothing later has two names for one person.
// It is called once, when the contents are complete.
func (d *Desired) UseAccounts(accounts Accounts) {
	if len(accounts) == 0 {
		return
	}
	d.Accounts = Accounts{}
	for _, contents := range []*api.Contents{&d.Contents, &d.Baseline} {
		d.written, *contents = append(d.written, new(*contents)), *contents.DeepCopy()
		eachUser(contents, accounts, func(name *string, _ Key) {
			if account, known := accounts[*name]; known {
				d.Accounts[*name], *name = account, account
			}
		})
	}
	for name, account := range accounts {
		// A name that an account could have stands for that account.
		if d.Denies(name) && name != UsualAccount(name) {
			d.Accounts[name], d.Denied[account] = account, true
		}
	}
}

// eachUser visits each name of a user, with the item that it is a part of.
func eachUser(contents *api.Contents, accounts Accounts, visit func(name *string, item Key)) {
	grantee := func(grant *api.Permission) Grantee {
		if grant.Type == api.GranteeUser {
			return Grantee{api.GranteeUser, accounts.Of(grant.Name)}
		}
		return Grantee{grant.Type, grant.Name}
	}
	visitGrant := func(grant *api.Permission, item Key) {
		if grant.Type == api.GranteeUser {
			visit(&grant.Name, item)
		}
	}
	visitTarget := func(target *api.NotificationTarget, item Key) {
		if target != nil && api.GranteeType(target.Kind) == api.GranteeUser {
			visit(&target.Name, item)
		}
	}
	for _, team := range contents.QuayTeams {
		for i, member := range team.Members {
			if !api.IsRobot(member) {
				visit(&team.Members[i], MemberKey(team.Name, accounts.Of(member)))
			}
		}
	}
	for i := range contents.QuayDefaultPerms {
		grant := &contents.QuayDefaultPerms[i]
		item := defaultPermissionKey(grantee(&grant.Permission), accounts.Of(grant.Creator))
		visitGrant(&grant.Permission, item)
		if grant.Creator != "" {
			visit(&grant.Creator, item)
		}
	}
	for i := range contents.QuayRepositoryPerms {
		r := &contents.QuayRepositoryPerms[i]
		visitGrant(&r.Permission, ruleKey(grantee(&r.Permission), r.Role, r.Repositories))
	}
	for _, notification := range contents.QuayQuotaNotifications {
		visitTarget(notification.Target, NotificationKey("", notification.Title))
	}
	for i := range contents.QuayRepositories {
		repo := &contents.QuayRepositories[i]
		for j := range repo.Perms {
			visitGrant(&repo.Perms[j], GrantKey(repo.Name, grantee(&repo.Perms[j])))
		}
		for _, notification := range repo.Notifications {
			visitTarget(notification.Target, NotificationKey(repo.Name, notification.Title))
		}
	}
}

// Newcomers returns the users, as the specs name them, who are about to get something that they lack, each with those items.
// Accounts can be renamed and their names given out again, so a known account is no exception.
func (d *Desired) Newcomers(observed *Observed) map[string][]Key {
	type holding struct {
		item    Key
		account string
	}
	held := map[holding]bool{}
	observed.eachReference(d.Name, func(item Key, named Grantee) { held[holding{item, named.Name}] = named.Type == api.GranteeUser })
	// A higher role is something new too. Of two entries for one person, only the first applies.
	roles := map[Key]api.Role{}
	for i := range d.QuayRepositories {
		repo := &d.QuayRepositories[i]
		for _, grant := range repo.Perms {
			grantee := Grantee{grant.Type, grant.Name}
			item := GrantKey(repo.Name, grantee)
			roles[item] = cmp.Or(roles[item], grant.Role)
			if have := observed.Repositories[repo.Name]; have != nil && roleRank[have.Grants[grantee]] < roleRank[roles[item]] {
				delete(held, holding{item, grant.Name})
			}
		}
	}
	for _, r := range d.rules() {
		held[holding{r.key, r.grantee.Name}] = r.grantee.Type == api.GranteeUser && !d.awaitsGrant(r, observed)
	}
	for _, grant := range slices.Concat(d.QuayDefaultPerms, d.Baseline.QuayDefaultPerms) {
		item := defaultPermissionKey(Grantee{grant.Type, grant.Name}, grant.Creator)
		roles[item] = cmp.Or(roles[item], grant.Role)
	}
	for _, permission := range observed.DefaultPermissions {
		if item := defaultPermissionKey(DefaultGrantee(d.Name, permission), permission.Creator); roleRank[api.Role(permission.Role)] >= roleRank[roles[item]] {
			held[holding{item, permission.Name}], held[holding{item, permission.Creator}] = true, true
		}
	}
	for _, notification := range observed.QuotaNotifications {
		held[holding{NotificationKey("", notification.Title), notification.Config.Target.Name}] = true
	}
	// What such an account holds may be there for the other name, which can be another person's.
	spokenFor := setOf(slices.Collect(maps.Values(d.Accounts)))
	newcomers := map[string][]Key{}
	written := d.written
	if written == nil {
		written = []*api.Contents{&d.Contents, &d.Baseline}
	}
	for _, contents := range written {
		eachUser(contents, d.Accounts, func(name *string, item Key) {
			if account := d.Accounts.Of(*name); *name != observed.Self && !d.Denies(account) && (!held[holding{item, account}] || spokenFor[*name]) {
				newcomers[*name] = append(newcomers[*name], item)
			}
		})
	}
	return newcomers
}

// Unidentified holds the items that name someone whom Quay could not tell an account for.
type Unidentified struct {
	Problems map[Key]*problem.Problem
	// Unanswered has one such item for each scope in which that person may be there already, under another name.
	Unanswered map[Key]Key
}

// awaited returns what the removal of a user's item must wait for, lest it be the very item that the spec asks for.
func (u Unidentified) awaited(item, grantee Key) []Key {
	if open, has := u.Unanswered[Scope(item.Kind, item.Of)]; has && grantee.Kind == api.KindUser {
		return []Key{open}
	}
	return nil
}

// accounts records whom the names stand for, and gives nothing to a name that may stand for someone else.
func (p *planner) accounts() {
	// A refused resource may have lost its names to the same slip, so all are kept for its return.
	if slices.Contains(slices.Collect(maps.Values(p.Desired.Fates)), FateFrozen) {
		for name := range p.Inventory.Accounts() {
			p.retain(Key{Kind: kindAccount, Name: name})
		}
	}
	for name, account := range p.Desired.Accounts {
		record := Record{}
		if account != UsualAccount(name) {
			record.Note = account
		}
		p.Intent.Items[Key{Kind: kindAccount, Name: name}] = record
	}
	for item, cause := range p.Unidentified.Problems {
		if p.declared[item] {
			p.raise(item, cause)
		}
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(change *Change) bool {
		return p.Unidentified.Problems[change.Key] != nil && change.Verb != Remove && change.Stage != StageRevoke
	})
}

// namedTwice is the problem of two entries that have turned out to be for one person.
var namedTwice = problem.Stall(api.ReasonConflict, "two entries name this user, in different spellings, and only the first applies").Advise("drop one of them")
