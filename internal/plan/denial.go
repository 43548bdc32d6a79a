package plan

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Denies reports whether a user's name or an e-mail address is denied. Case makes no difference.
func (d *Desired) Denies(name string) bool {
	return len(d.Denied) > 0 && d.Denied[strings.ToLower(name)]
}

// denies is false for the operator's own user, who would lock the operator out.
func (p *planner) denies(grantee Grantee) bool {
	return grantee.Type == api.GranteeUser && grantee.Name != p.Observed.Self && p.Desired.Denies(grantee.Name)
}

// BuildDenials plans nothing but the removal of denied users, for an organization whose spec cannot be applied.
// It needs no intent, since each resync finds those users anew.
func BuildDenials(in Input) *Plan {
	p := newPlanner(in, nil)
	p.denials()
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
		if grantee := DefaultGrantee(p.Desired.Name, have); p.denies(grantee) {
			p.deny(removal{Change: Change{Key: defaultPermissionKey(grantee, have.Creator)}}, call1((*quay).DeleteDefaultPermission, have.ID))
		}
	}
	p.warnOfDeniedNames()
	p.warnOfLookalikes()
}

func (p *planner) deny(r removal, op Op) {
	r.on, r.Detail, r.Denial, p.policy[r.Key] = denied, "denied", true, true
	p.remove(r, op)
}

func (p *planner) denyGrant(repo string, user Grantee) {
	r, op := removal{Change: Change{Key: GrantKey(repo, user)}}, p.deleteGrant(repo, user)
	if !quayclient.RoutableRepository(repo) {
		// No route reaches this grant alone. This one takes all the user's, and Quay does not log it, so it goes last.
		r.Stage, op = StageHandover, call1((*quay).RemoveOrganizationMember, user.Name)
	}
	p.deny(r, op)
}

func (p *planner) denyMembers(name string, team *Team) {
	for username, membership := range team.Members {
		if !p.denies(GranteeOf(p.Desired.Name, username)) {
			continue
		}
		r := removal{Change: Change{Key: MemberKey(name, username), Needs: unsyncOf(name, team, username)}}
		if team.IsSynced {
			r.Stage = StageDissolve
			if !slices.ContainsFunc(p.Changes, func(change *Change) bool { return change.Verb == Remove && change.Key == r.Needs[0] }) {
				r.obstacle = &obstacle{why: "denied, but the team takes its users from a directory group; remove the user there"}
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
		eachUser(contents, nil, func(name *string, _ Key) { named[*name] = true })
	}
	for _, user := range p.Desired.QuayUsers {
		named[user.Username] = true
	}
	for name := range named {
		if p.denies(Grantee{api.GranteeUser, name}) {
			p.warn(UserKey(name), "a spec names this user, who is in the connection's deniedUsers and gets no access")
		}
	}
}

// warnOfLookalikes is for a person who is denied by the directory's name. The usual account for that name may be someone else's.
func (p *planner) warnOfLookalikes() {
	if !p.Observed.Config.HasDirectory() {
		return
	}
	present := map[Grantee]bool{}
	p.Observed.eachReference(p.Desired.Name, func(item Key, named Grantee) { present[named] = present[named] || item.Kind != api.KindNotification })
	for name := range p.Desired.Denied {
		if account := UsualAccount(name); present[Grantee{api.GranteeUser, account}] && !p.Desired.Denies(account) {
			p.warn(UserKey(account), "it has access, and may be the account of the denied "+name+"; write the account's name in deniedUsers")
			p.policy[UserKey(account)] = true
		}
	}
}
