package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

const (
	// removalWindow is how long a removal counts, since a GitOps prune arrives in batches. Looser safeguards wait as long.
	removalWindow = 10 * time.Minute
	// revertGrace is how long removals go on waiting once they are few enough, since a revert arrives in batches too.
	revertGrace = 30 * time.Second
	// maxUsedApprovals bounds the list in status.
	maxUsedApprovals = 100
)

// Admission is what the safeguards make of the removals that are asked for.
type Admission struct {
	// Waiting holds the counted items whose removal waits for approval, in order.
	Waiting []item.Key
	// Code approves them. It is also set when the annotation has just done so, which Approved counts.
	Code     string
	Approved int
	// Limit is the maxRemovals in force, and Counted the number that was held against it.
	Limit, Counted int
	// Prunes is how many of Waiting are the baseline's prune policies, which wait whatever the limit.
	Prunes int
	// Uncounted is set if the organization was too large to read, so that there may be more removals than are known.
	Uncounted bool

	next api.SafeguardsStatus
}

// Pending lists what waits, each counted item once.
func (a Admission) Pending() (changes []*Change) {
	for _, key := range a.Waiting {
		verb := item.Remove
		if key.Kind == api.KindPrunePolicy {
			verb = item.Add // It is the baseline's, or replaces a narrower one.
		}
		changes = append(changes, &Change{Verb: verb, Key: key})
	}
	return changes
}

// Problem is nil unless removals wait.
func (a Admission) Problem() *problem.Problem {
	if len(a.Waiting) == 0 {
		return nil
	}
	const prunes = "the prune policies of the connection's baseline would delete tags, and this organization was adopted or had its own"
	approve := fmt.Sprintf("the annotation %s=%s on the QuayOrganization", api.ApproveAnnotation, a.Code)
	removals := len(a.Waiting) - a.Prunes
	if removals == 0 {
		return problem.Stall(api.ReasonApprovalRequired, prunes).Advise(problem.Advice("status.pendingChanges lists them. Declare your own in quayPrune, or approve them with " + approve))
	}
	cause := fmt.Sprintf("%d of the %d removals of the last ten minutes wait, since safeguards.maxRemovals is %d", removals, a.Counted, a.Limit)
	if a.Uncounted {
		cause = fmt.Sprintf("under safeguards.maxRemovals, removals that cannot be counted all wait (%d now)", removals)
	} else if a.Counted <= a.Limit {
		cause = fmt.Sprintf("%d removals still wait, and go ahead within %s unless they are reverted too", removals, revertGrace)
	}
	if a.Prunes > 0 {
		cause += ". Also, " + prunes
	}
	return problem.Stall(api.ReasonApprovalRequired, "%s", cause).Advise(problem.Advice("status.pendingChanges lists them. Revert the change, or approve it with " + approve))
}

// inForce returns the safeguards that apply, which a slip in the spec cannot loosen at once.
func inForce(d *model.Desired, inventory inventory.Inventory) api.Safeguards {
	return d.Safeguards.Stricter(&inventory.Safeguards.Safeguards)
}

// admit decides which of the counted removals wait. An earlier approval lasts for those that are still asked for.
// prunes are baseline prune policies. They always need approval, and do not count toward maxRemovals.
func admit(desired *model.Desired, inventory inventory.Inventory, counted, asked map[item.Key]bool, now time.Time, prunes ...item.Key) Admission {
	stored, stamp := inventory.Safeguards, metav1.NewTime(now).Rfc3339Copy()
	a := Admission{next: api.SafeguardsStatus{
		Safeguards: inForce(desired, inventory), QuietSince: stored.QuietSince, Recent: stored.Recent, UsedApprovals: stored.UsedApprovals,
	}}
	approved := setOf(stored.Approved)
	var fresh []item.Key
	for _, key := range slices.SortedFunc(maps.Keys(asked), item.Key.Compare) {
		if approved[digest(key)] {
			a.next.Approved = append(a.next.Approved, digest(key))
		} else if counted[key] {
			fresh = append(fresh, key)
		}
	}
	if len(fresh) > 0 && a.next.MaxRemovals != nil {
		a.count(desired, stored, fresh, prunes, stamp)
	}
	switch {
	case desired.Safeguards.AsStrictAs(a.next.Safeguards), len(a.Waiting) > 0:
		a.next.QuietSince = metav1.Time{}
	case a.next.QuietSince.IsZero(), len(fresh) > 0:
		a.next.QuietSince = stamp
	case !now.Before(a.next.QuietSince.Add(removalWindow)):
		a.next.Safeguards, a.next.QuietSince = desired.Safeguards, metav1.Time{}
	}
	if a.next.MaxRemovals == nil {
		a.next.Recent, a.next.Approved = nil, nil
		if len(desired.Baseline.QuayPrune) == 0 && !inventory.Has(ownPrune) {
			a.next.UsedApprovals = nil
		}
	}
	if len(prunes) > 0 {
		a.consent(desired, prunes)
	}
	return a
}

