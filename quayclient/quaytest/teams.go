package quaytest

import "slices"

const teamPath = orgPath + "/team/{team}"

type team struct {
	name, role, description string
	position                int
	members                 map[string]bool
	// invited repeats a name for each invitation that was mailed.
	invited []string
	// invitedAddresses does so for those that name only an e-mail address.
	invitedAddresses []string
	sync             *teamSync
}

func (t *team) grantee() grantee { return grantee{team: true, name: t.name} }

func (o *organization) addTeam(name, role string) *team {
	t := &team{name: name, role: role, members: map[string]bool{}}
	for _, other := range o.teams {
		t.position = max(t.position, other.position+1)
	}
	o.teams[name] = t
	return t
}

func (q *Quay) join(org *organization, t *team, account string) {
	t.members[account] = true
	q.mention(account, org)
}

func (c *call) team() *team { return c.org.teams[c.params["team"]] }

// isLastAdminTeam reports whether the caller would stop being an admin without t.
func (c *call) isLastAdminTeam(t *team) bool {
	for _, other := range c.org.teams {
		if other != t && other.role == roleAdmin && other.members[c.user.name] {
			return false
		}
	}
	return t.role == roleAdmin && t.members[c.user.name]
}

func teamExists(c *call) *reply { return found(c.team() != nil) }

func teamViewer(c *call) *reply {
	role := c.orgLevel(c.org)
	return c.allowInOrg(role == administrator || role >= member && c.team() != nil && c.team().members[c.user.name])
}

func teamRoutes() []route {
	changeMember := all(orgAdmin, teamExists, notSynced)
	return []route{
		onJSON(put, teamPath, orgAdmin, putTeam),
		on(del, teamPath, orgAdmin, deleteTeam),
		on(get, teamPath+"/members", all(teamViewer, teamExists), listTeamMembers),
		on(put, teamPath+"/members/{member}", changeMember, addTeamMember),
		on(del, teamPath+"/members/{member}", changeMember, removeTeamMember),
		on(get, teamPath+"/permissions", all(orgAdmin, teamExists), func(c *call) *reply { return c.org.listGrants(c.team().grantee()) }),
	}
}

type teamView struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Role        string `json:"role"`
	CanView     bool   `json:"can_view"`
}

type savedTeamView struct {
	teamView
	NewTeam bool `json:"new_team"`
}

func (t *team) saved(isNew bool) *reply {
	return ok(savedTeamView{teamView{t.name, t.description, t.role, true}, isNew})
}

type teamRequest struct {
	Role        string  `json:"role" required:"true" enum:"member creator admin"`
	Description *string `json:"description"`
}

func putTeam(c *call, in teamRequest) *reply {
	name, t := c.params["team"], c.team()
	isNew := t == nil
	if isNew {
		if fault := nameFault(name, "Team"); fault != "" {
			return dataError("Invalid team name %s: %s", name, fault)
		}
		t = c.org.addTeam(name, in.Role)
		c.log("org_create_team")
	} else if valueOr(in.Description, t.description) != t.description {
		c.log("org_set_team_description")
	}
	assign(&t.description, in.Description)
	if in.Role != roleAdmin && c.isLastAdminTeam(t) {
		return dataError("Cannot remove admin from team '%s' because calling user would no longer have admin on org '%s'", name, c.org.name)
	}
	if t.role != in.Role {
		c.log("org_set_team_role")
	}
	t.role = in.Role
	return t.saved(isNew)
}

func deleteTeam(c *call) *reply {
	t := c.team()
	if t == nil {
		return dataError("Team '%s' is not a team in org '%s'", c.params["team"], c.org.name)
	}
	if c.isLastAdminTeam(t) {
		return dataError("Deleting team '%s' would remove admin ability for user '%s' in organization '%s'", t.name, c.user.name, c.org.name)
	}
	c.org.revokeAll(t.grantee())
	c.org.dropDefaults(t.grantee())
	delete(c.org.teams, t.name)
	c.log("org_delete_team")
	return noContent()
}

type teamMemberView struct {
	entityView
	Invited bool `json:"invited"`
}

func joinedView(name string) teamMemberView  { return teamMemberView{accountView(name, nil), false} }
func invitedView(name string) teamMemberView { return teamMemberView{accountView(name, nil), true} }

type teamMembersView struct {
	Name    string           `json:"name"`
	Members []teamMemberView `json:"members"`
	CanEdit bool             `json:"can_edit"`
	CanSync *syncView        `json:"can_sync,omitempty"`
	Synced  *syncView        `json:"synced,omitempty"`
}

func listTeamMembers(c *call) *reply {
	t := c.team()
	view := teamMembersView{Name: t.name, Members: each(sortedKeys(t.members), joinedView), CanEdit: c.orgLevel(c.org) == administrator}
	if view.CanEdit && c.flag("includePending", false) {
		view.Members = append(view.Members, each(t.invited, invitedView)...)
		view.Members = append(view.Members, each(t.invitedAddresses, addressView)...)
	}
	view.CanSync, view.Synced = c.syncViews(t)
	return ok(view)
}

func addTeamMember(c *call) *reply {
	name, t := c.params["member"], c.team()
	inviting := c.has(featureMailing) && c.has(featureTeamInvite)
	switch {
	case !c.isAccount(name):
		return invalid("Unknown user")
	case inviting && isRobot(name) && c.robotNamed(name).org != c.org:
		return dataError("Cannot add the specified robot to this team, as it is not a member of the organization")
	case inviting && !c.org.includes(name):
		t.invited = append(t.invited, name)
		c.mention(name, c.org)
		return c.mail(c.users[name].email, invitedView(name))
	case t.members[name]:
		return dataError("User %s is already a member of team %s", name, t.name)
	}
	c.join(c.org, t, name)
	c.log("org_add_team_member")
	return ok(joinedView(name))
}

// removeTeamMember withdraws one invitation if there is one, and only otherwise the membership.
func removeTeamMember(c *call) *reply {
	name, t := c.params["member"], c.team()
	switch invitation := slices.Index(t.invited, name); {
	case !c.isAccount(name):
		return notFound()
	case invitation >= 0:
		t.invited = slices.Delete(t.invited, invitation, invitation+1)
		c.log("org_delete_team_member_invite")
	case !t.members[name]:
		return dataError("User %s does not belong to team %s", name, t.name)
	case name == c.user.name && c.isLastAdminTeam(t):
		return dataError("User cannot remove themselves from their only admin team.")
	default:
		delete(t.members, name)
		c.log("org_remove_team_member")
	}
	return noContent()
}
