package compat

import (
	"os"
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

func TestTheCRDsAcceptAllThatWasReleased(t *testing.T) {
	t.Parallel()
	accepted := must(parseLoosenings(must(os.ReadFile("loosenings.yaml"))(t)))(t)
	current := must(loadCRDs(rig.Checkout()))(t)
	for _, release := range must(rig.Releases())(t) {
		released := must(loadCRDs(release.Tree))(t)
		require.NotEmpty(t, released)
		if breaks := crdBreaks(released, current, accepted); len(breaks) > 0 {
			t.Errorf("this breaks release %s:\n%s", release.Commit, strings.Join(breaks, "\n"))
		}
	}
	if t.Failed() {
		t.Log("If a pattern or a rule only accepts more than before, record that in test/compat/loosenings.yaml.")
	}
	assert.Empty(t, accepted.unused(), "loosenings.yaml has entries that match no change")
}
