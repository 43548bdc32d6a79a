package item

import (
	"cmp"
	"regexp"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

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

// EachUser visits each name of a user, with the item that it is a part of.
func EachUser(contents *api.Contents, accounts Accounts, visit func(name *string, item Key)) {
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
	for _, team := range contents.QuayTeams {
		for i, member := range team.Members {
			if !api.IsRobot(member) {
				visit(&team.Members[i], Member(team.Name, accounts.Of(member)))
			}
		}
	}
	for i := range contents.QuayDefaultPerms {
		grant := &contents.QuayDefaultPerms[i]
		item := DefaultPermission(grantee(&grant.Permission), accounts.Of(grant.Creator))
		visitGrant(&grant.Permission, item)
		if grant.Creator != "" {
			visit(&grant.Creator, item)
		}
	}
	for i := range contents.QuayRepositoryPerms {
		r := &contents.QuayRepositoryPerms[i]
		visitGrant(&r.Permission, Rule(grantee(&r.Permission), r.Role, r.Repositories))
	}
	for i := range contents.QuayRepositories {
		repo := &contents.QuayRepositories[i]
		for j := range repo.Perms {
			visitGrant(&repo.Perms[j], Grant(repo.Name, grantee(&repo.Perms[j])))
		}
	}
	EachDeclared(contents, func(declared Declared) {
		if declared.User != nil {
			visit(declared.User, declared.Key)
		}
	})
}
