package archive

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// demotion is a change that ends the admin rights by which a team or a robot has read every repository.
type demotion struct {
	grantee item.Grantee
	change  *action.Change
}

// teams lowers the teams' roles. The operator's own team and the baseline's keep theirs, and lose everyone else instead.
func (p *planner) teams() (demotions []demotion) {
	own := p.observed.OwnAdminTeams()
	if len(own) == 0 || p.observed.IsUnknown(model.RepositoryList) {
		return nil
	}
	for _, team := range p.observed.Teams {
		ofBaseline, inBaseline := teamIn(&p.desired.Baseline, team.Name)
		switch {
		case team == own[0], inBaseline:
			demotions = append(demotions, p.vacate(team, ofBaseline)...)
		case team.Role != string(api.TeamMember):
			demotions = append(demotions, p.lowerTeam(team)...)
		}
	}
	for _, demoted := range demotions {
		demoted.change.Stage = action.StageDissolve
	}
	return demotions
}

func (p *planner) lowerTeam(team *model.Team) []demotion {
	change := p.lower(item.Update, item.Team(team.Name), action.Transition(api.TeamRole(team.Role), api.TeamMember), action.Call3((*quayclient.Client).PutTeam, team.Name, string(api.TeamMember), nil))
	if declared, is := teamIn(&p.desired.Contents, team.Name); is && declared.Role == "" {
		p.HandMade[change] = true
	}
	if !team.IsAdmin() {
		return nil
	}
	return []demotion{{item.Grantee{Type: api.GranteeTeam, Name: team.Name}, change}}
}

// vacate leaves only the operator's user in a team, and those whom the baseline puts there.
func (p *planner) vacate(team *model.Team, ofBaseline api.Team) (demotions []demotion) {
	sync := item.Scope(api.KindTeamSync, team.Name)
	if team.IsSynced && ofBaseline.Sync == nil {
		p.lower(item.Remove, sync, "", action.Call1((*quayclient.Client).UnsyncTeam, team.Name))
	}
	for username, membership := range team.Members {
		isRobot := api.IsRobot(username)
		if username == p.observed.Self || slices.Contains(ofBaseline.Members, username) || ofBaseline.Sync != nil && !isRobot {
			continue
		}
		key := item.Member(team.Name, username)
		change := p.lower(item.Remove, key, "", action.RemoveMember(key, membership))
		if team.IsSynced && !isRobot {
			change.Stage, change.Needs = action.StageDissolve, []item.Key{sync}
		}
		if member := item.GranteeOf(p.desired.Name, username); member.Type == api.GranteeRobot && team.IsAdmin() {
			demotions = append(demotions, demotion{member, change})
		}
	}
	for email, count := range team.InvitedAddresses {
		// Without mailing, Quay neither withdraws an invitation nor lets anyone accept it.
		if p.observed.Invites() {
			p.lower(item.Remove, item.Key{Kind: item.KindInvitation, Of: team.Name, Name: email}, "", action.Repeat(count, action.Call2((*quayclient.Client).WithdrawInvitation, team.Name, email)))
		}
	}
	return demotions
}

func teamIn(contents *api.Contents, name string) (api.Team, bool) {
	if at := slices.IndexFunc(contents.QuayTeams, func(team api.Team) bool { return team.Name == name }); at >= 0 {
		return contents.QuayTeams[at], true
	}
	return api.Team{}, false
}
