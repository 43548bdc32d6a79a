// Package plan decides what to change in an organization, and does no I/O itself. Decide says whether the
// organization may be touched, and Build turns desired, observed and inventory into ordered changes.
package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Input is all that a plan depends on.
type Input struct {
	Desired   *Desired
	Observed  *Observed
	Inventory Inventory
	// Unidentified holds the items whose user is in doubt.
	Unidentified Unidentified
	// Marker is the marker that the organization must carry, as Decide returned it.
	Marker Marker
	Now    time.Time
	// Resumed is set when the organization has a marker, and the resource has no record of it.
	Resumed bool
}

// Plan is what it takes to bring an organization to its spec. Each list is in a stable order.
type Plan struct {
	// Changes is ordered by stage.
	Changes []*Change
	// Problems are the items that cannot be brought in line.
	Problems []ItemProblem
	// Refusals are the spec's entries that give way to the baseline's.
	Refusals []ItemProblem
	// Warnings are differences from the spec that stay on purpose.
	Warnings []Finding
	// Unmanaged is the undeclared access that stays.
	Unmanaged []Finding
	// Withheld lists the removals that are asked for and not made, each with the reason.
	Withheld []Finding
	// Waiting holds the removals that are withheld until they are approved. Admission has the counts and the code.
	Waiting   []*Change
	Admission Admission
	// Contradictions must be believed before the plan is applied.
	Contradictions []Contradiction
	// Intent is the inventory to save before the first change is made.
	Intent Inventory
	// Ownership is how the resource holds the organization until then.
	Ownership api.Ownership

	marked bool
	known  Known
	// policy holds the items that the connection's baseline or denials decide.
	policy map[Key]bool
	// retiring holds the dropped rules that are forgotten unless one of these items fails.
	retiring map[Key][]Key
}

// planner builds a Plan. Each area declares what the spec holds, then passes what else Quay holds to
// remove. An inventory entry that neither touches is thereby known to be gone from Quay.
type planner struct {
	Input
	Plan
	declared map[Key]bool
	// adding and deleting hold the users, robots, teams and repositories that come and go.
	adding   map[Key]bool
	deleting map[Key]*Change
	// unavailable holds the scopes that this Quay does not offer.
	unavailable map[Key]bool
	// needed holds the teams and robots that something which stays depends on.
	needed map[Key]bool
	// leaving holds the items that the policy lets go, whether or not something holds them up.
	leaving map[Key]bool
	// waiting holds the counted items that need approval, and kept the robots that are being kept.
	waiting, kept map[Key]bool
	anchor        anchor

	activeRules, droppedRules []rule
	// untraced holds the dropped rules that should have made a grant which Quay does not show.
	untraced map[Key]bool
	// outsiders holds the members that a baseline's team must lose first, and infiltrated the teams that keep some for now.
	outsiders   map[Grantee][]Key
	infiltrated map[Grantee]bool
	// needConsent holds the baseline's prune policies that wait for approval whatever the safeguards say.
	needConsent map[Key]bool
	// givingUp holds the robots that Quay will not delete. Their copies go all the same, so they count as removals.
	givingUp map[Key]bool
}

// Build plans the changes. It does not change its input.
func Build(in Input) *Plan {
	if in.Resumed {
		in.Inventory.RestoredAt = metav1.NewTime(in.Now).Rfc3339Copy()
	}
	p := draft(in, nil)
	counted := maps.Clone(p.givingUp)
	for _, change := range p.Changes {
		if change.Counts != (Key{}) && !p.needConsent[change.Counts] {
			counted[change.Counts] = true
		}
	}
	maps.Copy(p.leaving, counted)
	for _, robot := range in.Inventory.KeptRobots() {
		delete(p.leaving, RobotKey(robot.Name)) // Its approval has been used.
	}
	admission := admit(in.Desired, in.Inventory, counted, p.leaving, in.Now, slices.SortedFunc(maps.Keys(p.needConsent), Key.Compare)...)
	if in.Observed.Partial {
		admission = admitUncounted(in, counted, p.leaving)
	}
	if waiting := setOf(admission.Waiting); len(waiting) > 0 {
		// Other changes assume that a removal happens, so a plan without some is drafted anew.
		withheld := slices.DeleteFunc(p.Changes, func(change *Change) bool { return !waiting[change.Counts] })
		p = draft(in, waiting)
		p.Waiting = withheld
	}
	p.Admission, p.Intent.Safeguards, p.Intent.RestoredAt = admission, admission.next, in.Inventory.RestoredAt
	p.Contradictions = p.contradictions(in.Observed)
	if in.Observed.Partial {
		// That an item was not seen contradicts nothing.
		p.Contradictions = slices.DeleteFunc(p.Contradictions, func(c Contradiction) bool { return c.Found == "" })
	}
	return &p.Plan
}

