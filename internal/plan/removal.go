package plan

import (
	"cmp"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// proposal is to remove an item that is in Quay and not in the spec. Package removal decides on it.
type proposal struct {
	action.Change
	on removal.Grounds
	// grantee is the team or robot whose deletion would take the item along, as its parent's would.
	grantee item.Key
	// obstacle, if set, is why Quay's own ways forbid the removal.
	obstacle *removal.Decision
	// lowering, if set, describes how a grant is lowered in place of being removed.
	lowering string
}

// verdict is what became of a proposal, as far as the rest of the plan must know.
type verdict int

const (
	// stays means that nothing asks for the removal.
	stays verdict = iota
	// withheld means that the removal is asked for, and not made.
	withheld
	// goes means that the item is removed, by itself or with a parent.
	goes
)

// removable reports whether an item that no obstacle can hold up would go.
func (p *planner) removable(key item.Key, on removal.Grounds) bool {
	return p.removals.Judge(removal.Proposal{Key: key, Grounds: on, Unit: p.countedAs(key, item.Key{})}).Verdict == removal.Now
}

// countedAs returns the item that maxRemovals counts a removal as: a team, robot, repository or application
// counts once, with all that goes with it. The zero Key is for a removal that is not counted.
func (p *planner) countedAs(key, grantee item.Key) item.Key {
	// A prune policy deletes tags, so dropping one is the safe side. What has expired never waits.
	if key.Kind == api.KindPrunePolicy || p.expired(key, grantee) {
		return item.Key{}
	}
	// No spec has changed that anyone could review: access ends with the binding.
	if p.Desired.FollowsCluster(key) {
		return item.Key{}
	}
	// The Secret of a robot or application that is gone from Quay is of no use.
	if key.InCluster() && !p.declared[key.Root()] && !p.leaving[key.Root()] {
		return item.Key{}
	}
	for _, parent := range []item.Key{grantee, key.Root()} {
		if p.leaving[parent] && p.Inventory.IsKept(parent) {
			return item.Key{} // It was counted when it lost its access.
		} else if p.leaving[parent] && item.KindOf(parent).Counted {
			return parent
		}
	}
	if item.KindOf(key).Counted {
		return key
	}
	return item.Key{}
}

// expired reports whether an item goes because its time has come, or that of its parent, its grantee or the rule that gave it.
func (p *planner) expired(key, grantee item.Key) bool {
	if len(p.Desired.Expired)+len(p.Inventory.Ends) == 0 {
		return false
	}
	causes := []item.Key{key, key.Root(), grantee}
	for _, r := range p.droppedRules {
		if key == item.Grant(key.Of, r.Grantee) && r.Matches(key.Of) {
			causes = append(causes, r.Key)
		}
	}
	return slices.ContainsFunc(causes, func(cause item.Key) bool {
		_, expired := p.Desired.Expired[cause]
		// An entry that has left the spec early must not outlast its date either.
		return expired || !p.declared[cause] && p.Inventory.EndsBy(cause, p.Now)
	})
}

// remove is the only way for a removal into the plan. The item stays in the inventory until the removal is confirmed.
func (p *planner) remove(r proposal, op action.Op) verdict {
	key, asked := r.Key, p.removals.Asked(r.Key, r.on)
	// If the key is declared, or the grounds are only Undeclared, the inventory's entry is for another item of the same name.
	if !p.declared[key] && r.on != removal.Undeclared {
		p.spare(key)
		r.Forgets = append(r.Forgets, key)
	}
	if asked && key == key.Root() && !p.declared[key] {
		p.leaving[key] = true
	}
	r.Request = counted(p.countedAs(key, r.grantee))
	decision := p.judge(r)
	if carrier := p.carrierOf(r, decision); carrier != nil {
		carrier.Forgets = append(carrier.Forgets, r.Forgets...)
		return goes
	} else if p.kept[r.grantee] {
		return goes // All that a kept robot has is revoked together.
	}
	return p.carryOut(r, decision, op)
}

func (p *planner) judge(r proposal) removal.Decision {
	return p.removals.Judge(removal.Proposal{Key: r.Key, Grounds: r.on, Unit: r.Request.Key, Obstacle: r.obstacle})
}

// counted returns the request of a removal that counts as this item, which may be the zero Key.
func counted(unit item.Key) removal.Request {
	return removal.Request{Key: unit, Counted: unit != item.Key{}}
}

func (p *planner) carryOut(r proposal, decision removal.Decision, op action.Op) verdict {
	key := r.Key
	switch decision.Verdict {
	case removal.Unasked:
		if r.on&removal.Undeclared != 0 {
			p.report(key, r.Detail)
		}
		return stays
	case removal.Spared:
		p.withhold(key, decision.Why)
		p.report(key, r.Detail)
	case removal.InUse:
		p.giveUpRobot(key)
		p.block(key, decision)
	case removal.Blocked:
		p.block(key, decision)
	case removal.Wait:
		p.withhold(key, awaitsApproval)
		if !p.Desired.Departures[key].Terminating {
			p.hold(key)
		}
	case removal.Keep:
		p.keepRobot(r, decision.Until)
	case removal.Now:
		if decision.Loses != "" {
			r.Request = removal.Request{Key: key, Counted: r.Request.Key == key, Loses: decision.Loses}
		}
		p.removeNow(r, op)
		return goes
	}
	return withheld
}

func (p *planner) removeNow(r proposal, op action.Op) {
	if r.lowering != "" {
		r.Verb, r.Stage, r.Detail = item.Update, action.StageRevoke, r.lowering
		p.change(r.Change, op)
		return
	}
	r.Verb, r.Stage, r.Loss = item.Remove, cmp.Or(r.Stage, action.StageRevoke), item.KindOf(r.Key).Loss
	if r.Request.Loses != "" {
		r.Loss = cmp.Or(r.Loss, item.LossData)
	}
	r.Needs = slices.Concat(r.Needs, p.Unidentified.awaited(r.Key, r.grantee))
	if r.on == removal.RuleDropped {
		r.Needs = append(r.Needs, p.Unidentified.awaited(item.Key{Kind: api.KindRepositoryRule}, r.grantee)...)
	}
	change := p.change(r.Change, op)
	if p.Observed.Has(r.Key) {
		p.deleting[r.Key] = change
	}
}

// admits reports whether a change that has Quay delete images may be made. If so, it declares what that puts in force.
func (p *planner) admits(change *action.Change, deleter item.Key, decision removal.Decision) bool {
	if decision.Loses != "" && p.unknown(model.RepositoryList) {
		return false // Nobody should be asked about images that may not be there.
	}
	if decision.Verdict != removal.Now {
		p.withhold(change.Key, awaitsApproval)
		return false
	}
	p.declare(deleter)
	if decision.Loses != "" {
		change.Loss, change.Request, p.unasked[deleter] = item.LossData, removal.Request{Key: deleter, Loses: decision.Loses, Deleter: true}, true
	}
	return true
}

// forgetUnasked is for a deleter that needs approval, and whose change is not in the plan, so that nobody is asked.
// In the inventory it would pass for approved.
func (p *planner) forgetUnasked() {
	for _, change := range p.Changes {
		delete(p.unasked, change.Request.Key)
	}
	for deleter := range p.unasked {
		delete(p.Intent.Items, deleter)
	}
}

const awaitsApproval = "it waits for approval"

func (p *planner) withhold(key item.Key, why string) {
	p.Withheld = append(p.Withheld, item.Finding{Key: key, Detail: why})
}

// hold keeps the record of an item whose removal is put off, so that it outlasts its attachment and the same resource can resume it.
func (p *planner) hold(key item.Key) {
	if record := p.Inventory.Items[key]; record.Source != "" && !p.declared[key] {
		p.Intent.Items[key] = inventory.Record{
			Source: record.Source, Departed: true, WithImages: p.Desired.Fates[key] == item.FateDelete,
			DepartedFrom: cmp.Or(record.DepartedFrom, p.Desired.Departures[key].Namespace),
		}
	}
	if token, known := p.Inventory.Tokens[key.Name]; known && key.Kind == api.KindRobot {
		p.Intent.Tokens[key.Name] = p.followed(api.Robot{Name: key.Name}, token)
	}
}

// carrierOf returns the deletion that takes an item along, if there is one. Quay refuses to
// delete a robot that a mirror uses, so access that a robot must lose is revoked separately.
func (p *planner) carrierOf(r proposal, decision removal.Decision) *action.Change {
	for _, parent := range []item.Key{r.grantee, r.Key.Root()} {
		if p.deleting[parent] != nil && (parent.Kind != api.KindRobot || decision.Verdict == removal.Unasked && !p.Desired.RemoveUnmanaged) {
			return p.deleting[parent]
		}
	}
	return nil
}

// block keeps an item. Only a problem holds a deleted attachment back, so without one the organization inherits the removal.
// A repository can be resumed all the same, for as long as its namespace lives.
func (p *planner) block(key item.Key, decision removal.Decision) {
	p.withhold(key, decision.Why)
	switch {
	case decision.Problem != nil:
		p.raise(key, decision.Problem)
		return
	case decision.Unmanaged:
		p.report(key, decision.Why)
	default:
		p.warn(key, decision.Why)
	}
	p.Intent.Inherit(key)
	if key.Kind == api.KindRepository && !p.Desired.Departures[key].Terminating {
		p.hold(key)
	}
}
