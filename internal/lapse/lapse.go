// Package lapse plans the end of access whose time has come, from the inventory alone. So it needs no spec that can be applied. It does no I/O.
package lapse

import (
	"context"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type planner struct {
	org       string
	observed  *model.Observed
	inventory inventory.Inventory
	at        time.Time
	// ended and lasting are the inventory's rules.
	ended, lasting map[item.Grantee][]model.Rule
	// gone holds the teams that are deleted, and the robots that lose all access.
	gone map[item.Key]bool
	// byDefault holds the highest role that is left of each grantee's default permissions.
	byDefault map[item.Grantee]api.Role
	changes   []*action.Change
}

// Changes returns what ends by a time, and the teams and robots that then have no access. It needs an observation of all access.
func Changes(org string, observed *model.Observed, recorded inventory.Inventory, at time.Time) ([]*action.Change, map[item.Key]bool) {
	p := &planner{org: org, observed: observed, inventory: recorded, at: at, gone: map[item.Key]bool{}, byDefault: map[item.Grantee]api.Role{}}
	p.sortRules()
	p.principals()
	p.defaultPermissions()
	for _, repo := range observed.Repositories {
		p.grants(repo)
	}
	p.overlaps()
	slices.SortStableFunc(p.changes, action.CompareChanges)
	return p.changes, p.gone
}

func (p *planner) hasEnded(key item.Key) bool { return p.inventory.EndsBy(key, p.at) }

func (p *planner) revoke(verb item.Verb, key item.Key, detail string, op action.Op) {
	p.changes = append(p.changes, &action.Change{Verb: verb, Key: key, Detail: detail, Loss: item.LossAccess, Stage: action.StageRevoke, Routine: true, Op: op})
}

func (p *planner) sortRules() {
	var ended, lasting []model.Rule
	for key, record := range p.inventory.Items {
		if key.Kind != api.KindRepositoryRule {
			continue
		}
		if rule := model.RuleOf(key, record.Baseline); p.hasEnded(rule.Key) || p.hasEnded(rule.Grantee.Key()) {
			ended = append(ended, rule)
		} else {
			lasting = append(lasting, rule)
		}
	}
	p.ended, p.lasting = model.ByGrantee(ended), model.ByGrantee(lasting)
}

// principals deletes no robot, since that could not be undone.
func (p *planner) principals() {
	for name := range p.observed.Robots {
		p.gone[item.Robot(name)] = p.hasEnded(item.Robot(name))
	}
	own := p.observed.OwnAdminTeams()
	for name, team := range p.observed.Teams {
		key := item.Team(name)
		mustStay := name == api.OwnersTeam || p.inventory.Items[key].TakenOver || team.IsAdmin() && (len(own) == 0 || team == own[0])
		if p.gone[key] = p.hasEnded(key) && !mustStay; p.gone[key] {
			p.revoke(item.Remove, key, "", action.Call1((*quayclient.Client).DeleteTeam, name))
			continue
		}
		for username, membership := range team.Members {
			if member := item.Member(name, username); p.gone[item.GranteeOf(p.org, username).Key()] {
				p.revoke(item.Remove, member, "", action.RemoveMember(member, membership))
			}
		}
	}
}

// goesWithTeam reports whether Quay removes a grantee's access by itself.
func (p *planner) goesWithTeam(grantee item.Grantee) bool {
	return grantee.Type == api.GranteeTeam && p.gone[grantee.Key()]
}

func (p *planner) defaultPermissions() {
	for _, have := range p.observed.DefaultPermissions {
		grantee, role := item.DefaultGrantee(p.org, have), api.Role(have.Role)
		key, left := item.DefaultPermission(grantee, have.Creator), role
		if have.Creator == "" && p.roleEverywhere(p.ended[grantee]) == role {
			left = item.HigherRole(p.roleEverywhere(p.lasting[grantee]), api.RoleRead)
		}
		switch {
		case p.goesWithTeam(grantee):
		case p.gone[grantee.Key()], p.hasEnded(key):
			p.revoke(item.Remove, key, string(role), action.DeleteDefaultPermission(p.observed, have))
			left = ""
		case !item.Covers(left, role):
			p.revoke(item.Update, key, action.Transition(role, left), action.SetDefaultRole(p.observed, have, left))
		}
		p.byDefault[grantee] = item.HigherRole(p.byDefault[grantee], left)
	}
}

// roleEverywhere returns the highest role of the rules that have come with a default permission.
func (p *planner) roleEverywhere(rules []model.Rule) (role api.Role) {
	for _, rule := range rules {
		if p.inventory.Items[rule.Key].OfAccess && model.CoversAll(rule.Globs) {
			role = item.HigherRole(role, rule.Role)
		}
	}
	return role
}

func (p *planner) grants(repo *model.Repository) {
	for grantee, role := range repo.Grants {
		key, left := item.Grant(repo.Name, grantee), model.HighestRole(p.lasting[grantee], repo.Name)
		if !p.hasEnded(key) {
			left = item.HigherRole(left, p.byDefault[grantee])
		}
		listed := p.inventory.Has(key) || p.inventory.Orphans[key]
		ofEndedRule := !listed && slices.ContainsFunc(p.ended[grantee], func(rule model.Rule) bool { return rule.Role == role && rule.Matches(repo.Name) })
		switch {
		case !p.gone[grantee.Key()] && !p.hasEnded(key) && !ofEndedRule:
		case p.goesWithTeam(grantee), item.Covers(left, role), !quayclient.RoutableRepository(repo.Name):
		case grantee == item.Grantee{Type: api.GranteeUser, Name: p.observed.Self}:
		case left == "":
			p.revoke(item.Remove, key, string(role), action.DeleteGrant(repo.Name, grantee))
		default:
			p.revoke(item.Update, key, action.Transition(role, left), action.SetGrant(repo.Name, grantee, left))
		}
	}
}

func (p *planner) overlaps() {
	for robot, twin := range p.observed.Twins {
		record := p.inventory.Tokens[robot]
		if _, spare := twin.Accounts(robot); twin.Overlaps(record) && !record.Overlap.EndsAt.After(p.at) {
			p.revoke(item.Update, item.Scope(api.KindToken, robot), "the old login ends", func(ctx context.Context, run *action.Run) error {
				_, err := run.Quay.RegenerateRobotToken(ctx, run.Org, spare)
				return err
			})
		}
	}
}
