// Package plan decides what to change in an organization, and does no I/O itself.
// Build turns desired, observed and inventory into ordered changes.
package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type quay = quayclient.Client

// Input is all that a plan depends on.
type Input struct {
	Desired   *model.Desired
	Observed  *model.Observed
	Inventory inventory.Inventory
	// Unidentified holds the items whose user is in doubt.
	Unidentified Unidentified
	// Marker is the marker that the organization must carry, as Decide returned it.
	Marker ownership.Marker
	Now    time.Time
	// Earlier holds the last plan's findings, which stand for the items that are unknown now.
	Earlier action.Findings
	// EarlierMirrors does the same for the mirrors' sync status, by repository.
	EarlierMirrors map[string]string
	// Resumed is set when the organization has a marker, and the resource has no record of it.
	Resumed bool
}

// Plan is what it takes to bring an organization to its spec. Each list is in a stable order.
type Plan struct {
	// Changes is ordered by stage.
	Changes []*action.Change
	// Problems are the items that cannot be brought in line.
	Problems []item.Problem
	// Refusals are the spec's entries that give way to the baseline's.
	Refusals []item.Problem
	// Unknown holds the faults and doubts that keep items from being planned.
	Unknown []item.Problem
	action.Findings
	// Withheld lists the removals that are asked for and not made, each with the reason.
	Withheld []item.Finding
	// Waiting holds the changes that are withheld until they are approved. Admission has the counts and the code.
	Waiting   []*action.Change
	Admission removal.Admission
	// Contradictions are the items of which Quay says what status denies. They should be unknown until a later read agrees.
	Contradictions []item.Key
	// Intent is the inventory to save before the first change is made.
	Intent inventory.Inventory
	// Ownership is how the resource holds the organization until then.
	Ownership api.Ownership

	marked     bool
	clusterUID string
	known      model.Known
	// removals has decided all that the plan takes away.
	removals *removal.Policy
	// imposed holds the items that the connection's baseline decides.
	imposed map[item.Key]bool
	// retiring holds the dropped rules that are forgotten unless one of these items fails.
	retiring map[item.Key][]item.Key
}

// planner builds a Plan. Each area declares what the spec holds, then passes what else Quay holds to
// remove. An inventory entry that neither touches is thereby known to be gone from Quay.
type planner struct {
	Input
	Plan
	declared map[item.Key]bool
	// adding and deleting hold the users, robots, teams and repositories that come and go.
	adding   map[item.Key]bool
	deleting map[item.Key]*action.Change
	// unavailable holds the scopes that this Quay does not offer.
	unavailable map[item.Key]bool
	// awaitsUnknown holds the items whose change depends on something unknown.
	awaitsUnknown map[item.Key]bool
	// leaving holds the items that the policy lets go, whether or not something holds them up.
	leaving map[item.Key]bool
	// kept holds the robots that are being kept.
	kept   map[item.Key]bool
	anchor anchor

	activeRules, droppedRules []model.Rule
	// untraced holds the dropped rules that should have made a grant which Quay does not show.
	untraced map[item.Key]bool
	// outsiders holds the members that a baseline's team must lose first, and infiltrated the teams that keep some for now.
	outsiders   map[item.Grantee][]item.Key
	infiltrated map[item.Grantee]bool
	// cacheStays is set if the proxy cache is to be changed or removed, and is not.
	cacheStays bool
	// unasked holds the declared deleters that need approval, until their changes are seen to ask for it.
	unasked map[item.Key]bool
	// connectionCode is as in removal.Admission.
	connectionCode string
	// givingUp holds the robots that Quay will not delete. Their copies go all the same, so they count as removals.
	givingUp []item.Key
}

// Build plans the changes. It does not change its input.
func Build(in Input) *Plan {
	if in.Resumed {
		in.Inventory.RestoredAt = metav1.NewTime(in.Now).Rfc3339Copy()
	}
	if marker, _ := ownership.MarkerIn(in.Observed); in.Resumed && marker.Owner == in.Marker.Owner && !marker.Released {
		// The list of used codes is lost with the status, and a code that is older than the record has been dealt with.
		in.Inventory.Safeguards.UsedApprovals = removal.UseCode(in.Inventory.Safeguards.UsedApprovals, in.Desired.Approval)
	}
	removals := removal.New(in.Desired, in.Observed, in.Inventory, in.Now)
	p := draft(in, removals)
	admission := removals.Admit(p.requests(), p.leaving)
	if len(admission.Waiting) > 0 {
		// Other changes assume that a removal happens, so a plan without some is drafted anew.
		all := p.Changes
		p = draft(in, removals.After(admission))
		p.Waiting = slices.DeleteFunc(all, func(change *action.Change) bool { return !p.removals.Waits(change.Request.Key) })
		admission.ConnectionCode = p.connectionCode
	}
	p.Admission, p.Intent.Safeguards, p.Intent.RestoredAt = admission, admission.Next, in.Inventory.RestoredAt
	p.Contradictions = p.contradictions(in.Observed)
	return &p.Plan
}

