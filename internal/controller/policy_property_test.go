package controller_test

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const allowingAll = "allow: [PublicRepositories, AdminAccess, Adoption, Users, Quota, OutboundConnections, TeamSync]"

func (w *world) impose(baseline *api.Baseline, denied []string, safeguards *api.Safeguards) *world {
	central := w.connect(allowingAll).DeepCopy()
	central.Spec.Baseline, central.Spec.DeniedUsers, central.Spec.Safeguards = baseline, denied, safeguards
	w.apply(central)
	return w
}

func randomTenant(t *rapid.T) *api.QuayOrganization {
	org := specs.WithRules(t, specs.Random(t, orgName, specs.Database()))
	org.Spec.ConnectionRef = &api.LocalReference{Name: "central"}
	org.Spec.UnmanagedAccess = rapid.SampledFrom([]api.UnmanagedAccess{api.UnmanagedReport, api.UnmanagedRemove}).Draw(t, "access")
	return org
}

// withAccess adds the rules that the access of teams and robots stands for now.
func withAccess(rules []api.RepositoryPermission, teams []api.Team, robots []api.Robot) []api.RepositoryPermission {
	add := func(kind api.GranteeType, name string, entries []api.Access) {
		for _, access := range entries {
			if !access.Expired(time.Now()) {
				rules = append(slices.Clip(rules), api.RepositoryPermission{Permission: api.Permission{Type: kind, Name: name, Role: access.Role}, Repositories: access.Repositories})
			}
		}
	}
	for _, team := range teams {
		add(api.GranteeTeam, team.Name, team.Access)
	}
	for _, robot := range robots {
		add(api.GranteeRobot, robot.Name, robot.Access)
	}
	return rules
}

// requireRules checks, without the planner's help, that each rule's grant is on each repository for which decides holds.
func (w *world) requireRules(rules []api.RepositoryPermission, denied []string, decides func(repo string, rule api.Permission) bool) {
	rank := func(role string) int { return slices.Index([]string{"read", "write", "admin"}, role) }
	for _, rule := range rules {
		name := rule.Name
		if rule.Type == api.GranteeRobot {
			name = api.RobotUsername(orgName, name)
		}
		have := w.rolesOf(name)
		for repo := range w.inQuay().Repositories {
			matches := slices.ContainsFunc(strings.Split(cmp.Or(rule.Repositories, "*"), ", "), func(glob string) bool {
				matches, _ := path.Match(glob, strings.ReplaceAll(repo, "/", "-"))
				return matches
			})
			if matches && !slices.Contains(denied, name) && decides(repo, rule.Permission) {
				require.GreaterOrEqual(w, rank(have[repo]), rank(string(cmp.Or(rule.Role, api.RoleRead))), "%+v on %s: %s", rule, repo, w.ready().Message)
			}
		}
	}
}

