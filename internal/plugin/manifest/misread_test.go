package manifest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/manifest"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
)

func repositories(entries string) string {
	return schematest.Organization("quayRepositories: [&usual {name: web, visibility: public}, &derived {<<: *usual, name: api}, " + entries + "]")
}

func TestWhatKubectlReadsDifferentlyFromItsAuthorIsRefused(t *testing.T) {
	for entry, says := range map[string]string{
		"{visibility: private, <<: *usual, name: db}":                `merge replace "visibility" of line 4`,
		"{visibility: private, <<: *derived, name: db}":              `merge replace "visibility"`,
		"{visibility: private, <<: [{name: db}, *usual]}":            `merge replace "visibility"`,
		"{perms: [], <<: {perms: [{name: bob}]}, name: db}":          `merge replace "perms"`,
		"{name: db, &key visibility: private, *key : public}":        `"visibility" already defined`,
		"{name: db, prune: [{method: tags, value: 020}]}":            "as octal",
		"{<<: {name: db, visibility: private}, <<: *usual, name: x}": `"<<" already defined`,
	} {
		set := load(t, repositories(entry))
		require.Len(t, set.Faults, 1, entry)
		assert.Contains(t, set.Faults[0].Message, says)
		assert.Empty(t, set.Resources)
	}
}

func TestOrdinaryMergesPass(t *testing.T) {
	for entry, want := range map[string]v1alpha1.Visibility{
		"{<<: *usual, name: db, visibility: private}":     v1alpha1.VisibilityPrivate,
		"{name: db, <<: {visibility: public}}":            v1alpha1.VisibilityPublic,
		"{visibility: public, <<: *usual, name: db}":      v1alpha1.VisibilityPublic,
		"{<<: [{visibility: private}, *usual], name: db}": v1alpha1.VisibilityPrivate,
	} {
		set := load(t, repositories(entry))
		require.Len(t, set.Resources, 1, "%s: %v", entry, set.Faults)
		assert.Equal(t, want, set.Resources[0].Resource.(*v1alpha1.QuayOrganization).Spec.QuayRepositories[2].Visibility, entry)
	}
}

func TestAnotherKindMayHaveOctalNumbers(t *testing.T) {
	assert.Empty(t, load(t, "kind: List\nitems:\n- {kind: Pod, defaultMode: 0644}\n- "+asJSON(t, acme)).Faults)
}

func TestKustomizesPatchesAreSkippedButNotPlanned(t *testing.T) {
	dir, patch := t.TempDir(), schematest.Manifest("QuayOrganization", "acme", "quayTeams: [{name: devs, $patch: delete}]")
	for file, text := range map[string]string{
		"base/acme.yaml":          acme,
		"base/kustomization.yaml": "resources: [acme.yaml]",
		"prod/kustomization.yml":  "resources: [../base]\npatches: [{path: ./patches/teams.yaml}, {patch: 'kind: QuayTeam'}]",
		"prod/patches/teams.yaml": patch,
		"test/Kustomization":      "resources: [../base]\npatchesStrategicMerge: [teams.yaml]",
		"test/teams.yaml":         patch,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
	}
	set, err := manifest.Load(manifest.Input{Paths: []string{dir}, Recursive: true, Offline: true})
	require.NoError(t, err)
	assert.Empty(t, set.Faults)
	assert.Len(t, set.Resources, 1)
	require.Len(t, set.Notes, 2)
	assert.Contains(t, set.Notes[0].String(), filepath.Join("patches", "teams.yaml")+":1: skipped, as a patch of ")

	set, err = manifest.Load(manifest.Input{Paths: []string{dir}, Recursive: true})
	require.NoError(t, err)
	require.Len(t, set.Faults, 2)
	assert.Contains(t, set.Faults[0].Message, "kustomize build")
}
