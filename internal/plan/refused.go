package plan

import (
	"fmt"
	"slices"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// skipRefused turns the changes that were futile a short while ago into problems, as if they had failed again.
func (p *planner) skipRefused() {
	p.Changes = slices.DeleteFunc(p.Changes, func(change *action.Change) bool {
		change.Attempt = item.Digest(fmt.Sprint(change, p.Desired.Revisions[item.Key{}], p.Desired.Revisions[change.Key.Root()], p.Desired.WriteOnly[change.Key].Fingerprint))
		refused, cause := action.StillRefused(p.Inventory, change, p.Now)
		if cause == nil {
			return false
		}
		p.raise(change.Key, cause)
		p.Intent.Refused = append(p.Intent.Refused, refused)
		p.retain(change.Key)
		return true
	})
	slices.SortFunc(p.Intent.Refused, action.CompareRefused)
}
