package plan

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// rule is an entry of quayRepositoryPerms. The inventory lists the rule and not its grants, of which there can be thousands.
type rule struct {
	key      item.Key
	grantee  item.Grantee
	role     api.Role
	globs    string
	matches  func(repo string) bool
	baseline bool
	// paused is set while the rule explains grants, but can make none.
	paused bool
}

func ruleOf(key item.Key, baseline bool) rule {
	r := item.RuleIn(key)
	return rule{key: key, grantee: item.Grantee{Type: r.Type, Name: r.Name}, role: r.Role, globs: r.Repositories, matches: spelling.Globs(r.Repositories), baseline: baseline}
}

// rules returns the baseline's, then the organization's own.
func rules(d *model.Desired) (rules []rule) {
	for i, r := range slices.Concat(d.Baseline.QuayRepositoryPerms, d.QuayRepositoryPerms) {
		rules = append(rules, ruleOf(item.Rule(item.Grantee{Type: r.Type, Name: r.Name}, r.Role, r.Repositories), i < len(d.Baseline.QuayRepositoryPerms)))
	}
	return rules
}

// droppedRules returns those that only the inventory still has.
func droppedRules(d *model.Desired, inventory inventory.Inventory) (dropped []rule) {
	current := rules(d)
	for key, record := range inventory.Items {
		if key.Kind == api.KindRepositoryRule && !slices.ContainsFunc(current, func(r rule) bool { return r.key == key }) {
			dropped = append(dropped, ruleOf(key, record.Baseline))
		}
	}
	return dropped
}

// highestRole returns the highest that any of the rules gives on a repository.
func highestRole(rules []rule, repo string) (role api.Role) {
	for _, r := range rules {
		if r.matches(repo) {
			role = higherRole(role, r.role)
		}
	}
	return role
}

// GrantsByRule reports whether a rule names a grantee.
func GrantsByRule(d *model.Desired, grantee item.Grantee) bool {
	names := func(r api.RepositoryPermission) bool { return item.Grantee{Type: r.Type, Name: r.Name} == grantee }
	return slices.ContainsFunc(d.QuayRepositoryPerms, names) || slices.ContainsFunc(d.Baseline.QuayRepositoryPerms, names)
}

// awaitsGrant reports whether some repository has yet to get a rule's grant.
func awaitsGrant(d *model.Desired, r rule, observed *model.Observed) bool {
	decided := map[string]bool{}
	for i := range d.QuayRepositories {
		repo := &d.QuayRepositories[i]
		decided[repo.Name] = slices.ContainsFunc(repo.Perms, func(own api.Permission) bool { return item.Grantee{Type: own.Type, Name: own.Name} == r.grantee })
		if observed.Repositories[repo.Name] == nil && !decided[repo.Name] && r.matches(repo.Name) {
			return true
		}
	}
	for name, repo := range observed.Repositories {
		if !decided[name] && !grantsAtLeast(repo, r.grantee, r.role) && r.matches(name) && quayclient.RoutableRepository(name) && (r.baseline || !d.IsFrozen(item.Repository(name))) {
			return true
		}
	}
	return false
}

// grantsAtLeast takes a role that was not read for the lowest.
func grantsAtLeast(r *model.Repository, grantee item.Grantee, role api.Role) bool {
	have, exists := r.Grants[grantee]
	return exists && roleRank[higherRole(have, api.RoleRead)] >= roleRank[role]
}

// rules declares them. Their grants are planned with each repository.
func (p *planner) rules() {
	for _, r := range rules(p.Desired) {
		if p.denies(r.grantee) || r.baseline && p.notYetFor(r.grantee, r.key) || !p.declare(r.key) {
			continue
		}
		if r.baseline {
			p.markBaseline(r.key)
		}
		r.paused = !p.present(r.grantee, r.key) || p.Unidentified.Problems[r.key] != nil || p.infiltrated[r.grantee]
		p.activeRules = append(p.activeRules, r)
		if strings.Contains(","+r.globs, ","+p.Desired.Name+"/") && !slices.ContainsFunc(sortedKeys(p.Observed.Repositories), r.matches) {
			p.warn(r.key, "it matches no repository; write their names without the organization's")
		}
	}
	p.droppedRules = droppedRules(p.Desired, p.Inventory)
	for _, r := range p.droppedRules {
		p.retain(r.key)
		p.retiring[r.key] = []item.Key{r.grantee.Key()}
	}
}

