// Package audit works out who can do what in an observed organization, and what nobody uses.
package audit

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// The values of Access.Repository that name no single repository. Quay allows neither as a name.
const (
	AllRepositories = "*"
	NewRepositories = "(new)"
)

// UnknownGroup stands for a group that Quay shows only to a superuser.
const UnknownGroup = "(unknown)"

// The values of Access.Role that no grant has.
const (
	roleCreate  = "create"
	roleUnknown = "unknown"
)

// Report is the access to one organization.
type Report struct {
	Organization       string   `json:"organization"`
	PublicRepositories []string `json:"publicRepositories"`
	// Access is worked out as it is read, since teams times repositories can make millions.
	Access iter.Seq[Access] `json:"-"`
}

// Access is one way in which somebody has a role.
type Access struct {
	Repository string `json:"repository"`
	// Type is user, robot, anyone, email for an invited address, group for the one that a team follows, or team for one with none of these.
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
	// Role is read, write, admin or create; unknown for a user on a repository that Quay's API cannot address.
	Role string `json:"role"`
	// Team is the team that the role comes through, if any.
	Team string `json:"team,omitempty"`
	// Group is the directory group that decides who is in that team. It is UnknownGroup if Quay does not show it.
	Group string `json:"group,omitempty"`
	// Invited is set while the user has yet to accept the team's invitation.
	Invited bool `json:"invited,omitempty"`
	// Creator limits a role on new repositories to those that this user creates.
	Creator string `json:"creator,omitempty"`
}

// Organization lists the access in stable order, with each team's members in place of the team.
func Organization(name string, observed *model.Observed) Report {
	names, public := slices.Sorted(maps.Keys(observed.Repositories)), []string{}
	for _, repo := range names {
		if observed.Repositories[repo].Public {
			public = append(public, repo)
		}
	}
	return Report{Organization: name, PublicRepositories: public, Access: func(yield func(Access) bool) {
		more := inOrder(overall(name, observed), yield)
		for _, repo := range names {
			more = more && inOrder(onRepository(name, observed, observed.Repositories[repo]), yield)
		}
	}}
}

func inOrder(ways []Access, yield func(Access) bool) (more bool) {
	slices.SortFunc(ways, func(a, b Access) int {
		return slices.Compare([]string{a.Repository, a.Type, a.Name, a.Team, a.Role, a.Creator}, []string{b.Repository, b.Type, b.Name, b.Team, b.Role, b.Creator})
	})
	for _, access := range slices.Compact(ways) {
		if !yield(access) {
			return false
		}
	}
	return true
}

// overall lists the access to all repositories, and to new ones.
func overall(org string, observed *model.Observed) (ways []Access) {
	add := func(grantee item.Grantee, access Access) {
		ways = append(ways, expand(org, observed, grantee, access)...)
	}
	for _, team := range observed.Teams {
		grantee := item.Grantee{Type: api.GranteeTeam, Name: team.Name}
		switch api.TeamRole(team.Role) {
		case api.TeamAdmin:
			add(grantee, Access{Repository: AllRepositories, Role: string(api.RoleAdmin)})
		case api.TeamCreator:
			add(grantee, Access{Repository: NewRepositories, Role: roleCreate})
		}
	}
	for _, permission := range observed.DefaultPermissions {
		add(item.DefaultGrantee(org, permission), Access{Repository: NewRepositories, Role: permission.Role, Creator: permission.Creator})
	}
	return ways
}

func onRepository(org string, observed *model.Observed, repo *model.Repository) (ways []Access) {
	if repo.Public {
		ways = append(ways, Access{Repository: repo.Name, Type: "anyone", Role: string(api.RoleRead)})
	}
	for grantee, role := range repo.Grants {
		ways = append(ways, expand(org, observed, grantee, Access{Repository: repo.Name, Role: cmp.Or(string(role), roleUnknown)})...)
	}
	return ways
}

func expand(org string, observed *model.Observed, grantee item.Grantee, access Access) []Access {
	if team := observed.Teams[grantee.Name]; grantee.Type == api.GranteeTeam && team != nil {
		if ways := throughTeam(team, access); len(ways) > 0 {
			return ways
		}
	}
	access.Type, access.Name = string(grantee.Type), grantee.QuayName(org)
	return []Access{access}
}

// throughTeam gives a group a row of its own, since its people may not have been synced or signed in yet.
func throughTeam(team *model.Team, access Access) (ways []Access) {
	add := func(kind, name, group string, invited bool) {
		access.Type, access.Name, access.Team, access.Group, access.Invited = kind, name, team.Name, group, invited
		ways = append(ways, access)
	}
	var group string
	if team.IsSynced {
		sync := ptr.Deref(team.Sync, quayclient.TeamSync{})
		group = cmp.Or(sync.GroupDN, sync.GroupName, UnknownGroup)
		add("group", group, "", false)
	}
	for username, membership := range team.Members {
		switch {
		case api.IsRobot(username):
			add(string(api.GranteeRobot), username, "", false)
		case membership.Joined:
			add(string(api.GranteeUser), username, group, false)
		default:
			add(string(api.GranteeUser), username, "", true)
		}
	}
	for email := range team.InvitedAddresses {
		add("email", email, "", true)
	}
	return ways
}
