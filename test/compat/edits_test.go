package compat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// edit changes a small sample of a release. want is a part of the break that it causes, or empty if it is harmless.
type edit struct{ name, from, to, want string }

// tryEdits shows that a comparison can fail, and that it lets harmless changes through.
func tryEdits(t *testing.T, sample string, edits []edit, compare func(t *testing.T, released, current string) []string) {
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			require.Contains(t, sample, e.from)
			breaks := compare(t, sample, strings.Replace(sample, e.from, e.to, 1))
			if e.want == "" {
				assert.Empty(t, breaks)
			} else {
				assert.Contains(t, strings.Join(breaks, "\n"), e.want)
			}
		})
	}
}

// bySurface makes a comparison of a way to read one side.
func bySurface(read func(t *testing.T, text string) Surface) func(*testing.T, string, string) []string {
	return func(t *testing.T, released, current string) []string {
		return Breaks(read(t, released), read(t, current))
	}
}
