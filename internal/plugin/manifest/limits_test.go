package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/manifest"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
)

// multiplied stands for about 100,000 values.
var multiplied = "a: &a " + schematest.List(46, "x") + "\nb: &b " + schematest.List(46, "*a") + "\nc: " + schematest.List(46, "*b") + "\n"

func TestADocumentPastALimitIsRefusedAndItsNeighboursAreRead(t *testing.T) {
	for name, c := range map[string]struct{ text, says string }{
		"aliased text":          {acme + "a: &a " + strings.Repeat("x", 10_000) + "\nb: " + schematest.List(1000, "*a"), "more than 8 MiB or 500000 values"},
		"aliases of aliases":    {acme + multiplied + "d: &d " + schematest.List(46, "*b") + "\ne: " + schematest.List(46, "*d"), "aliases written out"},
		"many values":           {acme + "a: [" + strings.Repeat("1,", 500_000) + "]", "more than 8 MiB or 500000 values"},
		"an alias in itself":    {acme + "a: &a [*a]", "nested more than 100 levels"},
		"deep nesting":          {acme + "a: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "nested more than 100 levels"},
		"nested Lists":          {strings.Repeat(`{"kind": "List", "items": [`, 12) + asJSON(t, acme) + strings.Repeat("]}", 12), "Lists are nested"},
		"text after its end":    {acme + "...\n" + configMap, "kubectl would ignore the end"},
		"lines that end in CR":  {strings.ReplaceAll(configMap+"---\n"+acme, "\n", "\r"), "kubectl would ignore the end"},
		"dashes and a lone CR":  {strings.ReplaceAll("---\n"+acme, "\n", "\r"), "must end with LF or CRLF"},
		"text after its dashes": {"--- {kind: QuayTeam}", "only a comment may follow"},
	} {
		t.Run(name, func(t *testing.T) {
			set := load(t, c.text+"\n---\n"+acme)
			require.Len(t, set.Faults, 1)
			assert.Contains(t, set.Faults[0].String(), "<stdin>:1: ")
			assert.Contains(t, set.Faults[0].Message, c.says)
			assert.Len(t, set.Resources, 1)
		})
	}
}

func TestAForeignDocumentOfAnySizeIsSkipped(t *testing.T) {
	set := load(t, configMap+"data: ["+strings.Repeat("1,", 500_000)+"]\n---\n"+configMap+"data: &a [*a]\n---\n# nothing\n---\n"+acme)
	assert.Empty(t, set.Faults)
	assert.Equal(t, 2, set.Skipped)
	assert.Len(t, set.Resources, 1)
}

func TestOrdinaryAliasesAreWrittenOut(t *testing.T) {
	set := load(t, schematest.Organization("quayTeams: [{name: devs, members: &all [alice, bob]}, {name: ops, members: *all}]"))
	require.Len(t, set.Resources, 1)
	assert.Equal(t, []string{"alice", "bob"}, set.Resources[0].Resource.(*v1alpha1.QuayOrganization).Spec.QuayTeams[1].Members)
}

func TestInputPastALimitAsAWholeIsAnError(t *testing.T) {
	aliased := acme + "a: &a " + strings.Repeat("x", 10_000) + "\nb: " + schematest.List(1000, "*a")
	commas := schematest.Organization("quayRepositories: " + schematest.List(6, "{name: r#, description: '"+strings.Repeat(",", 60_000)+"'}"))
	for says, text := range map[string]string{
		"more than 128 MiB or 4000000 values": strings.Repeat(aliased+"\n---\n", 17),
		"more than 32 MiB or 1000000 values":  strings.Repeat(commas+"---\n", 3),
		"more than 200000 documents":          strings.Repeat("---\n", 200_001),
	} {
		_, err := manifest.Load(manifest.Input{Paths: []string{"-"}, Stdin: strings.NewReader(text)})
		assert.ErrorContains(t, err, says)
	}
}

func TestFaultsAreBoundedInNumberAndLength(t *testing.T) {
	for name, text := range map[string]string{
		"values":        schematest.Organization("quayTeams: [{name: devs, members: " + schematest.List(2000, "#") + "}]"),
		"repeated keys": acme + strings.Repeat("kind: QuayTeam\n", 2000),
		"documents":     strings.Repeat("---\n]\n", 2000),
	} {
		faults := load(t, text).Faults
		require.Len(t, faults, schema.MaxFaults+1, name)
		assert.Equal(t, "<stdin>: stopped after 1000 faults; there may be more", faults[schema.MaxFaults].String())
	}
	faults := load(t, schematest.Manifest("QuayTeam", strings.Repeat("x", 100_000), "organizationRef: {name: acme}")).Faults
	require.NotEmpty(t, faults)
	assert.Less(t, len(faults[0].String()), 1500)
}

func TestARefusedValueSaysWhatToWrite(t *testing.T) {
	for fields, says := range map[string]string{
		"tags: [v1], interval: 1 month": `spec.mirror.interval: "1 month": write a period in whole numbers of s, m, h, d, w or y, such as 90m, 1d12h or 2 weeks, or a number of seconds`,
		"tags: [1.10]":                  "spec.mirror.tags[0]: must be of type string: put the number in quotes",
		"tags: 'v1,v2'":                 "spec.mirror.tags: must be of type array: write a list, such as [one, two]",
		"tags: [v1], enabled: 'true'":   "spec.mirror.enabled: must be of type boolean: write true or false, without quotes",
		"tags: [v1], interval: 1.5":     "spec.mirror.interval: must be a whole number, or have a unit",
	} {
		faults := load(t, schematest.Attachment("QuayRepository", "mirror: {source: a.test/b, robot: ci, "+fields+"}")).Faults
		require.Len(t, faults, 1)
		assert.Equal(t, "<stdin>:4: QuayRepository/item: "+says, faults[0].String())
	}
}
