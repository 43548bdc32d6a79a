package plan

import (
	"fmt"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// maxUndeclaredNamed keeps a change to one readable line. An Event shortens it further, so the count comes first.
const maxUndeclaredNamed = 100

// nameLostGrants has the removal of each team and robot say which access goes with it that no revert brings back.
func (p *planner) nameLostGrants() {
	var lost map[item.Key][]string
	for _, change := range p.Changes {
		if change.Verb != item.Remove || change.Key.Kind != api.KindTeam && change.Key.Kind != api.KindRobot {
			continue
		}
		if lost == nil {
			lost = p.undeclaredAccess()
		}
		if all := lost[change.Key]; len(all) > 0 {
			named := strings.Join(all[:min(len(all), maxUndeclaredNamed)], ", ")
			if len(all) > maxUndeclaredNamed {
				named += ", ..."
			}
			change.Detail = strings.TrimPrefix(fmt.Sprintf("%s; with access that no spec declares, %d in all: %s", change.Detail, len(all), named), "; ")
		}
	}
}

// undeclaredAccess describes the grants, default permissions and memberships of each team and robot that were made by hand.
func (p *planner) undeclaredAccess() map[item.Key][]string {
	access := map[item.Key][]string{}
	add := func(holder, key item.Key, description string) {
		if !p.Inventory.Has(key) {
			access[holder] = append(access[holder], description)
		}
	}
	rules := model.ByGrantee(slices.Concat(p.activeRules, p.droppedRules))
	for _, name := range sortedKeys(p.Observed.Repositories) {
		for grantee, role := range p.Observed.Repositories[name].Grants {
			if item.Rank(model.HighestRole(rules[grantee], name)) < item.Rank(role) {
				add(grantee.Key(), item.Grant(name, grantee), fmt.Sprintf("%s on %s", role, name))
			}
		}
	}
	for _, have := range p.Observed.DefaultPermissions {
		grantee := item.DefaultGrantee(p.Desired.Name, have)
		add(grantee.Key(), item.DefaultPermission(grantee, have.Creator), have.Role+" by default")
	}
	for _, team := range sortedKeys(p.Observed.Teams) {
		for _, username := range sortedKeys(p.Observed.Teams[team].Members) {
			key := item.Member(team, username)
			add(item.GranteeOf(p.Desired.Name, username).Key(), key, "member of "+team)
			// A sync brings its users back.
			if api.IsRobot(username) || !p.Observed.Teams[team].IsSynced {
				add(item.Team(team), key, "member "+username)
			}
		}
	}
	return access
}
