package plan

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// refuse reports an entry of the spec that gives way to the baseline. Unlike raise, it holds back no change of that item.
func (p *planner) refuse(key item.Key, cause *problem.Problem) {
	p.Refusals = append(p.Refusals, item.Problem{Key: key, Problem: cause})
}

// markBaseline records that a declared item is the baseline's.
func (p *planner) markBaseline(key item.Key) {
	p.Intent.Edit(key, func(r *inventory.Record) { r.Baseline = true })
	p.imposed[key] = true
}

// baselineTeam plans one of the baseline's teams. It gets nothing new before its outsiders are out, or an
// organization could join by having a team of that name first.
func (p *planner) baselineTeam(team api.Team) {
	key, grantee, have := item.Team(team.Name), item.Grantee{Type: api.GranteeTeam, Name: team.Name}, p.Observed.Teams[team.Name]
	if have != nil {
		p.findOutsiders(team, have)
	}
	if p.infiltrated[grantee] {
		// Quay removes nobody from a synced team, so the sync waits too.
		team.Role, team.Sync = "", nil
		p.warn(key, "it gets no further access while it has members that the connection's baseline does not list")
	}
	p.declaredTeam(team)
	if earlier := p.Inventory.Items[key]; have != nil && !earlier.Baseline {
		p.Intent.Edit(key, func(r *inventory.Record) { r.TakenOver, r.TakenFrom = true, earlier.Source })
	} else if have == nil {
		p.Intent.Edit(key, func(r *inventory.Record) { r.TakenOver, r.TakenFrom = false, "" })
	}
}

// findOutsiders notes who is in a team without the baseline having put them there, and whether any of them outlasts this plan.
func (p *planner) findOutsiders(team api.Team, have *model.Team) {
	grantee, sync := item.Grantee{Type: api.GranteeTeam, Name: team.Name}, item.Scope(api.KindTeamSync, team.Name)
	sameGroup := team.Sync != nil && have.Sync != nil && *have.Sync == quayclient.TeamSync(*team.Sync)
	followsBaseline := have.IsSynced && (sameGroup || p.Inventory.Items[sync].Baseline)
	syncedByHand := have.IsSynced && !sameGroup && !p.Inventory.Has(sync)
	p.infiltrated[grantee] = syncedByHand || p.unknown(item.Scope(api.KindMember, team.Name))
	for _, username := range sortedKeys(have.Members) {
		key, member := item.Member(team.Name, username), item.GranteeOf(p.Desired.Name, username)
		fromDirectory := followsBaseline && member.Type == api.GranteeUser
		if slices.Contains(team.Members, username) || username == p.Observed.Self || p.Inventory.Items[key].Baseline || fromDirectory {
			continue
		}
		p.outsiders[grantee] = append(p.outsiders[grantee], key)
		waits := p.denies(member) || p.Desired.MayBeListed(key) || p.removals.Waits(p.countedAs(key, member.Key()))
		p.infiltrated[grantee] = p.infiltrated[grantee] || waits || team.Sync != nil && !followsBaseline
	}
}

// notYetFor reports whether one of the baseline's items is new, and waits for a team to lose its outsiders.
func (p *planner) notYetFor(grantee item.Grantee, item item.Key) bool {
	return p.infiltrated[grantee] && !p.Inventory.Items[item].Baseline
}

// handBack reports whether a team that has left the baseline was there before it. Such a team loses only what the baseline
// gave it, and is again its attachment's, or undeclared.
func (p *planner) handBack(key item.Key) bool {
	record := p.Inventory.Items[key]
	wasThere := record.TakenOver && record.Baseline
	if wasThere && record.TakenFrom != "" {
		p.Intent.Items[key] = inventory.Record{Source: record.TakenFrom}
	}
	return wasThere
}

// followsBaseline reports whether the organization gets the baseline's prune policies: it does unless it has one of its own after this plan.
func (p *planner) followsBaseline(have []quayclient.PrunePolicy) bool {
	if p.Desired.Connection.Name == "" || len(p.Desired.QuayPrune) > 0 {
		return false
	}
	offered := item.PrunePolicies("", p.Desired.Baseline.QuayPrune)
	for _, policy := range have {
		// A given list is exact, so it takes a policy that was made by hand away. A restored resource may have lost the record of the baseline's.
		key := item.PrunePolicy("", policy)
		if p.Desired.QuayPrune == nil && !p.Inventory.Has(key) && (!p.Inventory.Restoring(p.Now) || !slices.Contains(offered, key)) {
			return false
		}
	}
	p.Intent.Following = p.removals.Following()
	return len(offered) > 0
}
