package removal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// maxRecorded bounds each list of digests in status, however many removals there are.
const maxRecorded = 1000

// Request is a change that may need approval.
type Request struct {
	// Key is what the change counts as. One request stands for a team, robot, repository or application with all that goes with it.
	Key item.Key
	// Counted is set if it is held against maxRemovals.
	Counted bool
	// Loses is as in Decision.
	Loses string
}

// Admission says which requests must wait.
type Admission struct {
	// Waiting is in the order of the keys.
	Waiting []Request
	// Code approves the requests in Covered. It is also set when the annotation has just done so, which Approved counts.
	Code     string
	Covered  []Request
	Approved int
	// ConnectionCode is set if an approval on the connection would let the baseline's prune policies go ahead.
	ConnectionCode string
	// Uncounted is set if the organization was too large to read, so that there may be more removals than are known.
	Uncounted bool
	// Next is what status must hold from now on.
	Next api.SafeguardsStatus

	// approved holds the requests that have an approval, new or old.
	approved map[item.Key]bool
	// counted is the number that was held against maxRemovals, and held how many of Waiting that holds up.
	counted, held int
}

// Admit decides on the requests of a plan. An earlier approval lasts for those, and for the other items that are still leaving.
func (p *Policy) Admit(requests []Request, leaving map[item.Key]bool) Admission {
	stored, now := p.inventory.Safeguards, metav1.NewTime(p.now).Rfc3339Copy()
	a := Admission{Uncounted: p.observed.Partial, approved: map[item.Key]bool{}, Next: api.SafeguardsStatus{
		Safeguards: InForce(p.desired, p.inventory), QuietSince: stored.QuietSince, Recent: stored.Recent, UsedApprovals: stored.UsedApprovals,
	}}
	fresh := p.carryOver(&a, requests, leaving)
	counted := slices.DeleteFunc(slices.Clone(fresh), func(r Request) bool { return !r.Counted })
	count := p.count(counted, a.Next.MaxRemovals, now)
	if a.counted = count.total; count.waits {
		a.held = len(counted)
	}

	needy := slices.DeleteFunc(slices.Clone(fresh), func(r Request) bool { return r.Loses == "" && !(r.Counted && count.waits) })
	if len(needy) > 0 {
		a.Code, a.Covered = approvalCode(p.desired.Name, slices.Concat(p.digests(needy), count.coveredByCode), stored.UsedApprovals), needy
	}
	switch {
	case len(needy) == 0:
	case a.Code == p.desired.Approval:
		a.Approved, a.Next.UsedApprovals = len(needy), UseCode(stored.UsedApprovals, a.Code)
	default:
		a.Waiting, a.Next.WaitingSince, a.Next.FewSince = needy, count.waitingSince, count.fewSince
		fresh = slices.DeleteFunc(fresh, func(r Request) bool { return r.Loses != "" || r.Counted && count.waits })
	}
	p.record(&a, fresh, count.recent, now)
	a.loosen(p.desired.Safeguards, len(counted) > 0 || a.Uncounted, now)
	if a.Next.MaxRemovals == nil {
		a.Next.Recent = nil
	}
	return a
}

// carryOver keeps the earlier approvals that are still needed, and returns the requests that have none, in order.
func (p *Policy) carryOver(a *Admission, requests []Request, leaving map[item.Key]bool) (fresh []Request) {
	stored, kept := sets.New(p.inventory.Safeguards.Approved...), sets.New[string]()
	lasts := func(digest string) bool {
		if stored.Has(digest) {
			kept.Insert(digest)
		}
		return stored.Has(digest)
	}
	// An approval that was recorded before digests told an item from its successor names it by its key alone.
	approved := func(key item.Key) bool { return lasts(p.digest(key)) || lasts(digestOf(key, "")) }
	for key := range leaving {
		// A kept robot has had its approval, and needs none for its deletion.
		if !p.inventory.IsKept(key) {
			approved(key)
		}
	}
	wholesale := p.wholesaleDigest()
	for _, request := range slices.SortedFunc(slices.Values(requests), func(a, b Request) int { return a.Key.Compare(b.Key) }) {
		if approved(request.Key) || request.Loses == "" && lasts(wholesale) {
			a.approved[request.Key] = true
		} else {
			fresh = append(fresh, request)
		}
	}
	if a.Uncounted {
		kept = stored
	}
	a.Next.Approved = slices.Collect(slices.Values(sets.List(kept)))
	return fresh
}