// ruling is what the rules say about one grantee on one repository.
type ruling struct {
	// role is the highest that a rule gives, floor that of the baseline's rules, and due that of the rules which are not paused.
	role, floor, due api.Role
	dropped          []rule
}

func (p *planner) rulingsOn(repo string) map[item.Grantee]ruling {
	rulings := map[item.Grantee]ruling{}
	for _, r := range p.activeRules {
		if !r.matches(repo) {
			continue
		}
		next := rulings[r.grantee]
		next.role = higherRole(next.role, r.role)
		if r.baseline {
			next.floor = higherRole(next.floor, r.role)
			p.imposed[item.Grant(repo, r.grantee)] = true
		}
		// A refused resource's own perms would win over the organization's rules, and are not known.
		if !r.paused && (r.baseline || !p.Desired.IsFrozen(item.Repository(repo))) {
			next.due = higherRole(next.due, r.role)
		}
		rulings[r.grantee] = next
	}
	for _, r := range p.droppedRules {
		if next := rulings[r.grantee]; r.matches(repo) {
			next.dropped = append(next.dropped, r)
			rulings[r.grantee] = next
		}
	}
	return rulings
}

// raiseByRule gives a grantee the role that is due, if it has less, and reports whether it had.
func (p *planner) raiseByRule(have *model.Repository, grantee item.Grantee, due api.Role, defaults defaults) bool {
	key := item.Grant(have.Name, grantee)
	was, exists := have.Grants[grantee]
	switch {
	case due == "", grantsAtLeast(have, grantee, due), p.deleting[key.Root()] != nil:
		return false
	case p.adding[key.Root()] && roleRank[defaults.copied[grantee]] >= roleRank[due]:
		// Quay is about to grant as much itself, and a rule never lowers that.
		return false
	case !quayclient.RoutableRepository(have.Name):
		p.warn(key, "not granted, because Quay's API takes the end of the repository's name for one of its own routes")
		return false
	}
	change := Change{
		Verb: item.Add, Key: key, Detail: string(due), Stage: StageChildren, Needs: append(p.created(key.Root(), grantee.Key()), p.outsiders[grantee]...),
		// A repository that a push has just created is no drift.
		Routine: !p.declared[key.Root()] && (!exists || was == defaults.roles[grantee]),
	}
	if exists {
		change.Verb, change.Detail = item.Update, transition(was, due)
	}
	p.change(change, p.setGrant(have.Name, grantee, due))
	return true
}

// retireAfter keeps the dropped rules that gave this role in the inventory until the grant has been changed.
func (p *planner) retireAfter(key item.Key, role api.Role, dropped []rule, outcome verdict) {
	for _, r := range dropped {
		if r.role != role {
			continue
		}
		p.imposed[key] = p.imposed[key] || r.baseline
		if needs, retiring := p.retiring[r.key]; retiring && outcome != withheld {
			p.retiring[r.key] = append(needs, key, key.Root())
		} else {
			delete(p.retiring, r.key)
		}
	}
}

// ForgetRetiredRules drops from the inventory each rule whose grants have all been taken back. The plan must have run to its end.
func (o *Outcome) ForgetRetiredRules() {
	failed := map[item.Key]bool{}
	for _, failure := range o.Problems {
		failed[failure.Key] = true
	}
	for key, needs := range o.retiring {
		if !slices.ContainsFunc(needs, func(need item.Key) bool { return failed[need] }) {
			delete(o.Inventory.Items, key)
		}
	}
}