// consent makes prune policies wait for approval. If removals wait too, one code approves both.
func (a *Admission) consent(desired *model.Desired, prunes []item.Key) {
	if a.Code == "" {
		if a.Code = approvalCode(desired.Name, digests(prunes), a.next.UsedApprovals); a.Code == desired.Approval {
			a.useCode()
		}
	}
	if a.Code == desired.Approval {
		a.Approved += len(prunes)
	} else {
		a.Waiting, a.Prunes = slices.Concat(a.Waiting, prunes), len(prunes)
	}
}

func (a *Admission) useCode() {
	used := a.next.UsedApprovals
	a.next.UsedApprovals = slices.Concat(used[max(len(used)+1-maxUsedApprovals, 0):], []string{a.Code})
}

func digests(keys []item.Key) (all []string) {
	for _, key := range keys {
		all = append(all, digest(key))
	}
	return all
}

// count holds fresh removals against the limit, together with the recent ones.
func (a *Admission) count(desired *model.Desired, stored api.SafeguardsStatus, fresh, prunes []item.Key, now metav1.Time) {
	// The window stands still during a wait. Otherwise the code would change, and time alone would approve.
	windowEnd := *cmp.Or(unlessZero(stored.WaitingSince), &now)
	recent := slices.DeleteFunc(slices.Clone(stored.Recent), func(batch api.RemovalBatch) bool { return !windowEnd.Time.Before(batch.At.Add(removalWindow)) })
	batch := api.RemovalBatch{At: now, Items: digests(fresh)}
	all := slices.Clone(batch.Items)
	for _, earlier := range recent {
		all = append(all, earlier.Items...)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	a.Limit, a.Counted = int(*a.next.MaxRemovals), len(all)
	code, few := approvalCode(desired.Name, slices.Concat(all, digests(prunes)), stored.UsedApprovals), a.Counted <= a.Limit
	fewSince := *cmp.Or(unlessZero(stored.FewSince), &now)
	switch {
	case desired.Approval == code:
		a.Code, a.Approved = code, len(fresh)
		a.useCode()
	case !few || !stored.WaitingSince.IsZero() && now.Time.Before(fewSince.Add(revertGrace)):
		a.Code, a.Waiting, a.next.WaitingSince = code, fresh, windowEnd
		if few {
			a.next.FewSince = fewSince
		}
		return
	}
	a.next.Recent, a.next.Approved = slices.Concat(recent, []api.RemovalBatch{batch}), slices.Concat(a.next.Approved, batch.Items)
}

// approvalCode is made of letters, so that YAML never takes it for a number. The same removals get another code once theirs has been used.
func approvalCode(org string, removals, used []string) string {
	const hexDigits, letters, length = "0123456789abcdef", "bcdfghjkmnpqrstv", 10
	code := func(salt string) string {
		return strings.Map(func(digit rune) rune { return rune(letters[strings.IndexRune(hexDigits, digit)]) }, item.Digest(fmt.Sprint(org, removals, salt))[:length])
	}
	next := code("")
	for slices.Contains(used, next) {
		next = code(next)
	}
	return next
}

// digest stands for an item in status, where thousands must fit.
func digest(k item.Key) string { return item.Digest(k.String())[:12] }

// Done takes a removal that has been made off the approved ones, so that the same removal needs approval again.
func Done(i *inventory.Inventory, change *Change) {
	if change.Counts == change.Key {
		done := digest(change.Key)
		i.Safeguards.Approved = slices.DeleteFunc(slices.Clone(i.Safeguards.Approved), func(item string) bool { return item == done })
	}
}

// deadlines returns the times at which the safeguards, the kept robots or a restore change what a plan holds.
func deadlines(i inventory.Inventory) (times []time.Time) {
	for since, wait := range map[*metav1.Time]time.Duration{&i.Safeguards.QuietSince: removalWindow, &i.Safeguards.FewSince: revertGrace, &i.RestoredAt: inventory.RestoreWindow} {
		times = append(times, since.Add(wait))
	}
	for _, robot := range i.KeptRobots() {
		times = append(times, robot.DeleteAfter.Time)
	}
	return times
}

// NextDeadline returns the first time after now at which a plan may differ by itself, or the zero time.
func NextDeadline(d *model.Desired, inventory inventory.Inventory, now time.Time) time.Time {
	times := deadlines(inventory)
	for _, robot := range d.QuayRobots {
		if due, scheduled := rotationDue(robot, inventory.Tokens[robot.Name]); scheduled {
			times = append(times, due)
		}
	}
	times = slices.DeleteFunc(times, func(due time.Time) bool { return !due.After(now) })
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func unlessZero(t metav1.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
