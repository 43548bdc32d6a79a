package cli_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestValidateAndPlanRefuseANameOfAnotherKind(t *testing.T) {
	document := func(kind, name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: quay.conclusionxforce.cloud/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
	}
	const own, attached = "quaySecret: {name: quay}, ", "organizationRef: {name: acme}, "
	for name, c := range map[string]struct{ files, bare, clear, says string }{
		"in one resource": {
			document("QuayOrganization", "acme", own+"quayRobots: [{name: bob}], quayTeams: [{name: devs, members: [%s]}]"), "bob", "user/bob",
			`spec.quayTeams[0].members[0]: "bob" would mean a user, but is also the name of a robot; write acme+bob for the robot, or user/bob for the user`,
		},
		"between attachments": {
			document("QuayOrganization", "acme", own) + document("QuayTeam", "bob", attached) + document("QuayRepository", "web", attached+"perms: [{%s}]"), "name: bob", "name: bob, type: team",
			`spec.perms[0].name: "bob" would mean a user, but is also the name of a team; write type: team for the team, or type: user for the user`,
		},
		"from the baseline": {
			document("QuayConnection", "central", "secretRef: {namespace: quay, name: quay}, namespaceSelector: {}, organizationNames: Any, baseline: {quayTeams: [{name: bob}]}") +
				document("QuayOrganization", "acme", "connectionRef: {name: central}, quayRepositoryPerms: [{%s}]"), "name: bob", "name: bob, type: user",
			`spec.quayRepositoryPerms[0].name: "bob" would mean a user`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, quaytest.Options{})
			for _, command := range []string{"validate", "plan"} {
				refused := w.run(fmt.Sprintf(c.files, c.bare), command, "-f", "-")
				assert.NotZero(t, refused.status, command)
				assert.Contains(t, refused.stdout, c.says, command)
				assert.NotContains(t, w.run(fmt.Sprintf(c.files, c.clear), command, "-f", "-").stdout, "would mean", command)
			}
		})
	}
}

func TestExportSaysThatANamesakeOfARobotIsAUser(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	ctx, c := t.Context(), w.byHand
	require.NoError(t, c.CreateOrganization(ctx, "acme", ""))
	require.NoError(t, failure(c.CreateRobot(ctx, "acme", "bob", "", nil)))
	require.NoError(t, c.CreateRepository(ctx, "acme", "web", "", false))
	require.NoError(t, c.SetUserPermission(ctx, "acme", "web", "bob", "write"))
	require.NoError(t, failure(c.AddTeamMember(ctx, "acme", "owners", "bob")))
	require.NoError(t, failure(c.CreateDefaultPermission(ctx, "acme", quayclient.DefaultPermission{Kind: "user", Name: "bob", Role: "read", Creator: "bob"})))

	exported := w.run("", "export", "acme")
	require.Zero(t, exported.status, exported.stderr)
	assert.Contains(t, exported.stdout, "creator: user/bob")

	status, report := w.planJSON(exported.stdout)
	assert.Zero(t, status, "%+v", report)
	assert.Empty(t, report.Changes)
	assert.Empty(t, report.Unmanaged)
}
