package plan

import (
	"maps"
	"slices"
)

func sortedKeys[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }
