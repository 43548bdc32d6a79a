package meter

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func toLength(team, description string) string { return fmt.Sprint(team, len(description)) }

func TestScannerAbridgesOnlyDescriptionsHoweverTheTextArrives(t *testing.T) {
	const text = `{"teams": {"devs": {"avatar": {"name": "description"}, "description" : "a\\\"\ud83d\ude00\\", "name": "[{,\""}},
		"list": ["description", "kept", {"description": "\u00e9"}, {"description": null, "x": "kept"}]}`
	const want = `{"teams": {"devs": {"avatar": {"name": "description"}, "description": "devs8", "name": "[{,\""}},
		"list": ["description", "kept", {"description": "2"}, {"description": null, "x": "kept"}]}`
	for size := 1; size <= len(text); size++ {
		s := Scanner{Abridge: toLength}
		for chunk := range slices.Chunk([]byte(text), size) {
			s.Add(chunk)
		}
		require.JSONEq(t, want, string(s.Text))
		require.EqualValues(t, 4*EntryCost+10*fieldCost, s.Cost)
	}
}

func FuzzScannerKeepsATextValidOrInvalid(f *testing.F) {
	for _, seed := range []string{`{"description":"a\x"}`, `]},:"description":"a"`, `{"a":{"description":"b"},"description":"c"}`, `[:"a"]`, `{"description":"a""b"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		s := Scanner{Abridge: toLength}
		s.Add(text)
		require.Equal(t, json.Valid(text), json.Valid(s.Text))
	})
}
