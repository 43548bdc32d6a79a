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
