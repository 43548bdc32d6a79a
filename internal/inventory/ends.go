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

// Deadlines returns when each managed item and each overlap ends, in order, without those that have lapsed.
func (i Inventory) Deadlines() (ends []time.Time) {
	for key, end := range i.Ends {
		if i.Has(key) {
			ends = append(ends, end)
		}
	}
	for _, token := range i.Tokens {
		ends = append(ends, token.Overlap.EndsAt.Time)
	}
	slices.SortFunc(ends, time.Time.Compare)
	return slices.DeleteFunc(ends, func(end time.Time) bool { return !end.After(i.LapsedUntil) })
}

// Lapsed returns the inventory once all that ends by a time has lost its access, and the teams among gone are deleted.
// It keeps a robot and its end, for a later plan to remove it.
func (i Inventory) Lapsed(at time.Time, gone map[item.Key]bool) Inventory {
	rest := i.Clone()
	rest.LapsedUntil = at
	isDeleted := func(key item.Key) bool { return key.Kind == api.KindTeam && gone[key] }
	for key := range i.Items {
		isPrincipal := key.Kind == api.KindRobot || key.Kind == api.KindTeam
		if isDeleted(key.Root()) || isDeleted(item.GranteeAt(key).Key()) || i.EndsBy(key, at) && !isPrincipal {
			rest.Forget(key)
		}
	}
	return rest
}