// requests lists what may need approval, each item once.
func (p *planner) requests() []removal.Request {
	requests := make([]removal.Request, 0, len(p.givingUp)+len(p.Changes))
	for _, change := range p.Changes {
		if change.Request.Key != (item.Key{}) {
			requests = append(requests, change.Request)
		}
	}
	for _, robot := range p.givingUp {
		requests = append(requests, counted(robot))
	}
	// Of those for one item, one that names a loss comes first, and stays.
	slices.SortStableFunc(requests, func(a, b removal.Request) int { return cmp.Or(a.Key.Compare(b.Key), cmp.Compare(b.Loses, a.Loses)) })
	return slices.CompactFunc(requests, func(a, b removal.Request) bool { return a.Key == b.Key })
}

func newPlanner(in Input, removals *removal.Policy) *planner {
	p := &planner{
		Input:    in,
		Plan:     Plan{Intent: inventory.New(), Refusals: slices.Clone(in.Desired.Refusals), known: model.KnownOf(in.Observed, in.Inventory), removals: removals, imposed: map[item.Key]bool{}, retiring: map[item.Key][]item.Key{}},
		declared: map[item.Key]bool{}, adding: map[item.Key]bool{}, deleting: map[item.Key]*action.Change{}, unavailable: map[item.Key]bool{}, leaving: map[item.Key]bool{}, kept: map[item.Key]bool{},
		outsiders: map[item.Grantee][]item.Key{}, infiltrated: map[item.Grantee]bool{}, untraced: map[item.Key]bool{}, unasked: map[item.Key]bool{}, awaitsUnknown: map[item.Key]bool{},
	}
	for key, record := range in.Inventory.Items {
		if record.Baseline {
			p.imposed[key] = true
		}
	}
	return p
}

// draft plans all that a policy lets through.
func draft(in Input, removals *removal.Policy) *planner {
	p := newPlanner(in, removals)
	p.organization()
	p.users()
	p.robots()
	p.teams()
	defaults := p.defaultPermissions()
	p.applications()
	p.proxyCache()
	p.policies("", p.Desired.QuayPrune, p.Desired.QuayImmutability, p.Observed.Policies)
	p.quota()
	p.quotaNotifications()
	p.rules()
	p.repositories(defaults)
	p.organizationMirror()
	p.settings()
	p.warnOfDeniedNames()
	p.revokeKeptRobots()
	p.secrets()
	p.nameLostGrants()
	p.keepUnseen()
	p.overlaps()
	p.Intent.Former = p.removals.Remember(p.staysInForce)
	p.accounts()
	p.leaveUnknown()
	p.skipRefused()
	p.forgetUnasked()
	p.recordEnds()
	p.sort()
	return p
}

func (p *planner) sort() {
	for _, change := range p.Changes {
		slices.SortFunc(change.Forgets, item.Key.Compare)
	}
	slices.SortStableFunc(p.Changes, action.CompareChanges)
	slices.SortFunc(p.Problems, item.Problem.Compare)
	slices.SortFunc(p.Refusals, item.Problem.Compare)
	for _, findings := range [][]item.Finding{p.Warnings, p.Unmanaged, p.Withheld} {
		slices.SortFunc(findings, item.Finding.Compare)
	}
}

