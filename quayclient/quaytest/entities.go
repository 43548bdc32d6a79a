package quaytest

import (
	"slices"
	"strings"
)

const searchLimit = 10

func entityRoutes() []route {
	return []route{
		on(get, api+"/entities/{prefix}", anyone, searchEntities),
		on(post, api+"/entities/link/{user}", signedIn, linkEntity),
	}
}

type entityView struct {
	Name        string `json:"name"`
	Kind        string `json:"kind"`
	IsRobot     *bool  `json:"is_robot,omitempty"`
	IsOrgMember *bool  `json:"is_org_member,omitempty"`
	Title       string `json:"title,omitempty"`
}

// accountView describes a user or robot, and its standing in org unless that is nil.
func accountView(name string, org *organization) entityView {
	view := entityView{Name: name, Kind: kindUser, IsRobot: new(isRobot(name))}
	if org != nil {
		view.IsOrgMember = new(org.includes(name))
	}
	return view
}

func searchEntities(c *call) *reply {
	prefix := strings.ToLower(strings.ReplaceAll(c.params["prefix"], " ", ""))
	matching := func(names []string) []string {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, shortName, _ := strings.Cut(name, "+")
			return !strings.HasPrefix(name, prefix) && !strings.HasPrefix(shortName, prefix)
		})
		return names[:min(len(names), searchLimit)]
	}
	results := []entityView{}
	accounts := sortedKeys(c.users)
	org := c.orgs[c.query.Get("namespace")]
	if c.orgLevel(org) >= member {
		accounts = append(accounts, each(sortedKeys(org.robots), func(name string) string { return org.robots[name].name })...)
		if c.flag("includeTeams", false) {
			for _, name := range matching(sortedKeys(org.teams)) {
				results = append(results, entityView{Name: name, Kind: kindTeam, IsOrgMember: new(true)})
			}
		}
	}
	for _, name := range matching(accounts) {
		view := accountView(name, nil)
		if org != nil {
			view.IsOrgMember = new(true) // Quay says so of everyone.
		}
		results = append(results, view)
	}
	for _, name := range matching(c.options.DirectoryUsers) {
		if c.options.Authentication == LDAP && c.users[name] == nil {
			results = append(results, entityView{Name: name, Kind: "external", Title: name + "@example.test"})
		}
	}
	return ok(keyed("results", results))
}

func linkEntity(c *call) *reply {
	name := c.params["user"]
	switch {
	case c.options.Authentication == Database:
		return noSuchURL()
	case c.options.Authentication == OIDC:
		return invalid("Currently user lookup is not supported with OIDC")
	case c.users[name] == nil && !slices.Contains(c.options.DirectoryUsers, name):
		return invalid("Username not found")
	}
	c.link(name)
	return ok(keyed("entity", accountView(name, nil)))
}

// link gives a directory user an account.
func (q *Quay) link(name string) {
	if q.users[name] == nil {
		q.seedUser(name)
	}
}
