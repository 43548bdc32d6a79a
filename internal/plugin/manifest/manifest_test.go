package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/manifest"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
)

const acme = `apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: acme
spec:
  quaySecret: {name: quay-secret}
  quayTeams:
    - name: devs
      description: |
        Développeurs
        ---
      role: creator
`

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"

func load(t *testing.T, text string) manifest.Set {
	t.Helper()
	set, err := manifest.Load(manifest.Input{Paths: []string{"-"}, Stdin: strings.NewReader(text)})
	require.NoError(t, err)
	return set
}

func asJSON(t *testing.T, text string) string {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return string(encoded)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(acme)
	require.NoError(t, err)
	want := load(t, acme).Resources[0].Resource
	require.Equal(t, "Développeurs\n---\n", *want.(*v1alpha1.QuayOrganization).Spec.QuayTeams[0].Description)

	for name, text := range map[string]string{
		"CRLF":                strings.ReplaceAll("---\n"+configMap+"---\n"+acme, "\n", "\r\n"),
		"a byte-order mark":   "\ufeff" + acme,
		"UTF-16":              utf16,
		"no final newline":    strings.TrimSpace(acme),
		"empty documents":     "# header\n---\n---\n" + acme + "--- # end\n",
		"other kinds":         configMap + "---\n- a list\n---\nkind: QuayRegistry\napiVersion: quay.redhat.com/v1\n---\n" + acme,
		"JSON":                "\ufeff\t" + asJSON(t, acme) + "\r\n",
		"a stream of JSON":    asJSON(t, configMap) + "\n" + asJSON(t, acme),
		"JSON among YAML":     asJSON(t, configMap) + "\n---\n" + acme,
		"a List":              `{"apiVersion": "v1", "kind": "List", "items": [` + asJSON(t, configMap) + "," + asJSON(t, acme) + "]}",
		"another case":        strings.Replace(acme, "creator", "Creator", 1),
		"an overridden merge": strings.Replace(acme, "- name: devs", "- <<: {name: other}\n      name: devs", 1),
	} {
		t.Run(name, func(t *testing.T) {
			set := load(t, text)
			require.Empty(t, set.Faults)
			require.Len(t, set.Resources, 1)
			assert.Equal(t, want, set.Resources[0].Resource)
		})
	}
}