// keepUnseen keeps the inventory entries that were not compared with Quay.
func (p *planner) keepUnseen() {
	for key, record := range p.Inventory.Items {
		if p.unseen(key) {
			p.Intent.Items[key] = record
			if deletion := p.deleting[key.Root()]; deletion != nil {
				deletion.Forgets = append(deletion.Forgets, key)
			}
		}
	}
	for key := range p.Inventory.Orphans {
		unread := key.Kind == api.KindNotification && !p.Desired.RemoveUnmanaged && p.Observed.Has(key.Root()) && !p.declared[key.Root()]
		if unread || p.ofOrphan(key) || p.Desired.IsFrozen(key) {
			p.Intent.Orphans[key] = true
		}
	}
	frozen := func(robot string) bool { return p.Desired.IsFrozen(item.Robot(robot)) }
	keep(p.Intent.Tokens, p.Inventory.Tokens, frozen)
	keep(p.Intent.Kept, p.Inventory.Kept, frozen)
}

// recordEnds notes when each item expires. Archiving needs the orphans' too, since attachments may go first when their namespace is deleted.
func (p *planner) recordEnds() {
	for key, end := range p.Inventory.Ends {
		if !p.declared[key] && (p.Intent.Has(key) || p.Intent.Orphans[key]) {
			p.Intent.Ends[key] = end
		}
	}
	for key, end := range p.Desired.Ends {
		if p.Intent.Has(key) {
			p.Intent.Ends[key] = end
		}
	}
}

// unseen reports whether an item was not compared with Quay.
func (p *planner) unseen(key item.Key) bool {
	return p.Desired.IsFrozen(key) || p.unavailable[item.Scope(cmp.Or(item.KindOf(key).ReadWith, key.Kind), key.Of)] || p.unavailable[item.Scope(key.Kind, key.Of)]
}

func (p *planner) staysInForce(key item.Key) bool {
	return p.declared[key] || p.unseen(key) && p.Inventory.Has(key)
}

// declare records that the spec holds an item, and reports whether that is news.
func (p *planner) declare(key item.Key) bool {
	if p.declared[key] {
		return false
	}
	p.declared[key] = true
	record := p.Inventory.Items[key]
	record.Source, record.Baseline = p.Desired.Sources[key], false
	record.Departed, record.WithImages, record.DepartedFrom = false, false, ""
	p.Intent.Items[key] = record
	if p.Desired.InBaseline(key) {
		p.markBaseline(key)
	}
	return true
}

// leaveAsItIs takes back the declaration of an item that the plan does not touch after all.
func (p *planner) leaveAsItIs(key item.Key) {
	delete(p.Intent.Items, key)
	p.retain(key)
}

// retain keeps an item in the inventory, if it is there.
func (p *planner) retain(key item.Key) {
	if record, has := p.Inventory.Items[key]; has {
		p.Intent.Items[key] = record
	}
}

// spare is retain for an item that may be an orphan.
func (p *planner) spare(key item.Key) {
	if p.retain(key); p.Inventory.Orphans[key] {
		p.Intent.Orphans[key] = true
	}
}

// change adds a change to the plan. Removals go through remove.
func (p *planner) change(c action.Change, op action.Op) *action.Change {
	c.Op = op
	if c.Stage == action.StageRevoke && c.Verb == item.Update && c.Loss == "" {
		c.Loss = item.LossAccess
	}
	p.Changes = append(p.Changes, &c)
	return &c
}

// created returns those of the items that this plan creates.
func (p *planner) created(items ...item.Key) []item.Key {
	return slices.DeleteFunc(slices.Clone(items), func(item item.Key) bool { return !p.adding[item] })
}

// present reports whether the team or robot that an item refers to will be there, and raises a problem if not.
// Only Quay can tell of a user.
func (p *planner) present(grantee item.Grantee, referrer item.Key) bool {
	key := grantee.Key()
	if grantee.Type == api.GranteeUser || p.adding[key] || p.Observed.Has(key) && p.deleting[key] == nil && !p.kept[key] {
		return true
	}
	if p.unknown(key) {
		p.awaitsUnknown[referrer] = true
		return false
	}
	p.raise(referrer, problem.Stall(api.ReasonPartiallyApplied, "there is no %s", key).Advise("declare it, or drop the reference"))
	return false
}

func (p *planner) raise(key item.Key, cause *problem.Problem) {
	p.Problems = append(p.Problems, item.Problem{Key: key, Problem: cause})
}

func (p *planner) warn(key item.Key, detail string) {
	p.Warnings = append(p.Warnings, item.Finding{Key: key, Detail: detail})
}

func (p *planner) report(key item.Key, detail string) {
	p.Unmanaged = append(p.Unmanaged, item.Finding{Key: key, Detail: detail})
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

func sortedKeys[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }
