package tenancy

import (
	"encoding/json"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Policy is what a connection imposes on each of its organizations.
type Policy struct {
	// Baseline is in canonical form, and Denied sorted and in lower case.
	Baseline api.Contents
	Denied   []string
	// Digest tells one policy from the next. It is empty if nothing is imposed.
	Digest string
}

// PolicyOf returns that of a connection. One that is nil or not valid imposes nothing.
func PolicyOf(connection *api.QuayConnection) Policy {
	if connection == nil || connection.Spec.Baseline == nil && len(connection.Spec.DeniedUsers) == 0 || len(connection.Validate()) > 0 {
		return Policy{}
	}
	policy := Policy{Baseline: connection.CanonicalBaseline()}
	for _, name := range connection.Spec.DeniedUsers {
		policy.Denied = append(policy.Denied, strings.ToLower(name))
	}
	policy.Denied = slices.Compact(slices.Sorted(slices.Values(policy.Denied)))
	if b := policy.Baseline; len(policy.Denied)+len(b.QuayTeams)+len(b.QuayRepositoryPerms)+len(b.QuayDefaultPerms)+len(b.QuayPrune) > 0 {
		text, _ := json.Marshal(policy) // It was decoded from JSON.
		policy.Digest = plan.Digest(string(text))
	}
	return policy
}

// namesUser reports whether the baseline gives access to a user.
func (p Policy) namesUser(username string) (named bool) {
	plan.EachDeclared(&p.Baseline, func(item plan.Declared) {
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

// impose puts the policy into Desired, in place of the entries that would take a part in it.
func (u *Union) impose() {
	desired := u.Desired
	desired.Baseline, desired.Denied = u.Policy.Baseline, map[string]bool{}
	for _, name := range u.Policy.Denied {
		desired.Denied[name] = true
	}
	refuses := func(key plan.Key, refusal *problem.Problem) bool {
		desired.Refusals = append(desired.Refusals, plan.ItemProblem{Key: key, Problem: refusal})
		return true
	}
	desired.QuayUsers = slices.DeleteFunc(slices.Clone(desired.QuayUsers), func(user api.User) bool {
		return u.Policy.namesUser(user.Username) && refuses(plan.UserKey(user.Username), baselineUser)
	})
	desired.QuayTeams = slices.DeleteFunc(desired.QuayTeams, func(team api.Team) bool {
		return u.reserved[team.Name] != nil && refuses(plan.TeamKey(team.Name), u.reserved[team.Name])
	})
	for _, refusal := range desired.Refusals {
		if refusal.Problem == formerBaselineTeam {
			desired.Fates[refusal.Key] = plan.FateFrozen
		}
	}
	desired.QuayTeams = append(desired.QuayTeams, u.Policy.Baseline.QuayTeams...)
}
