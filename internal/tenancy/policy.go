package tenancy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Policy is what a connection imposes on each of its organizations.
type Policy struct {
	// Baseline is in canonical form, and Denied sorted and in lower case.
	Baseline api.Contents
	Denied   []string
	// Digest tells one policy from the next. It is empty if the connection asks for none.
	Digest string
}

// PolicyOf returns that of a connection. One that is nil or not valid imposes nothing.
func PolicyOf(connection *api.QuayConnection) Policy {
	if connection == nil || connection.Spec.Baseline == nil && len(connection.Spec.DeniedUsers) == 0 {
		return Policy{}
	} else if len(connection.Validate()) > 0 {
		return Policy{Digest: "invalid"}
	}
	policy := Policy{Baseline: connection.CanonicalBaseline()}
	for _, name := range connection.Spec.DeniedUsers {
		policy.Denied = append(policy.Denied, strings.ToLower(name))
	}
	policy.Denied = slices.Compact(slices.Sorted(slices.Values(policy.Denied)))
	if b := policy.Baseline; len(policy.Denied)+len(b.QuayTeams)+len(b.QuayRepositoryPerms)+len(b.QuayDefaultPerms)+len(b.QuayPrune) > 0 {
		text, _ := json.Marshal(policy) // It was decoded from JSON.
		policy.Digest = item.Digest(string(text))
	}
	return policy
}

// namesUser reports whether the baseline gives access to a user.
func (p Policy) namesUser(username string) (named bool) {
	item.EachDeclared(&p.Baseline, func(item item.Declared) {
		named = named || item.Names.Type == api.GranteeUser && strings.EqualFold(item.Names.Name, username)
	})
	return named
}

var (
	baselineTeam = problem.Stall(api.ReasonPartiallyApplied, "the connection's baseline has this team, and an organization cannot redeclare or join it").
			Advise("drop the entry, or choose another name")
	formerBaselineTeam = problem.Stall(api.ReasonPartiallyApplied, "this team still has admin grants from the connection's earlier baseline").
				Advise("it can be declared once they are removed, which may need approval")
	baselineUser = problem.Stall(api.ReasonPartiallyApplied, "the connection's baseline gives this user access to every organization, so none may create or change the account").
			Advise("drop the entry")
)

// reservedTeams returns, by name, why the organization's resources may not declare a team.
func (u *Union) reservedTeams() map[string]*problem.Problem {
	reserved := map[string]*problem.Problem{}
	if !u.allows(api.AllowAdminAccess) {
		for _, name := range u.Inventory.TeamsWithBaselineAdmin() {
			reserved[name] = formerBaselineTeam
		}
	}
	for _, team := range u.Policy.Baseline.QuayTeams {
		reserved[team.Name] = baselineTeam
	}
	return reserved
}

// impose adds the policy to Desired, and refuses the spec's teams and users that the baseline reserves.
func (u *Union) impose() {
	desired := u.Desired
	desired.Baseline, desired.Denied = u.Policy.Baseline, map[string]bool{}
	for _, name := range u.Policy.Denied {
		desired.Denied[name] = true
	}
	users, teams := desired.QuayUsers, desired.QuayTeams
	desired.QuayUsers, desired.QuayTeams = nil, nil
	for _, user := range users {
		if u.Policy.namesUser(user.Username) {
			desired.Refusals = append(desired.Refusals, item.Problem{Key: item.User(user.Username), Problem: baselineUser})
		} else {
			desired.QuayUsers = append(desired.QuayUsers, user)
		}
	}
	for _, team := range teams {
		if refusal := u.reserved[team.Name]; refusal != nil {
			desired.Refusals = append(desired.Refusals, item.Problem{Key: item.Team(team.Name), Problem: refusal})
		} else {
			desired.QuayTeams = append(desired.QuayTeams, team)
		}
	}
	desired.QuayTeams = append(desired.QuayTeams, u.Policy.Baseline.QuayTeams...)
}

// afterBaseline returns an organization's team as it applies. One that was the baseline's does not inherit its role.
func (u *Union) afterBaseline(team api.Team) api.Team {
	if u.Inventory.Items[item.Team(team.Name)].Baseline && team.Name != api.OwnersTeam {
		team.Role = cmp.Or(team.Role, api.TeamMember)
	}
	return team
}

// EnforcesDenials reports whether denied users are to be removed, whatever is wrong with the rest of the spec.
// A resource that has lost its status may still be the one that the marker names.
func (u *Union) EnforcesDenials() bool {
	org := u.Organization
	if len(u.Policy.Denied) == 0 || org.Spec.Suspend || org.Spec.Mode == api.ModePlan || org.IsReference() {
		return false
	}
	return org.Status.Ownership != "" || u.checkConnection() == nil
}
