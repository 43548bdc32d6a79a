package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestAPlanShowsWhatLeavesASpecThatWasSuspended(t *testing.T) {
	const (
		bare  = "apiVersion: quay.conclusionxforce.cloud/v1alpha1\nkind: QuayOrganization\nmetadata: {name: acme, namespace: team}\nspec:\n  quaySecret: {name: quay}\n"
		robot = "  quayRobots: [{name: ci}]\n"
	)
	w := newWorld(t, quaytest.Options{})
	w.apply(bare + robot)
	out := w.run(bare, "plan", "-f", "-", "--previous", tempFile(t, bare+robot+"  suspend: true\n"))
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stdout, `- robot "ci"`)
}

func TestAPlanShowsAPolicyThatChangesWhileTheResourceIsIdle(t *testing.T) {
	const head = "apiVersion: quay.conclusionxforce.cloud/v1alpha1\nkind: QuayOrganization\nmetadata: {name: acme, namespace: team}\nspec:\n  quaySecret: {name: quay}\n"
	const before = head + "  safeguards: {maxRemovals: 1}\n  quayRobots: [{name: ci}]\n"
	w := newWorld(t, quaytest.Options{})
	w.apply(before)
	for _, idle := range []string{"  suspend: true\n", "  mode: Reference\n"} {
		out := w.run(head+idle+"  deletionPolicy: Delete\n  quayRobots: [{name: ci, shareWith: {}}]\n", "plan", "-f", "-", "--previous", tempFile(t, before))
		assert.Equal(t, 1, out.status, out.stderr)
		for _, says := range []string{"deleting the resource will delete images", "looser", "no namespace to every namespace"} {
			assert.Contains(t, out.stdout, says, idle)
		}
	}
}
