package quaytest

import (
	"cmp"
	"slices"
)

const (
	day                  = 24 * 60 * 60
	defaultTagExpiration = 14 * day
	ownersTeam           = "owners"
)

var tagExpirationOptions = []int{0, day, 7 * day, 14 * day, 28 * day}

type organization struct {
	name string
	// placeholder is the UUID that a missing e-mail address reads as before 3.18.
	email, placeholder string
	tagExpiration      int

	teams map[string]*team
	// robots is keyed by short name.
	robots map[string]*robot

	repos map[string]*repository
	// oldestFirst lists repos. deleted holds the repositories that await garbage collection.
	oldestFirst, deleted []*repository
	// grants repeats each repository's grants by grantee.
	grants map[grantee]map[*repository]string

	defaults     items[defaultPermission]
	applications items[application]
	policies
	quota      *quota
	proxyCache *proxyCache
	mirror     *organizationMirror

	notifications items[notification]
	log           []logEntry
}

func (q *Quay) newOrganization(name, owner string) *organization {
	org := &organization{
		name: name, placeholder: q.uuid(), tagExpiration: defaultTagExpiration,
		teams: map[string]*team{}, robots: map[string]*robot{}, repos: map[string]*repository{},
		grants: map[grantee]map[*repository]string{},
	}
	q.join(org, org.addTeam(ownersTeam, roleAdmin), owner)
	return org
}

// namespace returns what holds the repositories under a name, which may be a user's.
func (q *Quay) namespace(name string) *organization {
	u := q.users[name]
	if u == nil {
		return q.orgs[name]
	}
	if u.home == nil {
		u.home = q.newOrganization(name, name)
	}
	return u.home
}

func (q *Quay) setOrgEmail(org *organization, email string) {
	if q.orgEmails[org.email]--; q.orgEmails[org.email] <= 0 {
		delete(q.orgEmails, org.email)
	}
	org.email = email
	q.orgEmails[email]++
}

// levelOf is the highest role among an account's teams.
func (o *organization) levelOf(account string) level {
	highest := outsider
	for _, t := range o.teams {
		if t.members[account] {
			highest = max(highest, levels[t.role])
		}
	}
	return highest
}

// includes is Quay's is_org_member.
func (o *organization) includes(account string) bool {
	return isRobot(account) || o.levelOf(account) >= member
}

// teamsByMember gives each member's teams.
func (o *organization) teamsByMember() map[string][]nameView {
	teams := map[string][]nameView{}
	for _, name := range sortedKeys(o.teams) {
		for account := range o.teams[name].members {
			teams[account] = append(teams[account], nameView{name})
		}
	}
	return teams
}

// expel takes an account's memberships, invitations and direct grants.
func (o *organization) expel(account string) {
	for _, t := range o.teams {
		delete(t.members, account)
		t.invited = slices.DeleteFunc(t.invited, func(name string) bool { return name == account })
	}
	o.revokeAll(grantee{name: account})
}

func organizationRoutes() []route {
	return append(behind(featureSuperusers, on(post, api+"/superuser/takeownership/{org}", all(freshLogin, superuser, orgExists), takeOwnership)),
		onJSON(post, api+"/organization/", mayCreateOrganization, createOrganization),
		on(get, orgPath, orgExists, getOrganization),
		onJSON(put, orgPath, orgAdmin, updateOrganization),
		on(del, orgPath, all(freshLogin, orgAdmin), deleteOrganization),
		on(get, orgPath+"/members", orgAdmin, listMembers),
		on(del, orgPath+"/members/{user}", orgAdmin, removeMember),
		on(get, orgPath+"/collaborators", orgAdmin, listCollaborators),
	)
}

type newOrganizationRequest struct {
	Name  string `json:"name" required:"true"`
	Email string `json:"email"`
}

func createOrganization(c *call, in newOrganizationRequest) *reply {
	switch fault := nameFault(in.Name, "Namespace"); {
	case c.users[in.Name] != nil || c.orgs[in.Name] != nil:
		return invalid("A user or organization with this name already exists")
	case in.Email == "" && c.has(featureMailing) && !c.since(18):
		return invalid("Email address is required")
	case c.refusesEmail(in.Email):
		return invalid("Invalid email address")
	case fault != "":
		return invalid("Invalid namespace %s: %s", in.Name, fault)
	case slices.Contains(c.reserved, in.Name):
		return invalid(nameReserved)
	case c.emailTaken(in.Email):
		return invalid("Email has already been used: %s", in.Email)
	}
	org := c.newOrganization(in.Name, c.user.name)
	c.orgs[in.Name] = org
	c.setOrgEmail(org, in.Email)
	c.logIn(org, c.user.name, "org_create")
	return created("Created")
}

func (q *Quay) refusesEmail(email string) bool {
	return q.since(18) && email != "" && !validEmail.MatchString(email)
}

type organizationView struct {
	Name         string                     `json:"name"`
	Email        string                     `json:"email"`
	IsAdmin      bool                       `json:"is_admin"`
	IsMember     bool                       `json:"is_member"`
	Teams        map[string]teamSummaryView `json:"teams,omitzero"`
	OrderedTeams []string                   `json:"ordered_teams,omitzero"`
	*settingsView
	quotaSummary
}

