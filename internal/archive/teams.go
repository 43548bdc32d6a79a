package archive

import (
	"context"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// demotion is a change that ends the admin rights by which a team or a robot has read every repository.
type demotion struct {
	grantee item.Grantee
	change  *plan.Change
}

// teams lowers the teams' roles. The operator's own team and the baseline's keep theirs, and lose everyone else instead.
func (p *planner) teams() (demotions []demotion) {
	own := p.ownTeam()
	if own == nil || p.observed.IsUnknown(model.RepositoryList) {
		return nil
	}
	for _, team := range p.observed.Teams {
		ofBaseline, inBaseline := teamIn(&p.desired.Baseline, team.Name)
		switch {
		case team == own, inBaseline:
			demotions = append(demotions, p.vacate(team, ofBaseline)...)
		case team.Role != string(api.TeamMember):
			demotions = append(demotions, p.lowerTeam(team)...)
		}
	}
	for _, demoted := range demotions {
		demoted.change.Stage = plan.StageDissolve
	}
	return demotions
}

// ownTeam returns the admin team that the operator's user stays in. The best is one that no directory decides, and then owners.
func (p *planner) ownTeam() (best *model.Team) {
	names := append([]string{api.OwnersTeam}, slices.Sorted(maps.Keys(p.observed.Teams))...)
	for _, name := range names {
		team := p.observed.Teams[name]
		if team != nil && isAdmin(team) && team.Members[p.observed.Self].Joined && (best == nil || best.IsSynced && !team.IsSynced) {
			best = team
		}
	}
	return best
}

func (p *planner) lowerTeam(team *model.Team) []demotion {
	change := p.lower(item.Update, item.Team(team.Name), transition(api.TeamRole(team.Role), api.TeamMember), func(ctx context.Context, run *plan.Run) error {
		return run.Quay.PutTeam(ctx, run.Org, team.Name, string(api.TeamMember), nil)
	})
	if declared, is := teamIn(&p.desired.Contents, team.Name); is && declared.Role == "" {
		p.HandMade[change] = true
	}
	if !isAdmin(team) {
		return nil
	}
	return []demotion{{item.Grantee{Type: api.GranteeTeam, Name: team.Name}, change}}
}

// vacate leaves only the operator's user in a team, and those whom the baseline puts there.
func (p *planner) vacate(team *model.Team, ofBaseline api.Team) (demotions []demotion) {
	sync := item.Scope(api.KindTeamSync, team.Name)
	if team.IsSynced && ofBaseline.Sync == nil {
		p.lower(item.Remove, sync, "", func(ctx context.Context, run *plan.Run) error { return run.Quay.UnsyncTeam(ctx, run.Org, team.Name) })
	}
	for username, membership := range team.Members {
		isRobot := api.IsRobot(username)
		if username == p.observed.Self || slices.Contains(ofBaseline.Members, username) || ofBaseline.Sync != nil && !isRobot {
			continue
		}
		requests := membership.Invitations
		if membership.Joined {
			requests++
		}
		change := p.lower(item.Remove, item.Member(team.Name, username), "", plan.Repeat(requests, func(ctx context.Context, run *plan.Run) error {
			return run.Quay.RemoveTeamMember(ctx, run.Org, team.Name, username)
		}))
		if team.IsSynced && !isRobot {
			change.Stage, change.Needs = plan.StageDissolve, []item.Key{sync}
		}
		if member := item.GranteeOf(p.desired.Name, username); member.Type == api.GranteeRobot && isAdmin(team) {
			demotions = append(demotions, demotion{member, change})
		}
	}
	for email, count := range team.InvitedAddresses {
		// Without mailing, Quay neither withdraws an invitation nor lets anyone accept it.
		if p.observed.Invites() {
			p.lower(item.Remove, item.Key{Kind: item.KindInvitation, Of: team.Name, Name: email}, "", plan.Repeat(count, func(ctx context.Context, run *plan.Run) error {
				return run.Quay.WithdrawInvitation(ctx, run.Org, team.Name, email)
			}))
		}
	}
	return demotions
}

func isAdmin(team *model.Team) bool { return team.Role == string(api.TeamAdmin) }

func teamIn(contents *api.Contents, name string) (api.Team, bool) {
	if at := slices.IndexFunc(contents.QuayTeams, func(team api.Team) bool { return team.Name == name }); at >= 0 {
		return contents.QuayTeams[at], true
	}
	return api.Team{}, false
}
