package removal

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Request is a change that may need approval.
type Request struct {
	// Key is what the change counts as. One request stands for a team, robot, repository or application with all that goes with it.
	Key item.Key
	// Loses is as in Decision.
	Loses string
	// Counted is set if it is held against maxRemovals.
	Counted bool
	// Deleter is set if the change puts something in force that has Quay delete images.
	Deleter bool
}

func (r Request) isCounted() bool { return r.Counted }
func (r Request) loses() bool     { return r.Loses != "" }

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
	// Next is what status must hold from now on.
	Next api.SafeguardsStatus

	// admitted holds the requests that go ahead, if any needs or has an approval.
	admitted []Request
	tally    tally
}

// Admit sorts the requests of a plan, and decides on them. leaving holds the items that are to go, whether or not something holds them up.
func (p *Policy) Admit(requests []Request, leaving map[item.Key]bool) Admission {
	stored := p.inventory.Safeguards
	a := Admission{Next: api.SafeguardsStatus{
		Safeguards: safeguardsInForce(p.desired, p.inventory), QuietSince: stored.QuietSince, Recent: stored.Recent, UsedApprovals: stored.UsedApprovals,
	}}
	slices.SortFunc(requests, func(a, b Request) int { return a.Key.Compare(b.Key) })
	earlier, fresh := p.admittedEarlier(requests)
	counted, _ := partition(fresh, Request.isCounted)
	a.tally = p.count(counted, a.Next.MaxRemovals)

	needApproval, goAhead := partition(fresh, func(r Request) bool { return r.loses() || r.Counted && a.tally.waits })
	if len(needApproval) > 0 {
		a.Code, a.Covered = p.codeFor(needApproval, a.tally), needApproval
		if a.Code == p.desired.Approval {
			goAhead, a.Approved, a.Next.UsedApprovals = fresh, len(needApproval), UseCode(stored.UsedApprovals, a.Code)
		} else {
			a.Waiting, a.Next.WaitingSince, a.Next.FewSince = needApproval, a.tally.waitingSince, a.tally.fewSince
		}
	}
	if len(earlier)+len(needApproval) > 0 {
		a.admitted = slices.Concat(earlier, goAhead)
	}
	p.record(&a, goAhead, p.lastingApprovals(requests, leaving))
	// A fault may hide the removals that came with the looser safeguards.
	a.loosen(p.desired.Safeguards, len(counted) > 0 || p.observed.Faulted(), p.stamp())
	if a.Next.MaxRemovals == nil {
		a.Next.Recent = nil
	}
	return a
}

// admittedEarlier sets apart the requests that an earlier plan let through, and did not get done.
func (p *Policy) admittedEarlier(requests []Request) (earlier, fresh []Request) {
	approved := sets.New(p.inventory.Safeguards.Approved...)
	if approved.Len() == 0 {
		return nil, requests
	}
	wholesale := approved.Has(p.wholesaleDigest())
	return partition(requests, func(r Request) bool {
		if r.loses() {
			return approved.Has(p.lossDigest(r.Key))
		}
		return wholesale || approved.HasAny(p.digest(r.Key), digestOf(r.Key, ""))
	})
}

// lastingApprovals returns the earlier ones whose removals are still asked for. So a revert ends an approval.
func (p *Policy) lastingApprovals(requests []Request, leaving map[item.Key]bool) sets.Set[string] {
	approved, asked := sets.New(p.inventory.Safeguards.Approved...), sets.New[string]()
	if p.observed.Faulted() || approved.Len() == 0 {
		return approved
	}
	for key := range leaving {
		// A kept robot has had its approval, and needs none for its deletion.
		if !p.inventory.IsKept(key) {
			asked.Insert(p.everyDigest(key)...)
		}
	}
	for _, request := range requests {
		asked.Insert(p.everyDigest(request.Key)...)
	}
	if len(requests) > 0 {
		asked.Insert(p.wholesaleDigest())
	}
	return approved.Intersection(asked)
}

// record notes the requests that go ahead now, so that they neither wait nor count again if they take more than one try.
func (p *Policy) record(a *Admission, goAhead []Request, approved sets.Set[string]) {
	var counted []string
	for _, request := range goAhead {
		// A deleter needs no note, since it enters the inventory.
		if request.loses() && !request.Deleter {
			approved.Insert(p.lossDigest(request.Key))
		}
		if request.Counted && a.Next.MaxRemovals != nil {
			counted = append(counted, p.digest(request.Key))
		}
	}
	if len(counted) > 0 {
		a.Next.Recent = withBatch(a.tally.recent, counted, p.stamp())
		if approved.Len()+len(counted) > maxRecorded {
			counted = []string{p.wholesaleDigest()}
		}
	}
	a.Next.Approved = slices.Sorted(maps.Keys(approved.Insert(counted...)))
}

// Done takes a removal that has been made off the approved ones, so that the same removal needs approval again.
func (p *Policy) Done(managed *inventory.Inventory, key item.Key) {
	if len(managed.Safeguards.Approved) > 0 {
		endApprovals(managed, p.everyDigest(key)...)
	}
}

// AllDone is Done for the removals that were too many to list, once the last of them has been made.
func (p *Policy) AllDone(managed *inventory.Inventory) { endApprovals(managed, p.wholesaleDigest()) }

func endApprovals(managed *inventory.Inventory, digests ...string) {
	var rest []string
	for _, digest := range managed.Safeguards.Approved {
		if !slices.Contains(digests, digest) {
			rest = append(rest, digest)
		}
	}
	managed.Safeguards.Approved = rest
}

// stamp is the plan's time, as status holds it.
func (p *Policy) stamp() metav1.Time { return metav1.NewTime(p.now).Rfc3339Copy() }

// partition copies nothing if all requests are alike, as those of a very long plan tend to be.
func partition(requests []Request, holds func(Request) bool) (yes, no []Request) {
	if !slices.ContainsFunc(requests, holds) {
		return nil, requests
	} else if !slices.ContainsFunc(requests, func(r Request) bool { return !holds(r) }) {
		return requests, nil
	}
	for _, request := range requests {
		if holds(request) {
			yes = append(yes, request)
		} else {
			no = append(no, request)
		}
	}
	return yes, no
}
