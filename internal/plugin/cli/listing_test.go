package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/plugin/audit"
)

type countingWriter struct{ writes, bytes int }

func (c *countingWriter) Write(text []byte) (int, error) {
	c.writes, c.bytes = c.writes+1, c.bytes+len(text)
	return len(text), nil
}

func TestAListingIsWrittenAsItComesAndInLargePieces(t *testing.T) {
	report := accessEntry{Access: slices.Values(slices.Repeat([]audit.Access{{Name: "alice"}}, 2*alignedRows))}
	for _, format := range []string{"table", "csv", "json"} {
		var out countingWriter
		list := newListing(&out, &choice{chosen: format}, "A", "B")
		require.NoError(t, list.add(report))
		early := out.bytes
		require.NoError(t, list.close())
		assert.Less(t, out.bytes-early, 100, format)
		assert.Greater(t, out.bytes/out.writes, 10_000, format)
	}
}

func TestProgressTakesTurnsWithOtherOutput(t *testing.T) {
	var screen strings.Builder
	p := &progress{out: &screen}
	other := besideProgress{p, &screen}
	p.add(2, 0, 0)
	fmt.Fprint(other, "half")
	p.add(0, 0, 1)
	fmt.Fprint(other, " a line\n")
	p.add(0, 1, 1)
	p.end()
	p.add(0, 0, 1)
	assert.Equal(t, []string{"Read 0 of 2 organizations, in 0 requests", "half a line\nRead 1 of 2 organizations, in 2 requests", ""}, strings.Split(screen.String(), "\r\x1b[K"))
}
