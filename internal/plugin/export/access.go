package export

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// gatherAccess writes as access each default permission of a team or robot that also has that role on every repository.
func (e *exporter) gatherAccess(contents *api.Contents) {
	declared := map[item.Grantee]*[]api.Access{}
	for i, team := range contents.QuayTeams {
		declared[item.Grantee{Type: api.GranteeTeam, Name: team.Name}] = &contents.QuayTeams[i].Access
	}
	for i, robot := range contents.QuayRobots {
		declared[item.Grantee{Type: api.GranteeRobot, Name: robot.Name}] = &contents.QuayRobots[i].Access
	}
	gathered := map[api.Permission]bool{}
	contents.QuayDefaultPerms = slices.DeleteFunc(contents.QuayDefaultPerms, func(have api.DefaultPermission) bool {
		grantee, role := item.Grantee{Type: have.Type, Name: have.Name}, roleOf(have.Permission)
		if have.Creator != "" || declared[grantee] == nil || len(gathered) == api.MaxAccess || !e.hasEverywhere(grantee, role) {
			return false
		}
		*declared[grantee], gathered[have.Permission] = []api.Access{{Role: role}}, true
		return true
	})
	for i := range contents.QuayRepositories {
		repo := &contents.QuayRepositories[i]
		repo.Perms = slices.DeleteFunc(repo.Perms, func(grant api.Permission) bool {
			// A mirror implies write for its robot, which would win over a higher role in access.
			pushes := repo.Mirror != nil && grant.Type == api.GranteeRobot && grant.Name == repo.Mirror.Robot
			return gathered[grant] && !pushes
		})
	}
}

func (e *exporter) hasEverywhere(grantee item.Grantee, role api.Role) bool {
	for _, repo := range e.observed.Repositories {
		if !model.GrantsAtLeast(repo, grantee, role) {
			return false
		}
	}
	return true
}
