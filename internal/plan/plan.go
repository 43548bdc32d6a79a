// Package plan decides what to change in an organization. It does no I/O: Decide says whether the
// organization may be touched, and Build turns desired, observed and inventory into ordered changes.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Input is all that a plan depends on.
type Input struct {
	Desired   *Desired
	Observed  *Observed
	Inventory Inventory
	// Marker is the marker that the organization must carry, as Decide returned it.
	Marker Marker
	Now    time.Time
}

// planner builds a Plan. Each area declares what the spec holds, then passes what else Quay holds to
// leftover or stray. An inventory entry that neither touches is thereby known to be gone from Quay.
type planner struct {
	Input
	Plan
	declared map[Key]bool
	// adding and deleting hold the users, robots, teams and repositories that come and go.
	adding   map[Key]bool
	deleting map[Key]*Change
	// unavailable holds the scopes that this Quay does not offer.
	unavailable map[Key]bool
	anchor      anchor
}

// Build plans the changes. It does not change its input.
func Build(in Input) *Plan {
	p := &planner{
		Input: in, Plan: Plan{Intent: NewInventory()},
		declared: map[Key]bool{}, adding: map[Key]bool{}, deleting: map[Key]*Change{}, unavailable: map[Key]bool{},
	}
	p.organization()
	p.users()
	named := p.namedPrincipals()
	p.robots(named)
	p.teams(named)
	defaults := p.defaultPermissions()
	p.applications()
	p.policies("", p.Desired.QuayPrune, p.Desired.QuayImmutability, p.Observed.Policies)
	p.quota()
	p.proxyCache()
	p.repositories(defaults)
	p.organizationMirror()
	p.keepUnseen()

	for _, change := range p.Changes {
		slices.SortFunc(change.Forgets, Key.Compare)
	}
	slices.SortStableFunc(p.Changes, CompareChanges)
	slices.SortFunc(p.Problems, CompareProblems)
	slices.SortFunc(p.Warnings, Finding.Compare)
	slices.SortFunc(p.Unmanaged, Finding.Compare)
	return &p.Plan
}

// keepUnseen keeps the inventory entries that were not compared with Quay.
func (p *planner) keepUnseen() {
	for key, record := range p.Inventory.Items {
		fate := p.Desired.Fates[key.Item()]
		if fate == FateFrozen || fate != FateOrphaned && p.unavailable[Scope(key.Kind, key.Of)] {
			p.Intent.Items[key] = record
			if deletion := p.deleting[key.Item()]; deletion != nil {
				deletion.Forgets = append(deletion.Forgets, key)
			}
		}
	}
	for name, token := range p.Inventory.Tokens {
		if p.Desired.Fates[RobotKey(name)] == FateFrozen {
			p.Intent.Tokens[name] = token
		}
	}
}

// declare records that the spec holds an item, and reports whether that is news.
func (p *planner) declare(key Key) bool {
	if p.declared[key] {
		return false
	}
	p.declared[key] = true
	p.Intent.Items[key] = Record{Source: p.Desired.Sources[key], Note: p.Inventory.Items[key].Note}
	return true
}

// retain keeps an item in the inventory, if it is there.
func (p *planner) retain(key Key) {
	if record, has := p.Inventory.Items[key]; has {
		p.Intent.Items[key] = record
	}
}

func (p *planner) change(c Change) *Change {
	p.Changes = append(p.Changes, &c)
	return &c
}

// remove plans a removal. The item stays in the inventory until the removal is confirmed.
func (p *planner) remove(c Change) *Change {
	c.Verb, c.Stage = Remove, cmp.Or(c.Stage, StageRevoke)
	if !p.declared[c.Key] {
		p.retain(c.Key)
		c.Forgets = append(c.Forgets, c.Key)
	}
	return p.change(c)
}

// leftover removes an item that is in Quay and not in the spec, if the spec had put it there.
// It reports whether the item goes, by itself or with one of its parents.
func (p *planner) leftover(c Change, parents ...Key) bool {
	managed := p.Inventory.Has(c.Key)
	for _, parent := range append(parents, c.Key.Item()) {
		if p.goesWith(parent, managed) {
			p.retain(c.Key)
			p.deleting[parent].Forgets = append(p.deleting[parent].Forgets, c.Key)
			return true
		}
	}
	if managed {
		p.remove(c)
	}
	return managed
}

// goesWith reports whether the deletion of a parent takes care of one of its parts. Quay refuses to
// delete a robot that a mirror uses, so access that a robot must lose is revoked separately.
func (p *planner) goesWith(parent Key, managed bool) bool {
	return p.deleting[parent] != nil && (parent.Kind != api.KindRobot || !managed && !p.Desired.RemoveUnmanaged)
}

// stray deals with access that is in Quay and not in the spec: it is removed, or else reported.
func (p *planner) stray(c Change, parents ...Key) {
	switch {
	case p.leftover(c, parents...):
	case p.Desired.RemoveUnmanaged:
		p.remove(c)
	default:
		p.report(c.Key, c.Detail)
	}
}

// doomed reports whether a team or robot that is not declared is to be deleted, and reports it if not.
// Remove spares one that the spec names elsewhere, since deleting it would break the spec.
func (p *planner) doomed(key Key, named map[Key]bool) bool {
	if p.Inventory.Has(key) || p.Desired.RemoveUnmanaged && !named[key] {
		return true
	}
	p.report(key, "")
	return false
}

// namedPrincipals returns the teams and robots that the spec refers to.
func (p *planner) namedPrincipals() map[Key]bool {
	named := map[Key]bool{}
	for _, team := range p.Desired.QuayTeams {
		for _, member := range team.Members {
			named[GranteeOf(p.Desired.Name, member).key()] = true
		}
	}
	for _, grant := range p.Desired.QuayDefaultPerms {
		named[Grantee{grant.Type, grant.Name}.key()] = true
	}
	for i := range p.Desired.QuayRepositories {
		for _, grant := range p.Desired.QuayRepositories[i].Perms {
			named[Grantee{grant.Type, grant.Name}.key()] = true
		}
		for _, notification := range p.Desired.QuayRepositories[i].Notifications {
			if target := notification.Target; target != nil && target.Kind == string(api.GranteeTeam) {
				named[TeamKey(target.Name)] = true
			}
		}
	}
	if p.Desired.QuayMirror != nil {
		named[RobotKey(p.Desired.QuayMirror.Robot)] = true
	}
	return named
}

// created returns those of the items that this plan creates.
func (p *planner) created(items ...Key) []Key {
	return slices.DeleteFunc(slices.Clone(items), func(item Key) bool { return !p.adding[item] })
}

// present reports whether the team or robot that an item refers to will be there, and raises a problem if not.
// Only Quay can tell of a user.
func (p *planner) present(grantee Grantee, referrer Key) bool {
	key := grantee.key()
	if grantee.Type == api.GranteeUser || p.adding[key] || p.Observed.Has(key) && p.deleting[key] == nil {
		return true
	}
	p.problem(referrer, api.ReasonPartiallyApplied, "there is no %s; declare it, or drop the reference", key)
	return false
}

func (p *planner) problem(key Key, reason, format string, args ...any) {
	p.raise(key, Stall(reason, format, args...))
}

func (p *planner) raise(key Key, problem *Problem) {
	p.Problems = append(p.Problems, Problem{Key: key, Reason: problem.Reason, Message: problem.Message, Transient: problem.Transient})
}

func (p *planner) warn(key Key, detail string) { p.Warnings = append(p.Warnings, Finding{key, detail}) }

func (p *planner) report(key Key, detail string) {
	p.Unmanaged = append(p.Unmanaged, Finding{key, detail})
}

// differences names the fields in which an item differs from its spec.
type differences []string

// manage sets a field to its declared value, if it has one, and notes a difference.
func manage[T comparable](d *differences, field string, have, want *T) {
	if want != nil && *have != *want {
		*have = *want
		*d = append(*d, field)
	}
}

// given returns nil for a field that was omitted, and otherwise its value as Quay takes it.
func given[F comparable, T any](field F, value T) *T {
	var omitted F
	if field == omitted {
		return nil
	}
	return &value
}

func (d differences) String() string { return strings.Join(d, ", ") }

func transition[T ~string](from, to T) string { return fmt.Sprintf("%s to %s", from, to) }