func newPlanner(in Input, waiting map[Key]bool) *planner {
	p := &planner{
		Input: in, needed: neededGrantees(in), waiting: waiting,
		Plan:     Plan{Intent: NewInventory(), Refusals: slices.Clone(in.Desired.Refusals), known: knownOf(in.Observed, in.Inventory), policy: map[Key]bool{}, retiring: map[Key][]Key{}},
		declared: map[Key]bool{}, adding: map[Key]bool{}, deleting: map[Key]*Change{}, unavailable: map[Key]bool{}, leaving: map[Key]bool{}, kept: map[Key]bool{},
		outsiders: map[Grantee][]Key{}, infiltrated: map[Grantee]bool{}, needConsent: map[Key]bool{}, untraced: map[Key]bool{}, givingUp: map[Key]bool{},
	}
	for key, record := range in.Inventory.Items {
		if record.Baseline {
			p.policy[key] = true
		}
	}
	return p
}

// draft plans all but the removals that count as one of the waiting items.
func draft(in Input, waiting map[Key]bool) *planner {
	p := newPlanner(in, waiting)
	p.organization()
	p.users()
	p.robots()
	p.teams()
	defaults := p.defaultPermissions()
	p.applications()
	p.policies("", p.Desired.QuayPrune, p.Desired.QuayImmutability, p.Observed.Policies)
	p.quota()
	p.quotaNotifications()
	p.proxyCache()
	p.rules()
	p.repositories(defaults)
	p.organizationMirror()
	p.denials()
	p.revokeKeptRobots()
	p.secrets()
	p.keepUnseen()
	p.accounts()
	p.skipRefused()
	if in.Observed.Partial {
		p.keepOnlyRevocations()
	}
	p.sort()
	return p
}

func (p *planner) sort() {
	for _, change := range p.Changes {
		slices.SortFunc(change.Forgets, Key.Compare)
	}
	slices.SortStableFunc(p.Changes, CompareChanges)
	slices.SortFunc(p.Problems, ItemProblem.Compare)
	slices.SortFunc(p.Refusals, ItemProblem.Compare)
	for _, findings := range [][]Finding{p.Warnings, p.Unmanaged, p.Withheld} {
		slices.SortFunc(findings, Finding.Compare)
	}
}

// keepUnseen keeps the inventory entries that were not compared with Quay.
func (p *planner) keepUnseen() {
	for key, record := range p.Inventory.Items {
		if p.Desired.frozen(key) || p.unavailable[Scope(key.Kind, key.Of)] {
			p.Intent.Items[key] = record
			if deletion := p.deleting[key.Root()]; deletion != nil {
				deletion.Forgets = append(deletion.Forgets, key)
			}
		}
	}
	for key := range p.Inventory.Orphans {
		unread := key.Kind == api.KindNotification && !p.Desired.RemoveUnmanaged && p.Observed.Has(key.Root()) && !p.declared[key.Root()]
		if unread || p.Desired.frozen(key) {
			p.Intent.Orphans[key] = true
		}
	}
	for name, token := range p.Inventory.Tokens {
		if p.Desired.frozen(RobotKey(name)) {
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
	record := Record{Source: p.Desired.Sources[key]}
	if !p.Inventory.Items[key].Departed() {
		record.Note = p.Inventory.Items[key].Note
	}
	p.Intent.Items[key] = record
	if p.Desired.inBaseline(key) {
		p.markBaseline(key)
	}
	return true
}

// retain keeps an item in the inventory, if it is there.
func (p *planner) retain(key Key) {
	if record, has := p.Inventory.Items[key]; has {
		p.Intent.Items[key] = record
	}
}

// change adds a change to the plan. Removals go through remove.
func (p *planner) change(c Change, op Op) *Change {
	c.Op = op
	if c.Stage == StageRevoke && c.Verb == Update && c.Loss == "" {
		c.Loss = LossAccess
	}
	p.Changes = append(p.Changes, &c)
	return &c
}

// created returns those of the items that this plan creates.
func (p *planner) created(items ...Key) []Key {
	return slices.DeleteFunc(slices.Clone(items), func(item Key) bool { return !p.adding[item] })
}

// present reports whether the team or robot that an item refers to will be there, and raises a problem if not.
// Only Quay can tell of a user.
func (p *planner) present(grantee Grantee, referrer Key) bool {
	key := grantee.key()
	if grantee.Type == api.GranteeUser || p.adding[key] || p.Observed.Has(key) && p.deleting[key] == nil && !p.kept[key] {
		return true
	}
	p.raise(referrer, problem.Stall(api.ReasonPartiallyApplied, "there is no %s", key).Advise("declare it, or drop the reference"))
	return false
}

func (p *planner) raise(key Key, cause *problem.Problem) {
	p.Problems = append(p.Problems, ItemProblem{key, cause})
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
