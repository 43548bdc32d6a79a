package archive_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/archive"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func addTeam(in plan.Input, name string, members ...string) {
	team := &model.Team{Team: quayclient.Team{Name: name, Role: "admin"}, Members: map[string]model.Membership{}}
	for _, member := range members {
		team.Members[member] = model.Membership{Joined: true}
	}
	in.Observed.Teams[name] = team
}

func addRepository(in plan.Input, name string, alice api.Role) {
	grants := map[item.Grantee]api.Role{{Type: api.GranteeUser, Name: "alice"}: alice}
	in.Observed.Repositories[name] = &model.Repository{Repository: quayclient.Repository{Name: name}, Grants: grants}
}

func TestWhatArchivingPlans(t *testing.T) {
	for name, c := range map[string]struct {
		arrange          func(plan.Input)
		changes, blocked []string
	}{
		"nothing, where only the operator can write": {arrange: func(in plan.Input) { addRepository(in, "web", api.RoleRead) }},
		"owners is lowered if the operator is not in it, after it has got read": {
			arrange: func(in plan.Input) {
				addTeam(in, "owners", "alice")
				addTeam(in, "platform", "admin")
				addRepository(in, "web", api.RoleRead)
			},
			changes: []string{`add grant "team/owners" of repository "web" (read)`, `change team "owners" (admin to member)`},
		},
		"the operator stays in a team that no directory decides": {
			arrange: func(in plan.Input) {
				addTeam(in, "platform", "admin")
				in.Observed.Teams["owners"].IsSynced = true
			},
			changes: []string{`change team "owners" (admin to member)`},
		},
		"invitations to its team are withdrawn": {
			arrange: func(in plan.Input) {
				in.Observed.Config.Features = map[string]bool{"MAILING": true}
				in.Observed.Teams["owners"].Members["bob"] = model.Membership{Invitations: 1}
				in.Observed.Teams["owners"].InvitedAddresses = map[string]int{"eve@example.test": 1}
			},
			changes: []string{`remove invitation "eve@example.test" of team "owners"`, `remove member "bob" of team "owners"`},
		},
		"a baseline's team loses only its outsiders": {
			arrange: func(in plan.Input) {
				addTeam(in, "security", "carol", "bob")
				in.Desired.Baseline.QuayTeams = []api.Team{{Name: "security", TeamSettings: api.TeamSettings{Members: []string{"carol"}}}}
			},
			changes: []string{`remove member "bob" of team "security"`},
		},
		"a grant is lowered to what the baseline gives there": {
			arrange: func(in plan.Input) {
				addRepository(in, "docs", api.RoleAdmin)
				addRepository(in, "web", api.RoleAdmin)
				in.Desired.Baseline.QuayRepositoryPerms = []api.RepositoryPermission{
					{Permission: api.Permission{Name: "alice", Type: api.GranteeUser, Role: api.RoleWrite}, Repositories: "d*"},
				}
			},
			changes: []string{`change grant "user/alice" of repository "docs" (admin to write)`, `change grant "user/alice" of repository "web" (admin to read)`},
		},
		"a denied user's grant is removed": {
			arrange: func(in plan.Input) {
				addRepository(in, "web", api.RoleWrite)
				in.Desired.Denied = map[string]bool{"alice": true}
			},
			changes: []string{`remove grant "user/alice" of repository "web" (write)`},
		},
		"a grant that no request reaches is a problem": {
			arrange: func(in plan.Input) { addRepository(in, "tools/build", "") },
			blocked: []string{`grant "user/alice" of repository "tools/build"`},
		},
		"an admin team waits until the repositories are known": {
			arrange: func(in plan.Input) {
				addTeam(in, "leads", "alice")
				in.Observed.Unknown[model.RepositoryList] = problem.Retry("no reply")
			},
			blocked: []string{"repository"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := plan.Input{Desired: &model.Desired{Name: "acme"}, Observed: model.NewObserved("admin", quayclient.Config{})}
			addTeam(in, "owners", "admin")
			c.arrange(in)

			planned := archive.Build(in)

			var changes, blocked []string
			for _, change := range planned.Changes {
				changes = append(changes, fmt.Sprint(change))
			}
			for _, failure := range append(planned.Problems, planned.Unknown...) {
				blocked = append(blocked, failure.Key.String())
			}
			assert.Equal(t, c.changes, changes)
			assert.Equal(t, c.blocked, blocked)
		})
	}
}
