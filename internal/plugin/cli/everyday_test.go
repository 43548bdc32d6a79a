package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func ownOrganization(spec string) string {
	return flowDocument("QuayOrganization", "name: acme, namespace: team", "quaySecret: {name: quay}, "+spec)
}

func TestPlanAndValidateWarnOfWhatHasExpired(t *testing.T) {
	const warning = `team "devs": expired at 2020-01-01`
	w := newWorld(t, quaytest.Options{})
	before, after := ownOrganization("quayTeams: [{name: devs}]"), ownOrganization("quayTeams: [{name: devs, expiresAt: '2020-01-01'}]")
	w.apply(before)

	planned := w.run(after, "plan", "-f", "-", "--previous", tempFile(t, before))
	assert.Contains(t, planned.stdout, `- team "devs"`)
	assert.Contains(t, planned.stdout, "note: "+warning)

	validated := w.run(after, "validate", "-f", "-")
	assert.Zero(t, validated.status)
	assert.Contains(t, validated.stderr, warning)
}

func TestThePreviousFilesKnowThatMembersFromGaveEveryoneInTheTeam(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(ownOrganization("quayTeams: [{name: devs, members: [alice]}]"))
	const bound = "quayTeams: [{name: devs, membersFrom: [{role: edit}]}]"
	for after, want := range map[string][]string{
		bound:                       nil,
		"quayTeams: [{name: devs}]": {`remove member "alice" of team "devs"`},
		"":                          {`remove team "devs"`},
	} {
		_, report := w.planJSON(ownOrganization(after), "--previous", tempFile(t, ownOrganization(bound)))
		var changes []string
		for _, change := range report.Changes {
			changes = append(changes, string(change.Action)+" "+change.Subject())
		}
		assert.Equal(t, want, changes, after)
	}
}

func TestAMoveByAssignmentIsAChangeThatCannotBeUndone(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(ownOrganization("quayRobots: [{name: ci}]"))
	moved := central("assignments: [{organization: acme, namespace: finance}]") + tenantOrganization("quayRobots: [{name: ci}]")

	for _, owner := range []string{"", "prod"} {
		out := w.run(moved, "plan", "-f", "-", "-n", "finance", "--owner-id", owner)
		assert.Equal(t, 1, out.status, out.stdout)
		assert.Contains(t, out.stdout, `~ organization "acme" (the organization moves here from QuayOrganization team/acme, and the robots that were managed there get new tokens) [cannot be undone]`)
		assert.Equal(t, owner == "", strings.Contains(out.stdout, "assumes that is in this cluster"))
	}
	assert.Contains(t, w.run(moved, "plan", "-f", "-", "-n", "finance", "--owner-id", "other").stdout, api.ReasonOwnedElsewhere)
}

func TestAnExportLeavesOutTheAccessOfTheBaselinesTeams(t *testing.T) {
	const security = "{name: security, members: [carol], access: [{role: read}, {role: write, repositories: 'w*'}]}"
	w := newWorld(t, quaytest.Options{})
	w.apply(ownOrganization("quayTeams: [" + security + "], quayRepositories: [{name: api}, {name: web}]"))
	require.NoError(t, w.byHand.DeleteTeam(t.Context(), "acme", api.MarkerTeam))
	connection := central("allow: [Adoption], baseline: {quayTeams: [" + security + ", {name: former, expiresAt: '2020-01-01'}]}")

	out := w.run(connection, "export", "acme", "--connection-file", "-")

	assert.NotContains(t, out.stdout, "security")
	assert.NotContains(t, out.stderr, "differs", "an expired team is not imposed")
	status, report := w.planJSON(connection + out.stdout)
	assert.Zero(t, status, report)
}
