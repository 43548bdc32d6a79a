// Package removal alone decides whether something may be removed from Quay, or made to delete images.
// A Policy judges one proposal at a time, by a chain of rules. Admit then says which of them must wait for approval.
package removal

import (
	"fmt"
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Grounds are the reasons that can justify removing an item which is in Quay and not in the spec.
type Grounds int

const (
	// LeftSpec holds if the inventory shows that the spec had put the item there.
	LeftSpec Grounds = 1 << iota
	// Undeclared holds under unmanagedAccess: Remove. An item that stays is reported.
	Undeclared
	// Unlisted always holds: the spec gives the whole list, and the item is not in it.
	Unlisted
	// RuleDropped always holds: a rule that has left the spec gave exactly this grant, and nothing else explains it.
	RuleDropped
	// RobotKept always holds: the item is access of a robot that is kept, whoever made or declares it.
	RobotKept
)

// Proposal is to remove an item that is in Quay and not in the spec.
type Proposal struct {
	Key     item.Key
	Grounds Grounds
	// Unit is the item that maxRemovals counts the removal as. It is the zero Key for one that is not counted.
	Unit item.Key
	// Obstacle, if set, says why Quay's own ways forbid the removal.
	Obstacle *Decision
}

// Verdict is what becomes of a proposal.
type Verdict int

const (
	// Unasked means that nothing asks for the removal.
	Unasked Verdict = iota + 1
	// Spared means that only unmanagedAccess: Remove asks for it, and must not have it.
	Spared
	// Blocked means that it is asked for, and cannot be made as things stand.
	Blocked
	// InUse is Blocked for a robot that Quay will not delete. It is given up all the same.
	InUse
	// Wait means that it is not made until someone approves it.
	Wait
	// Keep means that a robot loses its access now, and is deleted later.
	Keep
	// Now means that it is made.
	Now
)

// Decision is a verdict with what is needed to act on it, or to explain it.
type Decision struct {
	Verdict Verdict
	// Why says why an item is Spared, Blocked or InUse.
	Why string
	// Problem, if set, keeps the resource from being Ready. Otherwise Why is a warning, or is listed with what is Unmanaged.
	Problem   *problem.Problem
	Unmanaged bool
	// Until is when a kept robot is to be deleted.
	Until time.Time
	// Loses says, as a clause, what a revert would not bring back. Such a change needs approval.
	Loses string
}

// Policy judges the proposals of one plan.
type Policy struct {
	desired   *model.Desired
	observed  *model.Observed
	inventory inventory.Inventory
	now       time.Time
	// needed holds the teams and robots that something which stays depends on.
	needed map[item.Key]bool
	// mirrored holds, by username, how the repositories' mirrors use each robot.
	mirrored map[string]MirrorUse
	// inForce holds, by scope, what the inventory shows to delete images now or until lately.
	inForce map[item.Key][]item.Key
	// waiting and admitted are nil until After has been called. Everything passes until then.
	waiting, admitted map[item.Key]bool
}

// New returns a policy that takes every approval for granted, and so shows what would need one.
func New(desired *model.Desired, observed *model.Observed, managed inventory.Inventory, now time.Time) *Policy {
	p := &Policy{desired: desired, observed: observed, inventory: managed, now: now}
	p.needed, p.mirrored, p.inForce = p.neededGrantees(), p.mirrorsByRobot(), p.lateInForce()
	return p
}

// After returns the policy that lets through only what has been admitted.
func (p Policy) After(admission Admission) *Policy {
	p.waiting, p.admitted = keysOf(admission.Waiting), keysOf(admission.admitted)
	return &p
}

func keysOf(requests []Request) map[item.Key]bool {
	keys := map[item.Key]bool{}
	for _, request := range requests {
		keys[request.Key] = true
	}
	return keys
}

// A rule returns the zero Decision to leave a proposal to the rules after it.
type rule func(*Policy, Proposal) Decision

var (
	// groundRules say whether a removal is asked for.
	groundRules = []rule{nothingAsks, orphaned, referredTo, notWhollyRead, dismantling, restoring}
	// safetyRules say whether, and when, one that is asked for is made.
	safetyRules = []rule{
		quayForbids, holdsImages, overTheLimit,
		// An obstacle hands a robot over to the organization, which a revert cannot undo. So these come after the limit.
		pushesOrganizationMirror, keptForARevert, mirrorUnread, namedByMirror,
		losesClientSecret, losesOrganizationMirror, losesProxyCache, takesOthersAlong, exposesToPruning, wakesOwnPolicies,
	}
)

// Judge decides on one removal.
func (p *Policy) Judge(proposal Proposal) Decision {
	if decision := p.first(groundRules, proposal); decision.Verdict != Now {
		return decision
	}
	return p.first(safetyRules, proposal)
}

// Asked reports whether there are grounds for a removal, whatever may then hold it up.
func (p *Policy) Asked(key item.Key, grounds Grounds) bool {
	return p.first(groundRules, Proposal{Key: key, Grounds: grounds}).Verdict == Now
}

// Waits reports whether the removals that count as an item wait for approval.
func (p *Policy) Waits(unit item.Key) bool { return p.waiting[unit] }

func (p *Policy) first(rules []rule, proposal Proposal) Decision {
	for _, rule := range rules {
		if decision := rule(p, proposal); decision.Verdict != 0 {
			return decision
		}
	}
	return Decision{Verdict: Now}
}

// ifApproved decides on a change that a revert could not undo.
func (p *Policy) ifApproved(key item.Key, format string, args ...any) Decision {
	decision := Decision{Verdict: Wait, Loses: fmt.Sprintf(format, args...)}
	if p.admitted == nil || p.admitted[key] {
		decision.Verdict = Now
	}
	return decision
}
