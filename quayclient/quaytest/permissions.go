package quaytest

import (
	"maps"
	"slices"
)

// grantee is a team, a user, or a robot under its full name.
type grantee struct {
	team bool
	name string
}

func (q *Quay) grant(org *organization, repo *repository, who grantee, role string) {
	if org.grants[who] == nil {
		org.grants[who] = map[*repository]string{}
	}
	org.grants[who][repo] = role
	repo.grants[who] = role
	if !who.team {
		q.mention(who.name, org)
	}
}

func (o *organization) revoke(repo *repository, who grantee) {
	delete(repo.grants, who)
	if delete(o.grants[who], repo); len(o.grants[who]) == 0 {
		delete(o.grants, who)
	}
}

func (o *organization) revokeAll(who grantee) {
	for repo := range o.grants[who] {
		o.revoke(repo, who)
	}
}

// levelOn is a user's role on a repository, which may be nil.
func (o *organization) levelOn(repo *repository, name string) level {
	if o.levelOf(name) == administrator {
		return administrator
	}
	if repo == nil {
		return outsider
	}
	highest := outsider
	for who, role := range repo.grants {
		if who.team && o.teams[who.name].members[name] || who == (grantee{name: name}) {
			highest = max(highest, levels[role])
		}
	}
	return highest
}

// granted lists the repositories on which someone has a grant, deleted ones included.
func (o *organization) granted(who grantee) []*repository {
	return slices.SortedFunc(maps.Keys(o.grants[who]), func(a, b *repository) int { return a.id - b.id })
}

func (o *organization) grantedNames(account string) []string {
	return each(o.granted(grantee{name: account}), func(repo *repository) string { return repo.name })
}

type grantView struct {
	Repository grantedRepository `json:"repository"`
	Role       string            `json:"role"`
}

type grantedRepository struct {
	Name     string `json:"name"`
	IsPublic bool   `json:"is_public"`
}

func (o *organization) listGrants(who grantee) *reply {
	return ok(keyed("permissions", each(o.granted(who), func(repo *repository) grantView {
		return grantView{grantedRepository{repo.name, repo.public}, repo.grants[who]}
	})))
}

// permissions serves one of the two lists of a repository.
type permissions struct {
	teams bool
	noun  string
	// logKey names the grantee in the log.
	logKey string
}

func permissionRoutes() []route {
	var table []route
	for kind, p := range map[string]permissions{kindUser: {false, "User", "username"}, kindTeam: {true, "Team", "team"}} {
		list := repoPath + "/permissions/" + kind + "/"
		table = append(table,
			on(get, list, repoAdmin, p.list),
			on(get, list+"{name}", repoAdmin, p.get),
			onJSON(put, list+"{name}", repoAdmin, p.set),
			on(del, list+"{name}", repoAdmin, p.remove),
		)
	}
	return table
}

type permissionView struct {
	Role        string `json:"role"`
	Name        string `json:"name,omitempty"`
	IsRobot     *bool  `json:"is_robot,omitempty"`
	IsOrgMember *bool  `json:"is_org_member,omitempty"`
}

func (c *call) permissionView(who grantee) permissionView {
	view := permissionView{Role: c.repo.grants[who], Name: who.name}
	if !who.team {
		view.IsRobot, view.IsOrgMember = new(isRobot(who.name)), new(c.org.includes(who.name))
	}
	return view
}

func (p permissions) addressed(c *call) (who grantee, granted bool) {
	who = grantee{p.teams, c.params["name"]}
	return who, c.repo != nil && c.repo.grants[who] != ""
}

func (p permissions) list(c *call) *reply {
	views := map[string]permissionView{}
	if c.repo != nil {
		for who := range c.repo.grants {
			if who.team == p.teams {
				views[who.name] = c.permissionView(who)
			}
		}
	}
	return ok(keyed("permissions", views))
}

func (p permissions) get(c *call) *reply {
	who, granted := p.addressed(c)
	if !granted {
		return dataError("%s does not have permission for repo.", p.noun)
	}
	if who.team {
		return ok(permissionView{Role: c.repo.grants[who]})
	}
	return ok(c.permissionView(who))
}

type roleRequest struct {
	Role string `json:"role" required:"true" enum:"read write admin"`
}

func (p permissions) set(c *call, in roleRequest) *reply {
	who, _ := p.addressed(c)
	switch {
	case who.team && c.org.teams[who.name] == nil:
		return invalid("No team %s in organization %s", who.name, c.org.name)
	case !who.team && !c.isAccount(who.name):
		return invalid("Invalid username: %s", who.name)
	case isRobot(who.name) && c.robotNamed(who.name).org != c.org:
		return invalid("Cannot add robot %s under namespace %s", who.name, c.org.name)
	case c.repo == nil:
		return crash()
	}
	c.grant(c.org, c.repo, who, in.Role)
	c.log("change_repo_permission", p.logKey, who.name)
	return ok(c.permissionView(who))
}

func (p permissions) remove(c *call) *reply {
	who, granted := p.addressed(c)
	if !granted {
		return invalid("%s does not have permission for repo.", p.noun)
	}
	c.org.revoke(c.repo, who)
	c.log("delete_repo_permission", p.logKey, who.name)
	return noContent()
}
