package plan

import (
	"cmp"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// This file is the removal policy: it alone answers whether something may be removed from Quay.

// grounds are the reasons that can justify removing an item which is in Quay and not in the spec.
type grounds int

const (
	// leftSpec holds if the inventory shows that the spec had put the item there.
	leftSpec grounds = 1 << iota
	// undeclared holds under unmanagedAccess: Remove. An item that stays is reported.
	undeclared
	// unlisted always holds: the spec gives the whole list, and the item is not in it.
	unlisted
	// ruleDropped always holds: a rule that has left the spec gave exactly this grant, and nothing else explains it.
	ruleDropped
	// denied always holds, and never waits for approval: the connection denies the user.
	denied
)

// verdict is the policy's answer.
type verdict int

const (
	// stays means that nothing asks for the removal.
	stays verdict = iota
	// withheld means that the removal is asked for, and not made.
	withheld
	// goes means that the item is removed, by itself or with a parent.
	goes
)

// judge applies the policy. The text says why a removal is withheld.
func (p *planner) judge(key item.Key, on grounds) (verdict, string) {
	switch {
	case on&(unlisted|ruleDropped|denied) != 0, on&leftSpec != 0 && p.Inventory.Has(key):
		return goes, ""
	case on&undeclared == 0, !p.Desired.RemoveUnmanaged:
		return stays, ""
	case p.Inventory.Orphans[key]:
		return withheld, "kept, because its resource was deleted without it"
	case p.needed[key]:
		return withheld, "kept, because a resource refers to it"
	case p.Observed.Partial && !judgedByItself(key):
		return withheld, "kept until the whole organization can be read"
	case p.Desired.Dismantling:
		return withheld, "kept while the namespace or a CRD is being deleted"
	case p.Inventory.Restoring(p.Now):
		return withheld, "kept for ten minutes after a restore, in case its resource follows"
	default:
		return goes, ""
	}
}

func (p *planner) removable(key item.Key, on grounds) bool {
	verdict, _ := p.judge(key, on)
	return verdict == goes && !p.waiting[p.countedAs(key, item.Key{})]
}

// countedAs returns the item that the safeguards count a removal as: a team, robot, repository or application
// counts once, with all that goes with it. The zero Key is for a removal that never waits.
func (p *planner) countedAs(key, grantee item.Key) item.Key {
	// A prune policy deletes tags, so dropping one is the safe side.
	if key.Kind == api.KindPrunePolicy {
		return item.Key{}
	}
	// The Secret of a robot or application that is gone from Quay is of no use.
	if key.InCluster() && !p.declared[key.Root()] && !p.leaving[key.Root()] {
		return item.Key{}
	}
	for _, parent := range []item.Key{grantee, key.Root()} {
		if _, alreadyCounted := p.Inventory.KeptUntil(parent.Name); p.leaving[parent] && parent.Kind == api.KindRobot && alreadyCounted {
			return item.Key{}
		} else if p.leaving[parent] && item.KindOf(parent).Counted {
			return parent
		}
	}
	if item.KindOf(key).Counted {
		return key
	}
	return item.Key{}
}

// proposal proposes to remove an item that is in Quay and not in the spec.
type proposal struct {
	Change
	on grounds
	// grantee is the team or robot whose deletion would take the item along, as its parent's would.
	grantee item.Key
	// obstacle, if set, is why Quay's own ways forbid the removal.
	obstacle *obstacle
	// deferred is set when the item is only given up now, and deleted later.
	deferred bool
	// lowering, if set, describes how a grant is lowered in place of being removed.
	lowering string
}

// obstacle shows as a warning, unless it says otherwise.
type obstacle struct {
	why       string
	unmanaged bool
	problem   *problem.Problem
}

func failing(cause *problem.Problem) *obstacle { return &obstacle{why: cause.Cause, problem: cause} }

func (p *planner) awaitApproval(key item.Key) {
	p.Withheld = append(p.Withheld, item.Finding{Key: key, Detail: "it waits for approval"})
}

// remove is the only way for a removal into the plan. The item stays in the inventory until the removal is confirmed.
func (p *planner) remove(r proposal, op Op) verdict {
	key := r.Key
	// If the key is declared, or the grounds are only undeclared, the inventory's entry is for another item of the same name.
	if !p.declared[key] && r.on != undeclared {
		p.retain(key)
		r.Forgets = append(r.Forgets, key)
		if p.Inventory.Orphans[key] {
			p.Intent.Orphans[key] = true
		}
	}
	verdict, why := p.judge(key, r.on)
	if verdict == goes && key == key.Root() && !p.declared[key] {
		p.leaving[key] = true
	}
	if r.on != denied {
		r.Counts = p.countedAs(key, r.grantee)
	}
	switch carrier := p.carrierOf(r, verdict); {
	case p.kept[r.grantee] && carrier == nil:
		// All that a kept robot has is revoked together.
		return goes
	case carrier != nil:
		carrier.Forgets = append(carrier.Forgets, r.Forgets...)
		return goes
	case verdict == stays && r.on&undeclared != 0:
		p.report(key, r.Detail)
	case verdict == withheld:
		p.Withheld = append(p.Withheld, item.Finding{Key: key, Detail: why})
		p.report(key, r.Detail)
	case verdict == goes && r.obstacle != nil:
		p.withhold(key, *r.obstacle)
		return withheld
	case verdict == goes && p.waiting[r.Counts]:
		p.awaitApproval(key)
		if !p.Desired.Terminating[key] {
			p.hold(key)
		}
		return withheld
	case verdict == goes && r.lowering != "":
		r.Verb, r.Stage, r.Detail = item.Update, StageRevoke, r.lowering
		p.change(r.Change, op)
	case verdict == goes && r.deferred:
		r.Verb, r.Loss, r.Forgets = item.Remove, item.LossAccess, nil
		p.change(r.Change, op)
	case verdict == goes:
		r.Verb, r.Stage, r.Loss, r.Destroys = item.Remove, cmp.Or(r.Stage, StageRevoke), item.KindOf(key).Loss, true
		r.Needs = slices.Concat(r.Needs, p.Unidentified.awaited(key, r.grantee))
		if r.on == ruleDropped {
			r.Needs = append(r.Needs, p.Unidentified.awaited(item.Key{Kind: api.KindRepositoryRule}, r.grantee)...)
		}
		change := p.change(r.Change, op)
		if p.Observed.Has(key) {
			p.deleting[key] = change
		}
	}
	return verdict
}

// hold keeps the record of an item whose removal is put off, so that it outlasts its attachment and the same resource can resume it.
func (p *planner) hold(key item.Key) {
	if record := p.Inventory.Items[key]; record.Source != "" && !p.declared[key] {
		p.Intent.Items[key] = inventory.Record{Source: record.Source, Note: inventory.Departures[p.Desired.Fates[key]]}
	}
	if token, known := p.Inventory.Tokens[key.Name]; known && key.Kind == api.KindRobot {
		p.Intent.Tokens[key.Name] = p.followed(token, p.Observed.Robots[key.Name])
	}
}

// carrierOf returns the deletion that takes an item along, if there is one. Quay refuses to
// delete a robot that a mirror uses, so access that a robot must lose is revoked separately.
func (p *planner) carrierOf(r proposal, verdict verdict) *Change {
	for _, parent := range []item.Key{r.grantee, r.Key.Root()} {
		if p.deleting[parent] != nil && (parent.Kind != api.KindRobot || verdict == stays && !p.Desired.RemoveUnmanaged) {
			return p.deleting[parent]
		}
	}
	return nil
}

// withhold keeps an item. Only a problem holds a deleted attachment back, so without one the organization inherits the removal.
func (p *planner) withhold(key item.Key, o obstacle) {
	p.Withheld = append(p.Withheld, item.Finding{Key: key, Detail: o.why})
	switch {
	case o.problem != nil:
		p.raise(key, o.problem)
		return
	case o.unmanaged:
		p.report(key, o.why)
	default:
		p.warn(key, o.why)
	}
	p.Intent.Inherit(key)
}

// imagesInTheWay returns what keeps a repository that has left the spec from being deleted, if anything.
func imagesInTheWay(repo *model.Repository, fate item.Fate) *obstacle {
	switch {
	case !repo.HasTags, fate == item.FateDelete:
		return nil
	case fate == item.FateDeleteIfEmpty:
		return failing(problem.Stall(api.ReasonHasImages, "it holds tags").Advise("set deletionPolicy to Delete to delete it with its images, or to Orphan to leave it"))
	default:
		return &obstacle{why: "it has left the spec, and is kept while it holds tags", unmanaged: true}
	}
}

// neededGrantees returns the teams and robots whose deletion would break what is declared, frozen or orphaned.
// A refused resource may have lost its references to the same slip, so Quay's side counts too.
func neededGrantees(in Input) map[item.Key]bool {
	if !in.Desired.RemoveUnmanaged {
		return nil
	}
	needed := map[item.Key]bool{}
	for _, contents := range []*api.Contents{&in.Desired.Contents, &in.Desired.Frozen} {
		item.EachDeclared(contents, func(item item.Declared) { needed[item.Names.Key()] = true })
	}
	in.Observed.EachReference(in.Desired.Name, func(item item.Key, grantee item.Grantee) {
		if in.Desired.IsFrozen(item) || in.Inventory.Orphans[item] {
			needed[grantee.Key()] = true
		}
	})
	return needed
}

// MayRemove reports whether a plan could remove a robot or repository, out of those that exist. What the
// removal would take along must then be observed.
func MayRemove(d *model.Desired, kind api.ItemKind, observed *model.Observed, inventory inventory.Inventory) bool {
	declared := item.Roots(&d.Contents)
	for key := range inventory.Items {
		if key.Kind == kind && !declared[key] && !d.IsFrozen(key) && (kind != api.KindRobot || observed.Has(key)) {
			return true
		}
	}
	return kind == api.KindRobot && d.RemoveUnmanaged && slices.ContainsFunc(sortedKeys(observed.Robots), func(name string) bool { return !declared[item.Robot(name)] })
}

// DependsOnTags reports whether a plan must know which repositories hold tags, which costs Quay more to list.
func DependsOnTags(d *model.Desired, observed *model.Observed, inventory inventory.Inventory) bool {
	cacheBesidePolicy := false
	if d.QuayProxyCache != nil {
		item.EachDeclared(&d.Contents, func(item item.Declared) {
			cacheBesidePolicy = cacheBesidePolicy || item.Key.Kind == api.KindImmutabilityPolicy
		})
	}
	return cacheBesidePolicy || MayRemove(d, api.KindRepository, observed, inventory)
}
