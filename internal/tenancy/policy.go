package tenancy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Policy is what a connection imposes on each of its organizations.
type Policy struct {
	// Baseline is in canonical form, and Denied sorted and in lower case.
	Baseline api.Contents
	Denied   []string
	// Digest tells one policy from the next, and BaselineDigest one baseline. Each is empty if the connection asks for none.
	Digest, BaselineDigest string
}

// PolicyOf returns that of a connection, which may be nil. One that is not valid imposes no baseline.
func PolicyOf(connection *api.QuayConnection) (policy Policy) {
	if connection == nil {
		return policy
	}
	if connection.Spec.Baseline != nil && len(connection.Validate()) > 0 {
		policy.BaselineDigest = "invalid"
	} else if connection.Spec.Baseline != nil {
		policy.Baseline = connection.CanonicalBaseline()
		policy.BaselineDigest = policy.digest()
	}
	for _, name := range connection.Spec.DeniedUsers {
		policy.Denied = append(policy.Denied, strings.ToLower(name))
	}
	policy.Denied = slices.Compact(slices.Sorted(slices.Values(policy.Denied)))
	policy.Digest = cmp.Or(policy.digest(), policy.BaselineDigest)
	return policy
}

func (p Policy) digest() string {
	if b := p.Baseline; len(p.Denied)+len(b.QuayTeams)+len(b.QuayRepositoryPerms)+len(b.QuayDefaultPerms)+len(b.QuayPrune) == 0 {
		return ""
	}
	// Status stores the digest, so a change of this shape would look like a new policy.
	text, _ := json.Marshal(struct {
		Baseline api.Contents
		Denied   []string
		Digest   string
	}{Baseline: p.Baseline, Denied: p.Denied}) // It was decoded from JSON.
	return item.Digest(string(text))
}

// DeniedBy returns whom the connections of one host deny together. That is never the user of one of them.
func DeniedBy(connections []*api.QuayConnection) model.Denied {
	denied := model.Denied{}
	for _, connection := range connections {
		for _, name := range connection.Spec.DeniedUsers {
			denied[strings.ToLower(name)] = true
		}
	}
	for _, connection := range connections {
		delete(denied, connection.Status.Identity)
	}
	return denied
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
	if !u.allowsEverywhere(api.AllowAdminAccess) {
		for _, name := range u.Inventory.TeamsWithBaselineAdmin() {
			reserved[name] = formerBaselineTeam
		}
	}
	for _, team := range u.Policy.Baseline.QuayTeams {
		reserved[team.Name] = baselineTeam
	}
	return reserved
}

// impose adds the baseline to Desired, and refuses the spec's teams and users that the baseline reserves.
func (u *Union) impose() {
	desired := u.Desired
	desired.Baseline = u.Policy.Baseline
	users, teams := desired.QuayUsers, desired.QuayTeams
	desired.QuayUsers, desired.QuayTeams = nil, nil
	for _, user := range users {
		if u.Policy.namesUser(user.Username) || u.mayBeInBaselineGroup(user.Username) {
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
