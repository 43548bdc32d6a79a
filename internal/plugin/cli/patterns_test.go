package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestValidateRefusesATagPatternThatQuayWouldMisread(t *testing.T) {
	const (
		header       = "apiVersion: quay.conclusionxforce.cloud/v1alpha1\nmetadata: {name: acme}\n"
		organization = header + "kind: QuayOrganization\nspec:\n  quaySecret: {name: quay}\n"
		repository   = header + "kind: QuayRepository\nspec:\n  organizationRef: {name: acme}\n"
		connection   = header + "kind: QuayConnection\nspec:\n  secretRef: {namespace: quay, name: quay}\n"
	)
	w := newWorld(t, quaytest.Options{})
	// In each case, the pattern stands on line 8.
	for _, tc := range []struct{ start, list, field, write string }{
		{organization, "quayPrune: [{method: tags, value: 5,\n\nKEY}]", "QuayOrganization/acme: spec.quayPrune[0]", "^v"},
		{organization, "quayImmutability: [{tagPattern: stable}, {\n\nKEY}]", "QuayOrganization/acme: spec.quayImmutability[1]", "v.*"},
		{organization, "quayRepositories: [{name: web}, {name: api,\nprune: [{method: tags, value: 5,\nKEY}]}]", "QuayOrganization/acme: spec.quayRepositories[1].prune[0]", "^v"},
		{organization, "quayRepositories: [{name: web,\nimmutability: [{\nKEY}]}]", "QuayOrganization/acme: spec.quayRepositories[0].immutability[0]", "v.*"},
		{repository, "prune: [{method: tags, value: 5,\n\nKEY}]", "QuayRepository/acme: spec.prune[0]", "^v"},
		{repository, "immutability: [{\n\nKEY}]", "QuayRepository/acme: spec.immutability[0]", "v.*"},
		{connection, "baseline: {quayPrune: [{method: tags, value: 5,\n\nKEY}]}", "QuayConnection/acme: spec.baseline.quayPrune[0]", "^v"},
	} {
		for _, key := range []string{"tagPattern", "tag_pattern"} {
			t.Run(tc.field+"."+key, func(t *testing.T) {
				file := func(pattern string) string {
					return tc.start + "  " + strings.NewReplacer("\n", "\n    ", "KEY", key+`: " `+pattern+` "`).Replace(tc.list) + "\n"
				}
				out := w.run(file("v*"), "validate", "-f", "-")
				assert.Equal(t, 1, out.status)
				assert.Contains(t, out.stdout, "<stdin>:8: "+tc.field+"."+key+": `v*` is no glob to Quay")
				assert.Contains(t, out.stdout, "; write "+tc.write+"\n0 valid resources, 1 fault.\n")

				assert.Equal(t, outcome{stdout: "1 valid resource, 0 faults.\n"}, w.run(file(tc.write), "validate", "-f", "-"))
				assert.Zero(t, w.run(file("v*"), "validate", "--stored", "-f", "-").status, "OLM accepts it")
			})
		}
	}
}

func TestAMisreadPatternThatQuayHasIsExportedAndPlanned(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	ctx, c := t.Context(), w.byHand
	require.NoError(t, c.CreateOrganization(ctx, "acme", ""))
	require.NoError(t, failure(c.CreatePrunePolicy(ctx, "acme", "",
		quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: "5", TagPattern: "pr-*", TagPatternMatches: true})))

	exported := w.run("", "export", "acme")
	require.Zero(t, exported.status, exported.stderr)
	assert.Contains(t, exported.stdout, "pr-*")

	status, report := w.planJSON(exported.stdout)
	assert.Zero(t, status, "%+v", report)
	assert.Empty(t, report.Changes)

	assert.Contains(t, w.run(exported.stdout, "validate", "-f", "-").stdout, "; write ^pr-\n")
}
