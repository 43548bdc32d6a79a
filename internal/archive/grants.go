package archive

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

var unreachable = problem.Stall(api.ReasonPartiallyApplied, "Quay reads this repository's name as one of its own routes, so the operator cannot lower the grant").
	Advise("remove the grant in Quay")

// grants lowers each grant, and gives read to those who are about to lose their admin rights.
func (p *planner) grants(demotions []demotion) {
	for _, repo := range p.observed.Repositories {
		for grantee, role := range repo.Grants {
			p.lowerGrant(repo, grantee, role)
		}
		for _, demoted := range demotions {
			if _, has := repo.Grants[demoted.grantee]; !has && quayclient.RoutableRepository(repo.Name) {
				key := item.Grant(repo.Name, demoted.grantee)
				p.Changes = append(p.Changes, &action.Change{
					Verb: item.Add, Key: key, Detail: string(api.RoleRead), Stage: action.StageRevoke, Op: action.SetGrant(repo.Name, demoted.grantee, api.RoleRead),
				})
				// Afterwards, nothing would show that the grant is due.
				demoted.change.Prefers = append(demoted.change.Prefers, key)
			}
		}
	}
}

// lowerGrant takes an empty role for one that could not be read.
func (p *planner) lowerGrant(repo *model.Repository, grantee item.Grantee, role api.Role) {
	key, left := item.Grant(repo.Name, grantee), item.HigherRole(roleByDefault(&p.desired.Baseline, grantee), model.HighestRole(p.baselineRules[grantee], repo.Name))
	switch {
	case p.isSelf(grantee), role != "" && item.Covers(left, role):
	case !quayclient.RoutableRepository(repo.Name):
		p.Problems = append(p.Problems, item.Problem{Key: key, Problem: unreachable})
	case p.desired.Denied.Bars(grantee, p.observed.Self):
		// To lower it would grant it again if the denial has come first.
		p.lower(item.Remove, key, string(role), action.DeleteGrant(repo.Name, grantee))
	case role != "":
		change := p.lower(item.Update, key, action.Transition(role, left), action.SetGrant(repo.Name, grantee, left))
		ofMirror := repo.Mirror != nil && repo.Mirror.Robot == grantee.QuayName(p.desired.Name)
		if ofMirror || item.Covers(roleByDefault(&p.desired.Contents, grantee), role) || item.Covers(model.HighestRole(p.rules[grantee], repo.Name), role) {
			p.HandMade[change] = false
		}
	}
}

func (p *planner) defaultPermissions() {
	for _, have := range p.observed.DefaultPermissions {
		grantee, role := item.DefaultGrantee(p.desired.Name, have), api.Role(have.Role)
		if left := roleByDefault(&p.desired.Baseline, grantee); !p.isSelf(grantee) && !item.Covers(left, role) {
			p.lower(item.Update, item.DefaultPermission(grantee, have.Creator), action.Transition(role, left), action.SetDefaultRole(p.observed, have, left))
		}
	}
}

func (p *planner) isSelf(grantee item.Grantee) bool {
	return grantee == item.Grantee{Type: api.GranteeUser, Name: p.observed.Self}
}

// roleByDefault returns the highest role that the default permissions give a grantee, and at least read.
func roleByDefault(contents *api.Contents, grantee item.Grantee) api.Role {
	role := api.RoleRead
	for _, grant := range contents.QuayDefaultPerms {
		if item.GranteeIn(grant.Permission) == grantee {
			role = item.HigherRole(role, grant.Role)
		}
	}
	return role
}
