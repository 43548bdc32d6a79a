package v1alpha1_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
)

func connectionWith(t *testing.T, baseline string) *api.QuayConnection {
	connection := &api.QuayConnection{}
	require.NoError(t, yaml.UnmarshalStrict([]byte("baseline: {"+baseline+"}"), &connection.Spec))
	return connection
}

func TestAFaultyBaselineIsRefused(t *testing.T) {
	for baseline, message := range map[string]string{
		"quayTeams: [{name: sec, members: [acme+ci]}]":                            "quayTeams[0].members[0]",
		"quayRepositoryPerms: [{name: ci, type: robot}]":                          "only to users and to its own teams",
		"quayDefaultPerms: [{name: acme+ci}]":                                     "only to users and to its own teams",
		"quayRepositoryPerms: [{name: devs, type: team}]":                         "is not in baseline.quayTeams",
		"quayTeams: [{name: sec}], quayRepositoryPerms: [{name: sec}]":            "write team or user",
		"quayTeams: [{name: sec}, {name: ops, members: [sec]}]":                   "spec.baseline.quayTeams[1].members[0]: Invalid value: \"sec\" is a team of the baseline",
		"quayTeams: [{name: sec}], quayDefaultPerms: [{name: bob, creator: sec}]": "write user/sec",
		"quayPrune: [{method: date, value: 30d, pattern: pr}]":                    `unknown key "pattern"`,
		"quayRepositoryPerms: [{name: bob, repositories: '^release-.*'}]":         "matches nothing",
		"quayRepositoryPerms: [{name: bob, repositories: '.*'}]":                  "matches nothing",
		"quayRepositoryPerms: [{name: bob, repositories: 'app[a-]'}]":             "faulty class",
		"quayRepositoryPerms: [{name: bob, repositories: ','}]":                   "holds no glob",

		"quayTeams: [{name: sec, members: " + schematest.List(api.MaxBaselineItems, "user#") + "}]": "the limit is 1000",
	} {
		assert.ErrorContains(t, connectionWith(t, baseline).Validate().ToAggregate(), message)
	}
}

func TestARulesGlobsMatchAsPeopleWriteThem(t *testing.T) {
	names := []string{"release-1", "release-1/web", "web", "app1", "appx"}
	for glob, want := range map[string][]string{
		"":                 names,
		"**":               names,
		" Release-* ":      {"release-1", "release-1/web"},
		"*/web":            {"release-1/web"},
		"web, app?":        {"web", "app1", "appx"},
		"app[0-9];web":     {"web", "app1"},
		"app[!1,2]":        {"appx"},
		"release-1":        {"release-1"},
		"release-?/[v-x]*": {"release-1/web"},
	} {
		connection := connectionWith(t, "quayRepositoryPerms: [{name: bob, repositories: '"+glob+"'}]")
		require.Empty(t, connection.Validate(), glob)
		matches := spelling.Globs(connection.CanonicalBaseline().QuayRepositoryPerms[0].Repositories)
		var got []string
		for _, name := range names {
			if matches(name) {
				got = append(got, name)
			}
		}
		assert.Equal(t, want, got, glob)
	}
}