func TestNoSpecOrEditOutlastsThePolicy(t *testing.T) {
	check(t, func(t *rapid.T) func(*world) {
		type turn struct {
			org      *api.QuayOrganization
			baseline *api.Baseline
			denied   []string
			edits    []specs.Edit
			assigned []api.Assignment
		}
		var turns []turn
		for range 3 {
			denied := rapid.SampledFrom([][]string{nil, {"alice"}, {"bob"}, {"carol", "alice"}}).Draw(t, "denied")
			turns = append(turns, turn{org: randomTenant(t), baseline: specs.RandomBaseline(t), denied: denied, edits: specs.RandomEdits(t, orgName),
				assigned: specs.RandomAssignments(t, orgName, namespace)})
		}
		return func(w *world) {
			for _, next := range turns {
				for _, edit := range next.edits {
					_ = edit.Apply(w.quay) // Quay refuses some.
				}
				central := w.impose(next.baseline, next.denied, nil).central().DeepCopy()
				central.Spec.Assignments = next.assigned
				w.apply(central)
				w.use(next.org).settle()
				if w.org().Status.ApprovalCode != "" {
					w.approve().settle()
				}
				have := w.inQuay()
				if slices.ContainsFunc(next.baseline.QuayTeams, func(team api.Team) bool { return have.Teams[team.Name].Role == "admin" }) {
					// The baseline has come for the operator's last admin team, which it must keep.
					require.Contains(w, strings.Join(w.org().Status.Warnings, " "), "would lose its last admin team")
					return
				}
				for _, team := range next.baseline.QuayTeams {
					members := sets.New(team.Members...)
					for _, from := range team.MembersFrom {
						members.Insert(specs.PeopleFrom[from]...)
					}
					require.ElementsMatch(w, members.Delete(next.denied...).UnsortedList(), have.Teams[team.Name].Members, w.ready().Message)
					require.EqualValues(w, cmp.Or(team.Role, api.TeamMember), have.Teams[team.Name].Role)
				}
				for _, user := range next.denied {
					require.Empty(w, w.accessOf(user))
				}
				w.requireRules(withAccess(next.baseline.QuayRepositoryPerms, next.baseline.QuayTeams, nil), next.denied, func(string, api.Permission) bool { return true })
				ownTeams := slices.DeleteFunc(slices.Clone(next.org.Spec.QuayTeams), func(own api.Team) bool {
					return slices.ContainsFunc(next.baseline.QuayTeams, func(theirs api.Team) bool { return theirs.Name == own.Name })
				})
				w.requireRules(withAccess(next.org.Spec.QuayRepositoryPerms, ownTeams, next.org.Spec.QuayRobots), next.denied, func(repo string, rule api.Permission) bool {
					return !slices.ContainsFunc(next.org.Spec.QuayRepositories, func(own api.Repository) bool {
						return own.Name == repo && (own.Mirror != nil && own.Mirror.Robot == rule.Name ||
							slices.ContainsFunc(own.Perms, func(grant api.Permission) bool { return grant.Name == rule.Name }))
					})
				})
				ofBaseline := slices.ContainsFunc(have.Prune, func(policy quaytest.PrunePolicy) bool { return policy.TagPattern == "^pr-" })
				if len(next.baseline.QuayPrune) > 0 {
					require.NotEmpty(w, have.Prune)
				}
				require.False(w, ofBaseline && (len(have.Prune) > 1 || len(next.baseline.QuayPrune) == 0), "%+v", have.Prune)
				require.Empty(w, w.central().Status.LackingPolicy)
				if w.ready().Reason == api.ReasonConverged {
					// The first resync may find what a new repository has copied from undeclared default permissions.
					require.Empty(w, w.forgetRequests().settle().quay.Requests().Writes())
					w.requireIdle()
				}
			}
		}
	})
}

// cutConnections returns the connection with its spec cut off after each line, where the API server would take that.
func cutConnections(whole *api.QuayConnection) (all []*api.QuayConnection) {
	policy := struct {
		Baseline   *api.Baseline   `json:"baseline"`
		Safeguards *api.Safeguards `json:"safeguards"`
	}{whole.Spec.Baseline, whole.Spec.Safeguards}
	text, _ := yaml.Marshal(policy)
	lines := strings.SplitAfter(string(text), "\n")
	for n := range lines {
		cut := whole.DeepCopy()
		cut.Spec.Baseline, cut.Spec.Safeguards = nil, nil
		if yaml.Unmarshal([]byte(strings.Join(lines[:n], "")), &cut.Spec) == nil && len(schema.Check(cut)) == 0 {
			all = append(all, cut)
		}
	}
	return all
}

func TestABadEditAndItsRevertOfABaselineCostNothing(t *testing.T) {
	check(t, func(t *rapid.T) func(*world) {
		org, baseline, where := randomTenant(t), specs.RandomBaseline(t), rapid.IntRange(0, 1000).Draw(t, "cut")
		for i, team := range org.Spec.QuayTeams {
			// While the baseline is cut, the tenant could make this the operator's last admin team, which no baseline takes back.
			if team.Role == api.TeamAdmin && slices.ContainsFunc(baseline.QuayTeams, func(theirs api.Team) bool { return theirs.Name == team.Name }) {
				org.Spec.QuayTeams[i].Role = api.TeamCreator
			}
		}
		return func(w *world) {
			whole := w.impose(baseline, nil, &api.Safeguards{MaxRemovals: new(api.Count(0))}).use(org).central().DeepCopy()
			slips := cutConnections(whole)
			before, after := w.slipAndRevert(func() { w.apply(slips[where*7%len(slips)]) }, func() { w.apply(whole) })
			require.Equal(w, before, after, w.ready().Message)
		}
	})
}
