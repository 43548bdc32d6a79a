package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// must unwraps a result: must(load())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// againstEachRelease fails with the lines that compare returns.
func againstEachRelease(t *testing.T, compare func(rig.Release) []string) {
	t.Helper()
	for _, release := range must(rig.Releases())(t) {
		if breaks := compare(release); len(breaks) > 0 {
			t.Errorf("this breaks release %s:\n%s", release.Commit, strings.Join(breaks, "\n"))
		}
	}
}

func TestTheGoAPIStaysAsReleased(t *testing.T) {
	t.Parallel()
	current := must(loadGoAPI(rig.Checkout()))(t)
	againstEachRelease(t, func(release rig.Release) []string {
		return goAPIBreaks(must(loadGoAPI(release.Tree))(t), current)
	})
}

func TestTheCRDsAcceptAllThatWasReleased(t *testing.T) {
	t.Parallel()
	accepted := must(parseLoosenings(must(os.ReadFile("loosenings.yaml"))(t)))(t)
	current := must(loadCRDs(rig.Checkout()))(t)
	againstEachRelease(t, func(release rig.Release) []string {
		released := must(loadCRDs(release.Tree))(t)
		require.NotEmpty(t, released)
		return crdBreaks(released, current, accepted)
	})
	if t.Failed() {
		t.Log("If a pattern or a rule only accepts more than before, record that in test/compat/loosenings.yaml.")
	}
	assert.Empty(t, accepted.unused(), "loosenings.yaml has entries that match no change")
}

func TestCommandsAndFlagsStayAsReleased(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "go", "build", "-C", rig.Path(), "-ldflags=-w", "-o", bin, "./cmd/...").CombinedOutput()
	require.NoError(t, err, "%s", output)

	for name, read := range map[string]func(program) (Surface, error){"manager": managerFlags, "kubectl-quay": pluginCommands} {
		t.Run(name, func(t *testing.T) {
			current := must(read(programAt(t.Context(), filepath.Join(bin, name))))(t)
			againstEachRelease(t, func(release rig.Release) []string {
				released := must(read(programAt(t.Context(), release.Program(name))))(t)
				require.Greater(t, len(released), 10, "the release's help was not understood: %v", released)
				return Breaks(released, current)
			})
		})
	}
}

func TestTheManagersVariablesStayAsReleased(t *testing.T) {
	t.Parallel()
	read := func(tree rig.Tree) Surface {
		return must(managerVariables(string(must(os.ReadFile(tree.Path("install.yaml")))(t))))(t)
	}
	againstEachRelease(t, func(release rig.Release) []string {
		released := read(release.Tree)
		require.NotEmpty(t, released)
		return Breaks(released, read(rig.Checkout()))
	})
}

func TestReasonsSecretKeysAndThePluginsVariablesStayInUse(t *testing.T) {
	t.Parallel()
	read := func(tree rig.Tree) vocabulary { return must(readVocabulary(os.DirFS(tree.Path())))(t) }
	againstEachRelease(t, func(release rig.Release) []string {
		promised := read(release.Tree).promised
		for _, sample := range []string{"use of ReasonConverged", "Secret key quayHost", "environment variable QUAY_HOST"} {
			require.Contains(t, promised, sample, "the scan no longer understands the release's source")
		}
		return Breaks(promised, read(rig.Checkout()).present)
	})
}
