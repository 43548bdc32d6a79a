package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestPlanningAReference(t *testing.T) {
	const (
		owner     = "apiVersion: quay.conclusionxforce.cloud/v1alpha1\nkind: QuayOrganization\nmetadata: {name: acme, namespace: team}\nspec:\n  connectionRef: {name: central}\n"
		reference = owner + "  mode: Reference\n"
		robot     = "  quayRobots: [{name: ci, secret: {name: push}}]\n"
		central   = "---\napiVersion: quay.conclusionxforce.cloud/v1alpha1\nkind: QuayConnection\nmetadata: {name: central}\n" +
			"spec: {secretRef: {namespace: a, name: b}, namespaceSelector: {}, organizationNames: Any, allow: [Reference]}\n"
	)
	w := newWorld(t, quaytest.Options{})
	status, report := w.planJSON(reference + robot)
	assert.Zero(t, status)
	assert.Contains(t, strings.Join(report.Notes, "\n"), `Quay has no organization "acme"`)

	w.apply(owner + robot)
	status, report = w.planJSON(reference+robot+"  quayTeams: [{name: devs}]\n"+central, "--owner-id", "second", "--previous", tempFile(t, owner+robot))
	assert.Zero(t, status, report)
	assert.Empty(t, report.Changes)
	assert.False(t, report.Claims)

	_, report = w.planJSON(reference, "--previous", tempFile(t, reference+robot))
	assert.Equal(t, []preview.Change{{Action: item.Remove, Kind: item.KindPullSecret, Of: "ci", Name: "push", Loss: item.LossAccess}}, report.Changes)

	_, report = w.planJSON(owner, "--previous", tempFile(t, reference+robot))
	assert.Empty(t, report.Changes, "the reference did not create the robot")

	_, err := w.byHand.CreateRobot(t.Context(), "acme", "scanner", "", nil)
	require.NoError(t, err)
	for manifest, needs := range map[string]string{
		reference + robot + strings.Replace(central, "[Reference]", "[]", 1): "needs Reference",
		reference + strings.Replace(robot, "ci", "scanner", 1) + central:     "needs Adoption",
		reference + "  quayRobots: [{name: scanner}]\n" + central + "---\napiVersion: quay.conclusionxforce.cloud/v1alpha1\nkind: QuayPullSecret\n" +
			"metadata: {name: copy, namespace: team}\nspec: {organizationRef: {name: acme}, robot: scanner}\n": "QuayPullSecret team/copy: spec.robot",
	} {
		out := w.run(manifest, "plan", "-f", "-")
		assert.NotZero(t, out.status)
		assert.Contains(t, out.stdout, needs)
	}

	assert.Zero(t, w.run(reference+robot, "validate", "-f", "-").status)
	assert.Contains(t, w.run(reference+"  quayRobots: [{name: other+ci}]\n", "validate", "-f", "-").stdout, "is not a robot of organization")
}
