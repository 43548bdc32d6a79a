package removal

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// maxRecorded bounds each list of digests in status, however many removals there are.
const maxRecorded = 1000

// tally is how a plan's new removals stand towards maxRemovals, together with the recent ones.
type tally struct {
	fresh, total int
	recent       []api.RemovalBatch
	// digests stands for them all, as far as the recent ones are listed.
	digests sets.Set[string]

	waits bool
	// These are as in api.SafeguardsStatus.
	waitingSince, fewSince metav1.Time
}

func (p *Policy) count(removals []Request, limit *api.Count) tally {
	if limit == nil || len(removals) == 0 {
		return tally{}
	}
	stored, now := p.inventory.Safeguards, p.stamp()
	// The window stands still during a wait. Otherwise the code would change, and time alone would approve.
	windowEnd := cmp.Or(stored.WaitingSince, now)
	t := tally{fresh: len(removals), digests: sets.New[string]()}
	for _, request := range removals {
		t.digests.Insert(p.digest(request.Key))
	}
	for _, batch := range stored.Recent {
		if windowEnd.Time.Before(batch.At.Add(removalWindow)) {
			t.recent, t.total = append(t.recent, batch), t.total+int(batch.More)
			t.digests.Insert(batch.Items...)
		}
	}
	t.total += t.digests.Len()

	switch fewSince := cmp.Or(stored.FewSince, now); {
	case t.total > int(*limit), !stored.WaitingSince.IsZero() && p.observed.Faulted(): // A fault that hides some of them must not end a wait.
		t.waits, t.waitingSince = true, windowEnd
	case !stored.WaitingSince.IsZero() && now.Time.Before(fewSince.Add(revertGrace)):
		t.waits, t.waitingSince, t.fewSince = true, windowEnd, fewSince
	}
	return t
}

// withBatch adds removals to the recent ones. Those for which status has no room are only counted.
func withBatch(recent []api.RemovalBatch, digests []string, at metav1.Time) []api.RemovalBatch {
	room := maxRecorded
	for _, batch := range recent {
		room -= len(batch.Items)
	}
	listed := digests[:min(len(digests), max(room, 0))]
	return append(recent, api.RemovalBatch{At: at, Items: listed, More: int32(len(digests) - len(listed))})
}
