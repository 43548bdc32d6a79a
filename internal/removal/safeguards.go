package removal

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

const (
	// defaultKeepRobotsFor applies where neither an organization nor its connection writes keepRobotsFor.
	defaultKeepRobotsFor api.Duration = "7d"
	// removalWindow is how long a removal counts, since a GitOps prune arrives in batches. Looser safeguards wait as long.
	removalWindow = 10 * time.Minute
	// revertGrace is how long removals go on waiting once they are few enough, since a revert arrives in batches too.
	revertGrace = 30 * time.Second
)

// safeguardsInForce returns those that apply, which a slip in the spec cannot loosen at once.
func safeguardsInForce(desired *model.Desired, managed inventory.Inventory) api.Safeguards {
	inForce := desired.Safeguards.Stricter(&managed.Safeguards.Safeguards)
	if keepFor(desired.Safeguards).Seconds() >= inForce.KeepRobotsFor.Seconds() {
		// The default may be stricter than what was written before.
		inForce.KeepRobotsFor = desired.Safeguards.KeepRobotsFor
	}
	return inForce
}

// KeepRobotsFor returns how long a robot that is removed now is kept.
func KeepRobotsFor(desired *model.Desired, managed inventory.Inventory) api.Duration {
	return keepFor(safeguardsInForce(desired, managed))
}

func keepFor(safeguards api.Safeguards) api.Duration {
	return cmp.Or(safeguards.KeepRobotsFor, defaultKeepRobotsFor)
}

// Looser reports whether new safeguards protect less than earlier ones, in any respect.
func Looser(next, earlier api.Safeguards) bool {
	unlimited := earlier.MaxRemovals != nil && (next.MaxRemovals == nil || *next.MaxRemovals > *earlier.MaxRemovals)
	return unlimited || keepFor(next).Seconds() < keepFor(earlier).Seconds()
}

// loosen lets looser safeguards apply, once ten minutes have passed in which nothing was removed and nothing waited.
func (a *Admission) loosen(wanted api.Safeguards, removes bool, now metav1.Time) {
	switch next := &a.Next; {
	case !Looser(wanted, next.Safeguards), len(a.Waiting) > 0:
		next.QuietSince = metav1.Time{}
	case next.QuietSince.IsZero(), removes:
		next.QuietSince = now
	case !now.Time.Before(next.QuietSince.Add(removalWindow)):
		next.Safeguards, next.QuietSince = wanted, metav1.Time{}
	}
}

// Deadlines returns the times at which the safeguards, the kept robots or a restore change what a plan holds.
func Deadlines(managed inventory.Inventory) []time.Time {
	return slices.AppendSeq([]time.Time{
		managed.Safeguards.QuietSince.Add(removalWindow), managed.Safeguards.FewSince.Add(revertGrace), managed.RestoredAt.Add(inventory.RestoreWindow),
	}, maps.Values(managed.Kept))
}
