package quaytest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// BaseDN is the base of the LDAP directory. The DNs of [Options.DirectoryGroups] are relative to it.
const BaseDN = "dc=example,dc=test"

var (
	accents       = regexp.MustCompile(`\p{Mn}`)
	notInAccounts = regexp.MustCompile(`[^a-z0-9-]+`)
)

func plain(name string) string {
	return strings.ToLower(accents.ReplaceAllString(norm.NFD.String(name), ""))
}

// mailOf returns the e-mail address that the directory has for a person.
func mailOf(person string) string {
	if strings.Contains(person, "@") {
		return plain(person)
	}
	return strings.ReplaceAll(plain(person), " ", "") + "@example.test"
}

// people lists whom LDAP knows. The users that exist from the start are among them.
func (q *Quay) people() []string {
	if q.options.Authentication != LDAP {
		return nil
	}
	people := slices.Clone(q.options.DirectoryUsers)
	for _, person := range sortedKeys(q.accounts) {
		if !slices.Contains(q.options.DirectoryUsers, person) {
			people = append(people, person)
		}
	}
	return people
}

// link returns a person's account, and creates it first if need be. Quay allows fewer characters in such a name
// than in others, and adds a suffix if it is taken.
func (q *Quay) link(person string) *user {
	if u := q.accounts[person]; u != nil {
		return u
	}
	stem := strings.Trim(notInAccounts.ReplaceAllString(plain(person), "_"), "_")
	name := stem
	for suffix := int64(0); q.users[name] != nil || q.orgs[name] != nil; suffix++ {
		name = stem + strconv.FormatInt(suffix, 36)
	}
	return q.seedUser(name, person)
}

func linkEntity(c *call) *reply {
	switch c.options.Authentication {
	case Database:
		return noSuchURL()
	case OIDC:
		return invalid("Currently user lookup is not supported with OIDC")
	}
	name := c.params["user"]
	for _, person := range c.people() {
		if strings.EqualFold(person, name) || strings.EqualFold(mailOf(person), name) {
			return ok(keyed("entity", accountView(c.link(person).name, nil)))
		}
	}
	refusal := invalid("Invalid username or password.")
	refusal.body.(*problem).Username = name
	return refusal
}
