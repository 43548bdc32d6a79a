package plan

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// anchor says how the operator's own user stays an admin of the organization throughout a plan.
type anchor struct {
	// lasting is an admin team that it is in and stays in. With one, the rest is empty.
	lasting string
	// adminTeams are the admin teams that it is in now, the safest first.
	adminTeams []string
	// successor are the changes that must succeed before it may lose those.
	successor []item.Key
	// protected is the team that stays as it is, because the spec would leave the user with none.
	protected string
}

func (p *planner) findAnchor() anchor {
	self := p.Observed.Self
	declared := map[string]api.Team{}
	for _, team := range p.Desired.QuayTeams {
		declared[team.Name] = team
	}
	var found anchor
	for _, have := range p.Observed.OwnAdminTeams() {
		if want, isDeclared := declared[have.Name]; p.lasts(have, want, isDeclared) {
			return anchor{lasting: have.Name}
		}
		found.adminTeams = append(found.adminTeams, have.Name)
	}
	for _, name := range sortedKeys(declared) {
		want, have := declared[name], p.Observed.Teams[name]
		admin := want.Role == api.TeamAdmin || want.Role == "" && have != nil && have.IsAdmin()
		promoted := have != nil && have.Members[self].Joined && p.lasts(have, want, true)
		if admin && (promoted || slices.Contains(want.Members, self)) {
			found.successor = []item.Key{item.Team(name), item.Member(name, self)}
			return found
		}
	}
	if len(found.adminTeams) > 0 {
		found.protected = found.adminTeams[0]
	}
	return found
}

// lasts reports whether an admin team will still be one after the plan, with the operator's user in it.
func (p *planner) lasts(have *model.Team, want api.Team, declared bool) bool {
	key, self := item.Team(have.Name), p.Observed.Self
	stays := slices.Contains(want.Members, self) || want.Members == nil && !p.Inventory.Has(item.Member(have.Name, self))
	switch {
	case p.Desired.IsFrozen(key):
		return !have.IsSynced
	case want.Sync != nil, have.IsSynced && !p.Inventory.Has(item.Scope(api.KindTeamSync, have.Name)):
		// The user may be in it only because Quay has yet to compare it with its group.
		return false
	case !declared:
		return stays && (have.Name == api.OwnersTeam || !p.removable(key, removal.LeftSpec|removal.Undeclared))
	default:
		return stays && (want.Role == "" || want.Role == api.TeamAdmin)
	}
}

const lastAdminTeam = "left as it is, because the operator's own user would lose its last admin team"

// handOver has a change that takes a team's admin rights from the operator's user wait for the rights
// that replace them. It returns an obstacle if there will be none.
func (p *planner) handOver(team string, c *action.Change) *removal.Decision {
	switch {
	case !slices.Contains(p.anchor.adminTeams, team):
	case team == p.anchor.protected:
		return removal.Forbidden(lastAdminTeam)
	case p.anchor.successor != nil:
		c.Stage, c.Needs = action.StageHandover, append(c.Needs, p.anchor.successor...)
	}
	return nil
}
