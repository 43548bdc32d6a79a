package plan

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// denies is false for the operator's own user, who would lock the operator out.
func (p *planner) denies(grantee item.Grantee) bool {
	return grantee.Type == api.GranteeUser && grantee.Name != p.Observed.Self && p.Desired.Denies(grantee.Name)
}

// BuildDenials plans nothing but the removal of denied users, for an organization whose spec cannot be applied.
// It needs no intent, since each resync finds those users anew.
func BuildDenials(in Input) *Plan {
	p := newPlanner(in, removal.New(in.Desired, in.Observed, in.Inventory, in.Now))
	p.denials()
	p.leaveUnknown()
	p.sort()
	return &p.Plan
}

// denials takes from denied users all that they have, whoever made or declares it. The other areas pass those users over.
func (p *planner) denials() {
	if len(p.Desired.Denied) == 0 {
		return
	}
	for name, team := range p.Observed.Teams {
		p.denyMembers(name, team)
	}
	for name, repo := range p.Observed.Repositories {
		for grantee := range repo.Grants {
			if p.denies(grantee) {
				p.denyGrant(name, grantee)
			}
		}
	}
	for _, have := range p.Observed.DefaultPermissions {
		if grantee := item.DefaultGrantee(p.Desired.Name, have); p.denies(grantee) {
			p.deny(proposal{Change: Change{Key: item.DefaultPermission(grantee, have.Creator)}}, call1((*quay).DeleteDefaultPermission, have.ID))
		}
	}
	p.warnOfDeniedNames()
	p.warnOfLookalikes()
}

func (p *planner) deny(r proposal, op Op) {
	r.on, r.Detail, r.Denial, p.imposed[r.Key] = removal.Denied, "denied", true, true
	p.remove(r, op)
}

func (p *planner) denyGrant(repo string, user item.Grantee) {
	r, op := proposal{Change: Change{Key: item.Grant(repo, user)}}, p.deleteGrant(repo, user)
	if !quayclient.RoutableRepository(repo) {
		// No route reaches this grant alone. This one takes all the user's, and Quay does not log it, so it goes last.
		r.Stage, op = StageHandover, call1((*quay).RemoveOrganizationMember, user.Name)
	}
	p.deny(r, op)
}

func (p *planner) denyMembers(name string, team *model.Team) {
	for username, membership := range team.Members {
		if !p.denies(item.GranteeOf(p.Desired.Name, username)) {
			continue
		}
		r := proposal{Change: Change{Key: item.Member(name, username), Needs: unsyncOf(name, team, username)}}
		if team.IsSynced {
			r.Stage = StageDissolve
			if !slices.ContainsFunc(p.Changes, func(change *Change) bool { return change.Verb == item.Remove && change.Key == r.Needs[0] }) {
				r.obstacle = removal.Forbidden("denied, but the team takes its users from a directory group; remove the user there")
			}
		}
		p.deny(r, removeMember(r.Key, membership))
	}
	for email := range team.InvitedAddresses {
		if p.Desired.Denies(email) {
			p.deny(p.withdrawal(name, team, email))
		}
	}
}

func (p *planner) warnOfDeniedNames() {
	named := map[string]bool{}
	for _, contents := range []*api.Contents{&p.Desired.Contents, &p.Desired.Baseline} {
		item.EachUser(contents, nil, func(name *string, _ item.Key) { named[*name] = true })
	}
	for _, user := range p.Desired.QuayUsers {
		named[user.Username] = true
	}
	for name := range named {
		if p.denies(item.Grantee{Type: api.GranteeUser, Name: name}) {
			p.warn(item.User(name), "a spec names this user, who is in the connection's deniedUsers and gets no access")
		}
	}
}

// warnOfLookalikes is for a person who is denied by the directory's name. The usual account for that name may be someone else's.
func (p *planner) warnOfLookalikes() {
	if !p.Observed.Config.HasDirectory() {
		return
	}
	present := map[item.Grantee]bool{}
	p.Observed.EachReference(p.Desired.Name, func(item item.Key, named item.Grantee) {
		present[named] = present[named] || item.Kind != api.KindNotification
	})
	for name := range p.Desired.Denied {
		if account := item.UsualAccount(name); present[item.Grantee{Type: api.GranteeUser, Name: account}] && !p.Desired.Denies(account) {
			p.warn(item.User(account), "it has access, and may be the account of the denied "+name+"; write the account's name in deniedUsers")
			p.imposed[item.User(account)] = true
		}
	}
}
