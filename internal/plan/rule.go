package plan

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// rules declares them. Their grants are planned with each repository.
func (p *planner) rules() {
	for _, r := range model.Rules(p.Desired) {
		if p.denies(r.Grantee) || r.Baseline && p.notYetFor(r.Grantee, r.Key) || !p.declare(r.Key) {
			continue
		}
		if r.Baseline {
			p.markBaseline(r.Key)
		}
		p.Intent.Edit(r.Key, func(record *inventory.Record) { record.OfAccess = p.Desired.AccessRules[r.Key] })
		r.Paused = !p.present(r.Grantee, r.Key) || p.Unidentified.Problems[r.Key] != nil || p.infiltrated[r.Grantee]
		p.activeRules = append(p.activeRules, r)
		if strings.Contains(","+r.Globs, ","+p.Desired.Name+"/") && !slices.ContainsFunc(sortedKeys(p.Observed.Repositories), r.Matches) {
			p.warn(r.Key, "it matches no repository; write their names without the organization's")
		}
	}
	for key := range p.Inventory.Orphans {
		if key.Kind == api.KindRepositoryRule && p.ofOrphan(key) {
			r := model.RuleOf(key, false)
			r.Paused = true
			p.activeRules = append(p.activeRules, r)
		}
	}
	p.droppedRules = model.DroppedRules(p.Desired, p.Inventory)
	for _, r := range p.droppedRules {
		p.retain(r.Key)
		p.retiring[r.Key] = []item.Key{r.Grantee.Key()}
	}
}

// ofOrphan reports whether an orphan stands for the access of a team or robot that is still one.
func (p *planner) ofOrphan(key item.Key) bool {
	return key.Kind != api.KindGrant && p.Intent.Orphans[item.GranteeAt(key).Key()] && !p.declared[key]
}

// ruling is what the rules say about one grantee on one repository.
type ruling struct {
	// role is the highest that a rule gives, floor that of the baseline's rules, and due that of the rules which are not paused.
	role, floor, due api.Role
	dropped          []model.Rule
}

func (p *planner) rulingsOn(repo string) map[item.Grantee]ruling {
	rulings := map[item.Grantee]ruling{}
	for _, r := range p.activeRules {
		if !r.Matches(repo) {
			continue
		}
		next := rulings[r.Grantee]
		next.role = item.HigherRole(next.role, r.Role)
		if r.Baseline {
			next.floor = item.HigherRole(next.floor, r.Role)
			p.imposed[item.Grant(repo, r.Grantee)] = true
		}
		// A refused resource's own perms would win over the organization's rules, and are not known.
		if !r.Paused && (r.Baseline || !p.Desired.IsFrozen(item.Repository(repo))) {
			next.due = item.HigherRole(next.due, r.Role)
		}
		rulings[r.Grantee] = next
	}
	for _, r := range p.droppedRules {
		if next := rulings[r.Grantee]; r.Matches(repo) {
			next.dropped = append(next.dropped, r)
			rulings[r.Grantee] = next
		}
	}
	return rulings
}

// raiseByRule gives a grantee the role that is due, if it has less, and reports whether it had.
func (p *planner) raiseByRule(have *model.Repository, grantee item.Grantee, due api.Role, defaults defaults) bool {
	key := item.Grant(have.Name, grantee)
	was, exists := have.Grants[grantee]
	switch {
	case due == "", model.GrantsAtLeast(have, grantee, due), p.deleting[key.Root()] != nil:
		return false
	case p.adding[key.Root()] && item.Rank(defaults.copied[grantee]) >= item.Rank(due):
		// Quay is about to grant as much itself, and a rule never lowers that.
		return false
	case !quayclient.RoutableRepository(have.Name):
		p.warn(key, "not granted, because Quay's API takes the end of the repository's name for one of its own routes")
		return false
	}
	change := action.Change{
		Verb: item.Add, Key: key, Detail: string(due), Stage: action.StageChildren, Needs: append(p.created(key.Root(), grantee.Key()), p.outsiders[grantee]...),
		// A repository that a push has just created is no drift.
		Routine: !p.declared[key.Root()] && (!exists || was == defaults.roles[grantee]),
	}
	if exists {
		change.Verb, change.Detail = item.Update, action.Transition(was, due)
	}
	p.change(change, action.SetGrant(have.Name, grantee, due))
	return true
}

// retireAfter keeps the dropped rules that gave this role in the inventory until the grant has been changed.
func (p *planner) retireAfter(key item.Key, role api.Role, dropped []model.Rule, outcome verdict) {
	for _, r := range dropped {
		if r.Role != role {
			continue
		}
		p.imposed[key] = p.imposed[key] || r.Baseline
		if needs, retiring := p.retiring[r.Key]; retiring && outcome != withheld {
			p.retiring[r.Key] = append(needs, key, key.Root())
		} else {
			delete(p.retiring, r.Key)
		}
	}
}