func TestAFaultNamesFileLineAndField(t *testing.T) {
	const before = "---\n" + configMap + "---\n" // five lines
	edit := func(old, replacement string) string { return before + strings.Replace(acme, old, replacement, 1) }
	for name, c := range map[string]struct{ text, want string }{
		"a wrong value":                  {edit("creator", "owner"), `<stdin>:17: QuayOrganization/acme: spec.quayTeams[0].role: "owner": write one of member, creator, admin`},
		"the same with CRLF":             {strings.ReplaceAll(edit("creator", "owner"), "\n", "\r\n"), "<stdin>:17: "},
		"an unknown field":               {edit("role:", "rol:"), "<stdin>:17: QuayOrganization/acme: spec.quayTeams[0].rol: unknown field"},
		"a missing field":                {edit("{name: quay-secret}", "{}"), "<stdin>:11: QuayOrganization/acme: spec.quaySecret.name: Required value"},
		"what the operator checks":       {before + acme + "  quayRobots:\n    - name: other+ci\n", `<stdin>:19: QuayOrganization/acme: spec.quayRobots[0].name: "other+ci" is not a robot`},
		"a repeated key":                 {before + acme + "  quayTeams: []\n", `<stdin>:18: mapping key "quayTeams" already defined at line 12`},
		"broken YAML":                    {edit("  name: acme", "  name: a: b"), "<stdin>:9: mapping values are not allowed"},
		"a tab":                          {edit("  name: acme", "\tname: acme"), "<stdin>:9: found character that cannot start any token, such as a tab"},
		"a no-break space":               {edit("kind: ", "kind:\u00a0"), "line 7 has a no-break space"},
		"a comment in JSON":              {"{\n  // acme\n  \"kind\": \"QuayTeam\" \"a\"}", "line 2 has a // comment"},
		"a repeated key beside an emoji": {`{"kind": "QuayTeam", "a": "\ud83d\ude00",` + "\n" + `"a": 1}`, `<stdin>:2: mapping key "a" already defined at line 1`},
		"a missing separator":            {acme + "kind: ConfigMap\napiVersion: v1\n", "already defined"},
		"a misspelt group":               {edit("quay.conclusion", "quay.conclusions"), "<stdin>:6: QuayOrganization/acme: apiVersion: Unsupported value"},
		"a misspelt kind":                {edit("QuayOrganization", "QuayOrganisation"), "<stdin>:7: QuayOrganisation/acme: kind: Unsupported value"},
		"an item of a List":              {"kind: List\nitems:\n- " + asJSON(t, configMap) + "\n- " + asJSON(t, strings.Replace(acme, "creator", "x", 1)), "<stdin>:4: QuayOrganization/acme: spec.quayTeams[0].role"},
		"an unquoted password":           {acme + "  quayUsers: [{username: bob, password: *hunter2}]\n", "<stdin>:1: yaml: unknown anchor; quote values"},
		"more than a cluster stores": {
			schematest.Organization("quayRepositories: " + schematest.List(30, "{name: r#, description: "+strings.Repeat("x", 60000)+"}")),
			"<stdin>:1: QuayOrganization/acme: is 1758 KiB as JSON"},
		"a foreign robot of an organization in the input": {
			schematest.Attachment("QuayRobot", "name: other+ci") + "---\n" + acme, "<stdin>:4: QuayRobot/item: spec.name: "},
	} {
		t.Run(name, func(t *testing.T) {
			set := load(t, c.text)
			require.NotEmpty(t, set.Faults)
			assert.Contains(t, set.Faults[0].String(), c.want)
			assert.NotContains(t, set.Faults[0].String(), "hunter2")
		})
	}
}

func TestAWholeNumberMayHaveAPoint(t *testing.T) {
	text := asJSON(t, schematest.Organization("quayPrune: [{method: tags, value: 20}]"))
	set := load(t, strings.Replace(text, ":20", ":20.0", 1))
	require.Len(t, set.Resources, 1)
	assert.Equal(t, load(t, text).Resources[0].Resource, set.Resources[0].Resource)
}

func TestARobotsPrefixIsNotJudgedWithoutItsOrganization(t *testing.T) {
	assert.Empty(t, load(t, schematest.Attachment("QuayRepository", "perms: [{name: acme_corp+ci}]")).Faults)
}

func TestRepeatsAreFoundWithinANamespace(t *testing.T) {
	elsewhere := strings.Replace(acme, "metadata:", "metadata:\n  namespace: other", 1)
	assert.Empty(t, load(t, acme+"---\n"+elsewhere).Repeats())
	assert.Len(t, load(t, acme+"---\n"+acme).Repeats(), 1)
}

func TestDirectoriesAreReadAsKubectlReadsThem(t *testing.T) {
	dir := t.TempDir()
	for _, file := range []string{"a.yaml", "b.yml", "c.json", "d.txt", "sub/e.yaml", ".git/f.yaml"} {
		path := filepath.Join(dir, file)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(asJSON(t, acme)), 0o600))
	}
	for recursive, want := range map[bool]int{false: 3, true: 4} {
		set, err := manifest.Load(manifest.Input{Paths: []string{dir, filepath.Join(dir, "a.yaml")}, Recursive: recursive})
		require.NoError(t, err)
		assert.Len(t, set.Resources, want)
	}
	_, err := manifest.Load(manifest.Input{Paths: []string{filepath.Join(dir, "missing.yaml")}})
	assert.ErrorIs(t, err, os.ErrNotExist)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := manifest.Load(manifest.Input{Paths: []string{"-"}, Stdin: endless{}})
	assert.ErrorContains(t, err, "larger than 64 MiB")
}
