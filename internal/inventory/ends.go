package inventory

import (
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// EndsBy reports whether a managed item has an end, which is no later than a time.
func (i Inventory) EndsBy(key item.Key, at time.Time) bool {
	end, temporary := i.Ends[key]
	return temporary && i.Has(key) && !end.After(at)
}

// FirstEnd returns when the first managed item or overlap ends, or the zero time.
func (i Inventory) FirstEnd() time.Time {
	var ends []time.Time
	for key, end := range i.Ends {
		if i.Has(key) {
			ends = append(ends, end)
		}
	}
	for _, token := range i.Tokens {
		if !token.Overlap.EndsAt.IsZero() {
			ends = append(ends, token.Overlap.EndsAt.Time)
		}
	}
	if len(ends) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(ends, time.Time.Compare)
}

// After returns the inventory once all that ends by a time has lost its access.
func (i Inventory) After(at time.Time) Inventory {
	rest := i.Clone()
	for key := range i.Ends {
		if !i.EndsBy(key, at) {
			continue
		}
		// A robot or team may still be in Quay, for a later plan to remove.
		if delete(rest.Ends, key); key.Kind != api.KindRobot && key.Kind != api.KindTeam {
			rest.Forget(key)
		}
	}
	for robot, token := range i.Tokens {
		if !token.Overlap.EndsAt.After(at) {
			token.Overlap = api.Overlap{}
			rest.Tokens[robot] = token
		}
	}
	return rest
}
