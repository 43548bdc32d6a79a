package plan_test

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// world is the organization acme in a simulated Quay. It reads only what the planner says it needs, and makes one change at a time.
type world struct {
	t       *testing.T
	quay    *quaytest.Quay
	client  *quayclient.Client
	now     time.Time
	managed inventory.Inventory
	// desires add to each spec what no spec says, such as an annotation.
	desires []func(*model.Desired)
	// pretences change the planner's input to something that the simulator does not hold.
	pretences []func(*plan.Input)
}

func newWorld(t *testing.T, options quaytest.Options) *world {
	t.Helper()
	w := &world{t: t, now: noon, managed: inventory.New()}
	options.Now = func() time.Time { return w.now }
	w.quay = quaytest.New(options)
	w.connectThrough(w.quay.RoundTrip)
	return w
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (w *world) connectThrough(through transport) {
	w.client = must(quayclient.New(quayclient.Options{URL: quaytest.URL, Token: w.quay.AdminToken(), Transport: through}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) input(spec string) plan.Input {
	in := plan.Input{Desired: desiredOf(w.t, spec), Marker: ownership.Marker{Owner: "east/shop/acme"}, Now: w.now}
	for _, desire := range w.desires {
		desire(in.Desired)
	}
	in.Inventory = throughStatus(w.managed).Without(in.Desired.Fates)
	in.Observed = w.observe(in.Desired, in.Inventory)
	for _, pretend := range w.pretences {
		pretend(&in)
	}
	return in
}

func (w *world) observe(d *model.Desired, managed inventory.Inventory) *model.Observed {
	ctx, c := w.t.Context(), w.client
	o := model.NewObserved("admin", must(c.GetConfig(ctx)))
	for _, user := range d.QuayUsers {
		if must(c.UserExists(ctx, user.Username)) {
			o.Users[user.Username] = must(c.GetUser(ctx, user.Username))
		}
	}
	org, err := c.GetOrganization(ctx, "acme")
	if errors.Is(err, quayclient.ErrNotFound) {
		return o
	}
	require.NoError(w.t, err)
	o.Exists, o.Email, o.TagExpirationSeconds, o.DefaultPermissions = true, org.Email, org.TagExpirationSeconds, must(c.ListDefaultPermissions(ctx, "acme"))
	for _, repo := range must(c.ListRepositories(ctx, "acme", quayclient.ListOptions{LastModified: true})) {
		o.Repositories[repo.Name] = &model.Repository{Repository: repo, Grants: map[item.Grantee]api.Role{}}
	}
	w.observeAccess(o, org.Teams)
	for name := range needs.RepositoriesWithUserRoles(d, o, managed) {
		permissions, _ := c.ListRepositoryUserPermissions(ctx, "acme", name) // No route reaches some names.
		for _, grant := range permissions {
			o.Repositories[name].Grants[item.GranteeOf("acme", grant.Name)] = api.Role(grant.Role)
		}
	}
	for _, name := range needs.MustBeEmpty(d, o, managed) {
		o.Repositories[name].HasRestorableTags = must(c.HasRestorableTags(ctx, "acme", name))
	}
	scopes := needs.Scopes(d, managed)
	maps.Copy(scopes, needs.ScopesAfterCore(d, o, managed))
	for scope, read := range o.Readable() {
		if scopes[scope] {
			require.NoError(w.t, read(ctx, c, "acme", scope.Of, o))
		}
	}
	return o
}

func (w *world) observeAccess(o *model.Observed, teams []quayclient.Team) {
	ctx, c := w.t.Context(), w.client
	grant := func(grantee item.Grantee, roles ...quayclient.RepositoryRole) {
		for _, role := range roles {
			if repo := o.Repositories[role.Repository]; repo != nil {
				repo.Grants[grantee] = api.Role(role.Role)
			}
		}
	}
	for _, team := range teams {
		o.Teams[team.Name] = teamOf(team, must(c.GetTeamMembers(ctx, "acme", team.Name)))
		grant(item.Grantee{Type: api.GranteeTeam, Name: team.Name}, must(c.ListTeamPermissions(ctx, "acme", team.Name))...)
	}
	robots, _, err := c.ListRobots(ctx, "acme")
	require.NoError(w.t, err)
	for _, robot := range robots {
		o.Robots[robot.Name] = &model.Robot{Robot: robot}
		grant(item.Grantee{Type: api.GranteeRobot, Name: robot.Name}, must(c.ListRobotPermissions(ctx, "acme", robot.Name))...)
	}
	for _, person := range slices.Concat(must(c.ListMembers(ctx, "acme")), must(c.ListCollaborators(ctx, "acme"))) {
		for _, repo := range person.Repositories {
			grant(item.GranteeOf("acme", person.Name), quayclient.RepositoryRole{Repository: repo})
		}
	}
}

func teamOf(listed quayclient.Team, all quayclient.TeamMembers) *model.Team {
	team := &model.Team{Team: listed, Sync: all.Sync, Members: map[string]model.Membership{}, InvitedAddresses: map[string]int{}}
	for _, email := range all.InvitedAddresses {
		team.InvitedAddresses[email]++
	}
	for _, member := range all.Members {
		membership := team.Members[member.Name]
		if membership.Joined = membership.Joined || !member.Invited; member.Invited {
			membership.Invitations++
		}
		team.Members[member.Name] = membership
	}
	return team
}

// apply returns the outcome, and a line for each change that was not made.
func (w *world) apply(planned *plan.Plan) (_ *action.Outcome, unmade []string) {
	outcome := planned.Unapplied()
	run := &action.Run{Quay: w.client, Org: "acme", Outcome: outcome}
	failed := func(key item.Key) bool {
		return slices.ContainsFunc(outcome.Problems, func(failure item.Problem) bool { return failure.Key == key })
	}
	for _, change := range planned.Changes {
		err := errors.New("not tried")
		if !slices.ContainsFunc(change.Needs, failed) {
			err = change.Op(w.t.Context(), run)
		}
		if err == nil {
			outcome.Record(change)
			continue
		}
		failure := item.Problem{Key: change.Key, Problem: problem.Stall(api.ReasonPartiallyApplied, "%v", err)}
		if _, futile := errors.AsType[action.Futile](err); futile {
			_ = action.Refuse(&outcome.Inventory, change, failure.Problem, w.now)
		}
		outcome.Problems, unmade = append(outcome.Problems, failure), append(unmade, "fails: "+failure.Error())
	}
	outcome.ForgetRetiredRules()
	outcome.Pending, w.managed = nil, outcome.Inventory
	return outcome, unmade
}
