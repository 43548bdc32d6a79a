package apply_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func example(t require.TestingT, manifest string) *api.QuayOrganization {
	org := &api.QuayOrganization{}
	require.NoError(t, yaml.Unmarshal([]byte(manifest), org))
	return org
}

func TestAnAnsibleResourceGivesWhatTheRoleGave(t *testing.T) {
	want, wantUsers, err := specs.BlogStyleResult(strings.NewReplacer())
	require.NoError(t, err)
	want.Teams[api.MarkerTeam] = quaytest.Team{Role: "member", Description: ownership.Marker{Owner: "cluster/shop/payments"}.String()}

	for _, version := range []string{quaytest.Version318, quaytest.Version314} {
		t.Run(version, func(t *testing.T) {
			w := newWorld(t, quaytest.Options{Version: version}).use(example(t, schematest.BlogStyle))
			w.converge()

			have := w.state()
			assert.Equal(t, factsOf(want), factsOf(have))
			assert.ElementsMatch(t, want.Applications, have.Applications)
			assert.ElementsMatch(t, want.DefaultPermissions, have.DefaultPermissions)
			for name, robot := range want.Robots {
				assert.Equal(t, robot.Description, have.Robots[name].Description)
			}
			for name, user := range wantUsers {
				assert.Equal(t, user.Email, w.quay.Users()[name].Email)
			}
			assert.Equal(t, "throwaway-dana-1", w.quay.Users()["payments-dana"].Password)
			assert.Empty(t, w.requireIdle().Unmanaged)

			deleted, problem := w.delete()
			require.Nil(t, problem)
			assert.True(t, deleted)
			assert.Empty(t, w.quay.Organizations())
		})
	}
}

func TestEachFeatureIsCreatedChangedAndRemoved(t *testing.T) {
	for _, story := range specs.Stories() {
		t.Run(story.Name, func(t *testing.T) {
			w := newWorld(t, story.Quay)
			previous := facts{}
			for i, org := range story.Steps("acme") {
				assert.Empty(t, w.use(org).finishRemovals().warnings(), "step %d", i)
				declared, have := w.declaration(org), factsOf(w.state())
				assert.Empty(t, declared.unmet(have), "step %d", i)
				for f := range previous {
					// Settings stay as they were last set, and a repository's mirror can only be switched off.
					lingers := f.kind == "setting" || f.kind == "mirror" && f.of != "" || f.subject() != f && declared.has(f.subject())
					assert.True(t, lingers || declared.has(f) || !have.has(f), "step %d leaves %v", i, f)
				}
				previous = declared.facts
			}
		})
	}
}

// These passes remember nothing, as after a restart, so each asks every robot for its federations.
func TestRequestBudgets(t *testing.T) {
	team := example(t, schematest.TeamOrg)
	changed := team.DeepCopy()
	changed.Spec.QuayRepositories[7].Description = new("Changed")
	large := specs.WithRepositories(team, 200)
	for _, row := range []struct {
		name          string
		before, org   *api.QuayOrganization
		exact, budget int
	}{
		{"team organization, first run", nil, team, 114, 135},
		{"team organization, nothing changed", team, team, 23, 23},
		{"team organization, one field changed", team, changed, 24, 24},
		{"200 repositories, first run", nil, large, 834, 860},
		{"200 repositories, nothing changed", large, large, 24, 24},
	} {
		for _, attached := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, attached %t", row.name, attached), func(t *testing.T) {
				w := newWorld(t, quaytest.Options{})
				use := func(org *api.QuayOrganization) *world {
					if w.use(org); attached {
						w.org, w.attachments = specs.Split(w.org)
					}
					return w
				}
				_, err := w.conn.Profile(t.Context())
				require.NoError(t, err)
				if row.before != nil {
					use(row.before).reconcile()
				}
				done := use(row.org).reconcile()

				requireProblems(t, done)
				assert.Len(t, done.requests, row.exact)
				assert.LessOrEqual(t, len(done.requests), row.budget)
			})
		}
	}
}

func TestOptionalEndpointsAreCalledOnlyWhenNeeded(t *testing.T) {
	const optional = `quota|proxycache|mirror|immutability|notification|syncing|superuser|repository/\S*/autoprune`
	const plain = `{quayRobots: [{name: ci}], quayTeams: [{name: devs, members: [alice]}], quayRepositories: [{name: web, perms: [{name: bob}]}]}`
	w := newWorld(t, specs.Database()).declare(plain)
	assert.NotRegexp(t, optional, w.converge().requests.Strings())
	assert.NotRegexp(t, optional, w.requireIdle().requests.Strings())

	w.use(specs.Stories()[0].Steps("acme")[0]).converge()
	w.declare(plain).finishRemovals()
	assert.NotRegexp(t, `quota|proxycache|immutability|notification|superuser`, w.requireIdle().requests.Strings(), "nor once they have left the spec")
}