// record notes the requests that go ahead now, so that they neither wait nor count again if they take more than one try.
// A prune policy or a mirror needs no such note, since it enters the inventory.
func (p *Policy) record(a *Admission, admitted []Request, recent []api.RemovalBatch, now metav1.Time) {
	var final, counted []Request
	for _, request := range admitted {
		a.approved[request.Key] = true
		if request.Loses != "" && !item.KindOf(request.Key).DeletesImages {
			final = append(final, request)
		}
		if request.Counted && a.Next.MaxRemovals != nil {
			counted = append(counted, request)
		}
	}
	digests := p.digests(counted)
	if len(digests) > 0 {
		room := maxRecorded
		for _, batch := range recent {
			room -= len(batch.Items)
		}
		listed := digests[:min(len(digests), max(room, 0))]
		a.Next.Recent = append(recent, api.RemovalBatch{At: now, Items: listed, More: int32(len(digests) - len(listed))})
	}
	if len(a.Next.Approved)+len(digests) > maxRecorded {
		digests = []string{p.wholesaleDigest()}
	}
	a.Next.Approved = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Next.Approved, p.digests(final), digests))))
}

// tally is how some removals stand towards maxRemovals, together with the recent ones.
type tally struct {
	total  int
	recent []api.RemovalBatch
	// The rest is set only if they wait. The code then covers the recent ones too, so that it is the same however a commit is split into batches.
	waits                  bool
	coveredByCode          []string
	waitingSince, fewSince metav1.Time
}

func (p *Policy) count(removals []Request, limit *int32, now metav1.Time) (t tally) {
	if limit == nil || len(removals) == 0 {
		return t
	}
	// The window stands still during a wait. Otherwise the code would change, and time alone would approve.
	stored := p.inventory.Safeguards
	windowEnd, fewSince := cmp.Or(stored.WaitingSince, now), cmp.Or(stored.FewSince, now)
	t.recent = slices.DeleteFunc(slices.Clone(stored.Recent), func(batch api.RemovalBatch) bool { return !windowEnd.Time.Before(batch.At.Add(removalWindow)) })
	all := sets.New(p.digests(removals)...)
	for _, batch := range t.recent {
		all.Insert(batch.Items...)
		t.total += int(batch.More)
	}
	t.total += all.Len()
	// What was not read may hold any number more.
	few := t.total <= int(*limit) && !p.observed.Partial
	if t.waits = !few || !stored.WaitingSince.IsZero() && now.Time.Before(fewSince.Add(revertGrace)); t.waits {
		t.coveredByCode, t.waitingSince = all.UnsortedList(), windowEnd
		if few {
			t.fewSince = fewSince
		}
	}
	return t
}

// Problem is nil unless something waits.
func (a Admission) Problem() *problem.Problem {
	if len(a.Waiting) == 0 {
		return nil
	}
	var causes []string
	if losses := describeLosses(a.Waiting); losses != "" {
		causes = append(causes, "a revert could not undo this, so it waits: "+losses)
	}
	switch limit := int(ptr.Deref(a.Next.MaxRemovals, 0)); {
	case a.held == 0:
	case a.Uncounted:
		causes = append(causes, fmt.Sprintf("under safeguards.maxRemovals, removals that cannot be counted all wait (%d now)", a.held))
	case a.counted <= limit:
		causes = append(causes, fmt.Sprintf("%d removals still wait, and go ahead within %s unless they are reverted too", a.held, revertGrace))
	default:
		causes = append(causes, fmt.Sprintf("%d of the %d removals of the last ten minutes wait, since safeguards.maxRemovals is %d", a.held, a.counted, limit))
	}
	advice := fmt.Sprintf("status.pendingChanges lists all that waits. Revert the change, or approve it with the annotation %s=%s on the QuayOrganization", api.ApproveAnnotation, a.Code)
	if a.ConnectionCode != "" {
		advice += ". The QuayConnection shows a code that approves its baseline for all organizations"
	}
	return problem.Stall(api.ReasonApprovalRequired, "%s", strings.Join(causes, ". Also, ")).Advise(problem.Advice(advice))
}

// describeLosses is short enough for an Event to have room for the advice too.
func describeLosses(requests []Request) string {
	const maxBytes = 450
	var text string
	losing := slices.DeleteFunc(slices.Clone(requests), func(r Request) bool { return r.Loses == "" })
	for i, request := range losing {
		if i == 0 {
			text = fmt.Sprintf("%.*s", maxBytes, request.Loses)
		} else if len(text)+len(request.Loses) <= maxBytes {
			text += "; " + request.Loses
		} else {
			return fmt.Sprintf("%s; and %d more", text, len(losing)-i)
		}
	}
	return text
}
