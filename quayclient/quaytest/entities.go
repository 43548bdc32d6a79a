package quaytest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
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
	Name        string      `json:"name,omitempty"`
	Email       string      `json:"email,omitempty"`
	Kind        string      `json:"kind"`
	IsRobot     *bool       `json:"is_robot,omitempty"`
	IsOrgMember *bool       `json:"is_org_member,omitempty"`
	Title       string      `json:"title,omitempty"`
	Avatar      *avatarView `json:"avatar,omitempty"`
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
	accounts = matching(accounts)
	for _, name := range accounts {
		view := accountView(name, nil)
		if org != nil {
			view.IsOrgMember = new(true) // Quay says so of everyone.
		}
		if u := c.users[name]; u != nil {
			view.Avatar = avatarOf(cmp.Or(u.email, u.placeholder))
		}
		results = append(results, view)
	}
	people := slices.DeleteFunc(c.people(), func(person string) bool {
		return !strings.HasPrefix(strings.ToLower(person), prefix) && !strings.HasPrefix(mailOf(person), prefix)
	})
	for _, person := range people[:min(len(people), searchLimit)] {
		// Quay leaves a person out only if it has just listed that person's account.
		if u := c.accounts[person]; u == nil || !slices.Contains(accounts, u.name) {
			results = append(results, entityView{Name: person, Kind: "external", Title: mailOf(person), Avatar: avatarOf(mailOf(person))})
		}
	}
	return ok(keyed("results", results))
}

// avatarView has the part of an avatar that tells whose it is.
type avatarView struct {
	Hash string `json:"hash"`
}

func avatarOf(email string) *avatarView {
	return &avatarView{fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(email))))}
}
