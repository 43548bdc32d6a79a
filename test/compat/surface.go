// Package compat finds what this code breaks of a release: its CRDs, what it stored, its Events and its metrics.
// It reads both sides in the same way, so nothing here lists what a release has.
//
// Its own tests compare the CRDs. The upgrade test in test/e2e compares the rest.
package compat

import (
	"fmt"
	"maps"
	"slices"
)

// Surface is what users can rely on. It maps a thing, such as a metric, to the details that must not
// change, such as the metric's labels. The details are empty if the thing only has to exist.
type Surface map[string]string

// Breaks returns a line for each thing that is gone or has changed. New things are no break.
func Breaks(released, current Surface) []string {
	var breaks []string
	for _, thing := range slices.Sorted(maps.Keys(released)) {
		if details, exists := current[thing]; !exists {
			breaks = append(breaks, thing+": gone")
		} else if details != released[thing] {
			breaks = append(breaks, fmt.Sprintf("%s: was [%s], is now [%s]", thing, released[thing], details))
		}
	}
	return breaks
}
