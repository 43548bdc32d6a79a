package specs

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

var globs = []string{"", "", "*", "web", "base*", "a??, stray"}

func randomRules(t *rapid.T, grantees []api.Permission) []api.RepositoryPermission {
	return some(t, slices.Concat(grantees, grantees), func(grant api.Permission) api.RepositoryPermission {
		grant.Role = oneOf(t, roles...)
		return api.RepositoryPermission{Permission: grant, Repositories: oneOf(t, globs...)}
	})
}

// Of these ends, the first has passed on the clock of any test, and the second never comes.
var ends = []api.Timestamp{"", "", "1999-12-31", "2999-01-01T12:00:00+01:00"}

func randomAccess(t *rapid.T) []api.Access {
	return some(t, roles[:3], func(role api.Role) api.Access {
		return api.Access{Role: role, Repositories: oneOf(t, globs...), Expiry: api.Expiry{ExpiresAt: oneOf(t, ends...)}}
	})
}

// WithRules returns a copy of an organization with random quayRepositoryPerms for a user, and those and access for its own teams and robots.
func WithRules(t *rapid.T, original *api.QuayOrganization) *api.QuayOrganization {
	org, grantees := original.DeepCopy(), []api.Permission{{Type: api.GranteeUser, Name: "bob"}}
	for i, team := range org.Spec.QuayTeams {
		org.Spec.QuayTeams[i].Access = randomAccess(t)
		grantees = append(grantees, api.Permission{Type: api.GranteeTeam, Name: team.Name})
	}
	for i, robot := range org.Spec.QuayRobots {
		org.Spec.QuayRobots[i].Access = randomAccess(t)
		grantees = append(grantees, api.Permission{Type: api.GranteeRobot, Name: robot.Name})
	}
	org.Spec.QuayRepositoryPerms = randomRules(t, grantees)
	return org
}

// Connection returns a connection, with the credentials in this Secret, through which every namespace may apply what [Random] draws.
func Connection(name, namespace, secret string) *api.QuayConnection {
	connection := &api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: name}}
	utilruntime.Must(yaml.UnmarshalStrict(fmt.Appendf(nil, `{secretRef: {namespace: %s, name: %s}, namespaceSelector: {}, organizationNames: Any,
allow: [PublicRepositories, AdminAccess, Users, Quota, OutboundConnections, TeamSync]}`, namespace, secret), &connection.Spec))
	return connection
}

// RandomBaseline draws a valid baseline. One of its teams and one of its users are also among those that [Random] draws from.
func RandomBaseline(t *rapid.T) *api.Baseline {
	grantees := []api.Permission{{Type: api.GranteeUser, Name: "bob"}, {Type: api.GranteeUser, Name: "carol"}}
	baseline := &api.Baseline{QuayTeams: some(t, []string{"security", "ops"}, func(name string) api.Team {
		grantees = append(grantees, api.Permission{Type: api.GranteeTeam, Name: name})
		return api.Team{Name: name, TeamSettings: api.TeamSettings{
			Role: oneOf(t, "", api.TeamCreator), Description: new("From the baseline"), Members: orOmitted(t, some(t, []string{"alice", "carol"}, itself)), Access: randomAccess(t),
			MembersFrom: oneOf(t, nil, []api.MemberSource{{Group: "leads"}}),
		}}
	})}
	baseline.QuayRepositoryPerms = randomRules(t, grantees)
	baseline.QuayDefaultPerms = some(t, grantees, func(grant api.Permission) api.DefaultPermission {
		grant.Role = oneOf(t, roles...)
		return api.DefaultPermission{Permission: grant}
	})
	baseline.QuayPrune = some(t, []string{"^pr-"}, func(pattern string) api.PrunePolicy {
		return api.PrunePolicy{Method: api.PruneByDate, Value: api.PruneValueOf(oneOf(t, "30d", "60d")), TagPattern: &pattern}
	})
	return baseline
}
