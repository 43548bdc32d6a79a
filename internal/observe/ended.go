package observe

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Ended returns a test for the robots that are known to be deleted or given up, once the plan for this observation has had its outcome.
func (o Observation) Ended(outcome *action.Outcome) func(item.Key) bool {
	removed := map[item.Key]bool{}
	for _, change := range outcome.Made {
		removed[change.Key] = change.Verb == item.Remove
	}
	return func(key item.Key) bool {
		absent := !o.Observed.IsUnknown(key) && !o.Observed.Has(key) && !outcome.Inventory.Has(key)
		return key.Kind == api.KindRobot && (removed[key] || absent || outcome.Inventory.GivenUp(key.Name))
	}
}