type settingsView struct {
	InvoiceEmail        bool    `json:"invoice_email"`
	InvoiceEmailAddress *string `json:"invoice_email_address"`
	TagExpiration       int     `json:"tag_expiration_s"`
	IsFreeAccount       bool    `json:"is_free_account"`
}

type teamSummaryView struct {
	teamView
	RepoCount   int  `json:"repo_count"`
	MemberCount int  `json:"member_count"`
	IsSynced    bool `json:"is_synced"`
}

func getOrganization(c *call) *reply {
	org, role := c.org, c.orgLevel(c.org)
	if c.hasFullAccess() && c.since(17) {
		role = administrator
	}
	view := organizationView{Name: org.name, IsAdmin: role == administrator, IsMember: role >= member}
	if view.IsMember {
		view.quotaSummary = c.quotaSummary(org.quota, org.repos)
		view.Teams = map[string]teamSummaryView{}
		for name, t := range org.teams {
			view.Teams[name] = teamSummaryView{
				teamView:  teamView{name, t.description, t.role, view.IsAdmin || t.members[c.user.name]},
				RepoCount: len(org.grants[t.grantee()]), MemberCount: len(t.members), IsSynced: t.sync != nil,
			}
		}
		view.OrderedTeams = sortedKeys(org.teams)
		slices.SortFunc(view.OrderedTeams, func(a, b string) int { return org.teams[a].position - org.teams[b].position })
	}
	if view.IsAdmin {
		if view.Email = org.email; !c.since(18) {
			view.Email = cmp.Or(org.email, org.placeholder)
		}
		view.settingsView = &settingsView{TagExpiration: org.tagExpiration, IsFreeAccount: true}
	}
	return ok(view)
}

type organizationUpdate struct {
	Email         *string `json:"email"`
	TagExpiration *int    `json:"tag_expiration_s" min:"0"`
}

// updateOrganization is not atomic: a refused expiration leaves the new address in place.
func updateOrganization(c *call, in organizationUpdate) *reply {
	if in.Email != nil && *in.Email != c.org.email {
		if c.refusesEmail(*in.Email) {
			return invalid("Invalid email address")
		}
		if !c.since(18) && c.emailTaken(*in.Email) {
			return invalid("E-mail address already used")
		}
		c.setOrgEmail(c.org, *in.Email)
		c.log("org_change_email")
	}
	if in.Email != nil {
		c.org.placeholder = ""
	}
	if in.TagExpiration != nil && c.has(featureTagExpiration) {
		if !slices.Contains(tagExpirationOptions, *in.TagExpiration) {
			return dataError("Invalid tag expiration option")
		}
		c.org.tagExpiration = *in.TagExpiration
		c.log("org_change_tag_expiration")
	}
	return getOrganization(c)
}

func deleteOrganization(c *call) *reply {
	if c.options.ReservesDeletedNames {
		c.reserved = append(c.reserved, c.org.name)
	}
	for _, r := range c.listedRobots(c.org) {
		c.removeRobot(r)
	}
	c.setOrgEmail(c.org, "")
	delete(c.orgs, c.org.name)
	return noContent()
}

func takeOwnership(c *call) *reply {
	for _, name := range sortedKeys(c.org.teams) {
		if t := c.org.teams[name]; t.role == roleAdmin {
			c.join(c.org, t, c.user.name)
			break
		}
	}
	return ok(keyed("namespace", c.org.name))
}

type nameView struct {
	Name string `json:"name"`
}

type memberView struct {
	Name         string     `json:"name"`
	Kind         string     `json:"kind"`
	Teams        []nameView `json:"teams,omitzero"`
	Repositories []string   `json:"repositories"`
}

func listMembers(c *call) *reply {
	teams := c.org.teamsByMember()
	members := []memberView{}
	for _, name := range slices.DeleteFunc(sortedKeys(teams), isRobot) {
		members = append(members, memberView{name, kindUser, teams[name], c.org.grantedNames(name)})
	}
	return ok(keyed("members", members))
}

func listCollaborators(c *call) *reply {
	collaborators := []memberView{}
	for who := range c.org.grants {
		if !who.team && !c.org.includes(who.name) {
			collaborators = append(collaborators, memberView{Name: who.name, Kind: kindUser, Repositories: c.org.grantedNames(who.name)})
		}
	}
	slices.SortFunc(collaborators, func(a, b memberView) int { return cmp.Compare(a.Name, b.Name) })
	return ok(keyed("collaborators", collaborators))
}

func removeMember(c *call) *reply {
	name := c.params["user"]
	if c.users[name] == nil {
		return notFound()
	}
	admins := slices.DeleteFunc(sortedKeys(c.org.teamsByMember()), func(account string) bool { return c.org.levelOf(account) < administrator })
	if slices.Equal(admins, []string{name}) {
		return dataError("Cannot remove user as they are the only organization admin")
	}
	c.org.expel(name)
	return noContent()
}
