// Package audit works out who can do what in an observed organization.
package audit

import (
	"cmp"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// The values of Access.Repository that name no single repository. Quay allows neither as a name.
const (
	AllRepositories = "*"
	NewRepositories = "(new)"
)

// Report is the access to one organization.
type Report struct {
	Organization       string   `json:"organization"`
	PublicRepositories []string `json:"publicRepositories"`
	Access             []Access `json:"access"`
}

// Access is one way in which somebody has a role.
type Access struct {
	Repository string `json:"repository"`
	// Type is user, robot, anyone, or team for one without members.
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
	// Role is read, write, admin or create; unknown for a user on a repository that Quay's API cannot address.
	Role string `json:"role"`
	// Team is the team that the role comes through, if any.
	Team string `json:"team,omitempty"`
	// Invited is set while the user has yet to accept the team's invitation.
	Invited bool `json:"invited,omitempty"`
	// Creator limits a role on new repositories to those that this user creates.
	Creator string `json:"creator,omitempty"`
}

// Organization lists the access in stable order, with each team's members in place of the team.
func Organization(name string, observed *plan.Observed) Report {
	report := Report{Organization: name, PublicRepositories: []string{}, Access: []Access{}}
	add := func(grantee plan.Grantee, access Access) {
		report.Access = append(report.Access, expand(name, observed, grantee, access)...)
	}
	for _, team := range observed.Teams {
		grantee := plan.Grantee{Type: api.GranteeTeam, Name: team.Name}
		switch api.TeamRole(team.Role) {
		case api.TeamAdmin:
			add(grantee, Access{Repository: AllRepositories, Role: string(api.RoleAdmin)})
		case api.TeamCreator:
			add(grantee, Access{Repository: NewRepositories, Role: "create"})
		}
	}
	for _, permission := range observed.DefaultPermissions {
		add(plan.DefaultGrantee(name, permission), Access{Repository: NewRepositories, Role: permission.Role, Creator: permission.Creator})
	}
	for _, repo := range observed.Repositories {
		if repo.Public {
			report.PublicRepositories = append(report.PublicRepositories, repo.Name)
			report.Access = append(report.Access, Access{Repository: repo.Name, Type: "anyone", Role: string(api.RoleRead)})
		}
		for grantee, role := range repo.Grants {
			add(grantee, Access{Repository: repo.Name, Role: cmp.Or(string(role), "unknown")})
		}
	}
	slices.Sort(report.PublicRepositories)
	slices.SortFunc(report.Access, func(a, b Access) int {
		return slices.Compare([]string{a.Repository, a.Type, a.Name, a.Team, a.Role, a.Creator}, []string{b.Repository, b.Type, b.Name, b.Team, b.Role, b.Creator})
	})
	report.Access = slices.Compact(report.Access)
	return report
}

func expand(org string, observed *plan.Observed, grantee plan.Grantee, access Access) []Access {
	team := observed.Teams[grantee.Name]
	if grantee.Type != api.GranteeTeam || team == nil || len(team.Members) == 0 {
		access.Type, access.Name = string(grantee.Type), grantee.QuayName(org)
		return []Access{access}
	}
	var members []Access
	for username, membership := range team.Members {
		access.Type, access.Name, access.Team, access.Invited = string(api.GranteeUser), username, team.Name, !membership.Joined
		if api.IsRobot(username) {
			access.Type = string(api.GranteeRobot)
		}
		members = append(members, access)
	}
	return members
}
