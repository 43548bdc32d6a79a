package model

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// GrantAccess turns the access of teams and robots into rules and default permissions. It is called once, after Expire.
func (d *Desired) GrantAccess() {
	d.AccessRules, d.Baseline = map[item.Key]bool{}, WithAccess(d.Baseline)
	for _, robot := range d.QuayRobots {
		d.Grant(item.Grantee{Type: api.GranteeRobot, Name: robot.Name}, robot.Access...)
	}
	for _, team := range d.QuayTeams {
		if len(team.Access) > 0 && !d.InBaseline(item.Team(team.Name)) {
			d.Grant(item.Grantee{Type: api.GranteeTeam, Name: team.Name}, team.Access...)
		}
	}
}

// Grant adds the rules and default permissions that a team's or robot's access stands for.
func (d *Desired) Grant(grantee item.Grantee, entries ...api.Access) {
	for _, access := range entries {
		d.AccessRules[item.Rule(grantee, access.Role, access.Repositories)] = true
		grant(&d.Contents, grantee, access)
	}
}

// WithAccess returns a baseline with the rules and default permissions that its teams' access stands for.
func WithAccess(baseline api.Contents) api.Contents {
	for _, team := range baseline.QuayTeams {
		for _, access := range team.Access {
			grant(&baseline, item.Grantee{Type: api.GranteeTeam, Name: team.Name}, access)
		}
	}
	return baseline
}

// grant replaces the lists that it changes, since they are shared with the declarations.
func grant(contents *api.Contents, grantee item.Grantee, access api.Access) {
	permission := api.Permission{Name: grantee.Name, Type: grantee.Type, Role: access.Role}
	contents.QuayRepositoryPerms = append(slices.Clip(contents.QuayRepositoryPerms), api.RepositoryPermission{Permission: permission, Repositories: access.Repositories})
	if !CoversAll(access.Repositories) {
		return
	}
	// A grantee has one default permission, with the highest of its roles.
	others := slices.DeleteFunc(slices.Clone(contents.QuayDefaultPerms), func(have api.DefaultPermission) bool {
		same := item.GranteeIn(have.Permission) == grantee && have.Creator == ""
		if same {
			permission.Role = item.HigherRole(permission.Role, have.Role)
		}
		return same
	})
	contents.QuayDefaultPerms = slices.Concat(others, []api.DefaultPermission{{Permission: permission}})
}

// CoversAll reports whether canonical globs stand for every repository.
func CoversAll(globs string) bool { return slices.Contains(strings.Split(globs, ","), "*") }
