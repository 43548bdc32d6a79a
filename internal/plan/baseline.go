package plan

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// BelowBaseline is the problem of an entry that would lower one of the baseline's grants.
func BelowBaseline(floor api.Role) *problem.Problem {
	return problem.Stall(api.ReasonPartiallyApplied, "the connection's baseline gives %s, and an organization cannot lower that", floor).Advise("drop the entry")
}

// refuse reports an entry of the spec that gives way to the baseline. Unlike raise, it holds back no change of that item.
func (p *planner) refuse(key item.Key, cause *problem.Problem) {
	p.Refusals = append(p.Refusals, item.Problem{Key: key, Problem: cause})
}

// markBaseline records that a declared item is the baseline's.
func (p *planner) markBaseline(key item.Key) {
	record := p.Intent.Items[key]
	record.Baseline = true
	p.Intent.Items[key], p.policy[key] = record, true
}

// TeamsWithBaselineAdmin returns the teams to which a baseline, present or past, has given admin on repositories.
func TeamsWithBaselineAdmin(i inventory.Inventory) (teams []string) {
	note := func(grant api.Permission) {
		if grant.Type == api.GranteeTeam && grant.Role == api.RoleAdmin {
			teams = append(teams, grant.Name)
		}
	}
	recorded := BaselineGrants(i)
	for _, r := range recorded.QuayRepositoryPerms {
		note(r.Permission)
	}
	for _, grant := range recorded.QuayDefaultPerms {
		note(grant.Permission)
	}
	return teams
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
		p.Intent.Note(key, inventory.TakenOver+earlier.Source)
	} else if have == nil {
		p.Intent.Note(key, "")
	}
}

// findOutsiders notes who is in a team without the baseline having put them there, and whether any of them outlasts this plan.
func (p *planner) findOutsiders(team api.Team, have *model.Team) {
	grantee, sync := item.Grantee{Type: api.GranteeTeam, Name: team.Name}, item.Scope(api.KindTeamSync, team.Name)
	sameGroup := team.Sync != nil && have.Sync != nil && *have.Sync == quayclient.TeamSync(*team.Sync)
	followsBaseline := have.IsSynced && (sameGroup || p.Inventory.Items[sync].Baseline)
	syncedByHand := have.IsSynced && !sameGroup && !p.Inventory.Has(sync)
	p.infiltrated[grantee] = syncedByHand
	for _, username := range sortedKeys(have.Members) {
		key, member := item.Member(team.Name, username), item.GranteeOf(p.Desired.Name, username)
		fromDirectory := followsBaseline && member.Type == api.GranteeUser
		if slices.Contains(team.Members, username) || username == p.Observed.Self || p.Inventory.Items[key].Baseline || fromDirectory {
			continue
		}
		p.outsiders[grantee] = append(p.outsiders[grantee], key)
		waits := !p.denies(member) && p.waiting[p.countedAs(key, member.Key())]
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
	source, wasThere := strings.CutPrefix(p.Inventory.Items[key].Note, inventory.TakenOver)
	if wasThere = wasThere && p.Inventory.Items[key].Baseline; wasThere && source != "" {
		p.Intent.Items[key] = inventory.Record{Source: source}
	}
	return wasThere
}

// ownPrune is the inventory entry which shows that the organization has a prune policy of its own, or had one
// that the baseline's have yet to replace.
var ownPrune = item.Key{Kind: "own prune policy"}

// baselinePrune declares the baseline's prune policies and returns them, unless the organization has its own or they wait for approval.
func (p *planner) baselinePrune(have []quayclient.PrunePolicy) (wanted []quayclient.PrunePolicy) {
	if len(p.Desired.Baseline.QuayPrune) == 0 || p.Observed.Partial {
		// A slip in the baseline must not end a wait for approval.
		p.retain(ownPrune)
		return nil
	}
	offered := prunePoliciesOf(p.Desired.Baseline.QuayPrune)
	hasOwn, hadOwn := p.ownPrunePolicies(have, offered)
	if hasOwn {
		p.declare(ownPrune)
		return nil
	}
	for _, policy := range offered {
		key := item.PrunePolicy("", policy)
		p.policy[key] = true
		agreed := p.Inventory.Items[key].Baseline || slices.ContainsFunc(have, func(there quayclient.PrunePolicy) bool { return item.PrunePolicy("", there) == key })
		if !agreed && (hadOwn || p.Marker.Adopted) {
			p.needConsent[key] = true
		}
		if p.needConsent[key] && p.waiting[key] {
			p.awaitApproval(key)
			p.declare(ownPrune)
		} else if p.declare(key) {
			p.markBaseline(key)
			wanted = append(wanted, policy)
		}
	}
	return wanted
}

// ownPrunePolicies reports whether the organization has one after this plan, and whether it may have had one until now.
func (p *planner) ownPrunePolicies(have, offered []quayclient.PrunePolicy) (has, had bool) {
	// A restored resource may have lost the record of its own policy, and of the baseline's.
	restoring := p.Inventory.Restoring(p.Now)
	has, had = len(p.Desired.QuayPrune) > 0, restoring || p.Inventory.Has(ownPrune)
	for key, record := range p.Inventory.Items {
		had = had || item.Scope(key.Kind, key.Of) == item.Scope(api.KindPrunePolicy, "") && !record.Baseline
	}
	for _, policy := range have {
		key := item.PrunePolicy("", policy)
		if p.Inventory.Has(key) || restoring && slices.ContainsFunc(offered, func(o quayclient.PrunePolicy) bool { return item.PrunePolicy("", o) == key }) {
			continue
		}
		// A given list is exact, so it takes a policy that was made by hand away.
		has, had = has || p.Desired.QuayPrune == nil, true
	}
	return has, had
}

// PolicyGaps lists what the organization still lacks of its connection's baseline and denials.
func (o *Outcome) PolicyGaps() []item.Finding {
	gaps := slices.Concat(o.withheld, o.Warnings)
	for _, failure := range o.Problems {
		gaps = append(gaps, item.Finding{Key: failure.Key, Detail: failure.Cause})
	}
	for _, change := range o.Pending {
		gaps = append(gaps, item.Finding{Key: change.Key, Detail: "the organization is in Plan mode"})
	}
	return slices.DeleteFunc(gaps, func(gap item.Finding) bool { return !o.policy[gap.Key] && !o.policy[gap.Key.Root()] })
}
