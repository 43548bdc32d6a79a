package organization

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// doubtTime is how much later Quay is read again, after a reply that contradicts status.
const doubtTime = 10 * time.Second

// doubts holds when each standing contradiction was first read. The second read is believed, whatever it says.
type doubts map[item.Key]time.Time

// ofClaim stands for the claim as a whole.
var ofClaim = item.Key{Kind: api.KindMarker}

// doubt returns those of the contradicted items that a read from this time cannot settle, and when one can.
// An item that could not be made is known to be missing.
func (m *memories) doubt(name types.NamespacedName, contradicted []item.Key, readAt time.Time) (doubted []item.Key, until time.Time) {
	m.update(name, func(last *memory) {
		standing := doubts{}
		for _, key := range contradicted {
			standing[key] = cmp.Or(last.doubts[key], time.Now())
			if ends := standing[key].Add(doubtTime); readAt.Before(ends) && !last.failures.Unmade(key) {
				doubted, until = append(doubted, key), slices.MaxFunc([]time.Time{until, ends}, time.Time.Compare)
			}
		}
		last.doubts = standing
	})
	return doubted, until
}

// doubtClaim is doubt for a claim that Quay contradicts. Everything depends on it, so it ends the pass.
func (m *memories) doubtClaim(name types.NamespacedName, contradicted bool, readAt time.Time) (until time.Time, err error) {
	if !contradicted {
		return until, nil
	}
	if doubted, until := m.doubt(name, []item.Key{ofClaim}, readAt); len(doubted) > 0 {
		return until, model.Doubt
	}
	return until, nil
}

// resolve forgets the contradictions that an outcome has dealt with, so that the next one of the same item is doubted afresh.
func (m *memories) resolve(name types.NamespacedName, outcome *action.Outcome) {
	if outcome.Halted != nil || outcome.Superseded != nil {
		return
	}
	open := map[item.Key]bool{}
	for _, failure := range slices.Concat(outcome.Problems, outcome.Unknown) {
		open[failure.Key], open[failure.Key.Root()] = true, true
	}
	m.update(name, func(last *memory) {
		maps.DeleteFunc(last.doubts, func(key item.Key, _ time.Time) bool { return !open[key] && !open[key.Root()] })
	})
}
