package action

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// Outcome is the state of an organization once a plan has been applied, as far as it went.
type Outcome struct {
	Made []*Change
	// Pending holds the changes of a plan that was not applied.
	Pending []*Change
	// NotCreated holds the creations that Quay refused, or that depend on one. The inventory no longer lists their items.
	NotCreated []*Change
	// Halted is the fault that kept the rest of the plan from being tried.
	Halted *problem.Problem
	// Problems holds the plan's own and the changes that failed, then the changes that waited for those.
	Problems []item.Problem
	Refusals []item.Problem
	Unknown  []item.Problem
	Findings
	// Superseded is set when some of the plan was given up, because its resources or the marker had changed.
	Superseded error
	// Marked is set when the organization is known to carry its marker.
	Marked bool
	// ClusterUID is that marker's.
	ClusterUID string
	// Ownership is empty if the organization has turned out not to be the resource's.
	Ownership api.Ownership
	Inventory inventory.Inventory
	Admission removal.Admission
	// Waiting has a change for each of the admission's waiting requests.
	Waiting []*Change
	model.Known

	// These are the plan's, for the methods below.
	Withheld []item.Finding
	Removals *removal.Policy
	Imposed  map[item.Key]bool
	Retiring map[item.Key][]item.Key
	// CountedLeft is how many of the changes that maxRemovals counts are yet to be made.
	CountedLeft int
}

// Findings are the remarks of a plan that status shows.
type Findings struct {
	// Warnings are differences from the spec that stay on purpose.
	Warnings []item.Finding
	// Unmanaged is the undeclared access that stays.
	Unmanaged []item.Finding
}

// Record notes a change that has been made.
func (o *Outcome) Record(change *Change) {
	o.Made = append(o.Made, change)
	if change.Request.Key == change.Key {
		o.Removals.Done(&o.Inventory, change.Key)
	}
	if change.Request.Counted {
		if o.CountedLeft--; o.CountedLeft == 0 {
			o.Removals.AllDone(&o.Inventory)
		}
	}
	for _, key := range change.Forgets {
		o.Inventory.Forget(key)
	}
	if change.Sent != nil {
		o.Inventory.SetSent(change.Key, *change.Sent)
	}
}

// ForgetRetiredRules drops from the inventory each rule whose grants have all been taken back. The plan must have run to its end.
func (o *Outcome) ForgetRetiredRules() {
	failed := map[item.Key]bool{}
	for _, failure := range o.Problems {
		failed[failure.Key] = true
	}
	for key, needs := range o.Retiring {
		if !slices.ContainsFunc(needs, func(need item.Key) bool { return failed[need] }) {
			o.Inventory.Forget(key)
		}
	}
}

// PolicyGaps lists what the organization still lacks of its connection's baseline.
func (o *Outcome) PolicyGaps() []item.Finding {
	gaps := slices.Concat(o.Withheld, o.Warnings)
	for _, failure := range o.Problems {
		gaps = append(gaps, item.Finding{Key: failure.Key, Detail: failure.Cause})
	}
	for _, change := range o.Pending {
		gaps = append(gaps, item.Finding{Key: change.Key, Detail: "the organization is in Plan mode"})
	}
	gaps = slices.DeleteFunc(gaps, func(gap item.Finding) bool { return !o.Imposed[gap.Key] && !o.Imposed[gap.Key.Root()] })
	for _, fault := range o.Unknown {
		// Any list of access may hide an outsider, or lack a grant of the baseline.
		if kind := fault.Key.Kind; fault.Problem != model.Doubt && (kind == api.KindMember || kind == api.KindGrant || kind == api.KindDefaultPermission || o.Imposed[fault.Key]) {
			gaps = append(gaps, item.Finding{Key: fault.Key, Detail: "it could not be read"})
		}
	}
	return gaps
}

// Idle reports whether there was nothing to do, and nothing to look at again until something changes or a deadline comes.
func (o *Outcome) Idle() bool {
	for _, status := range o.Mirrors {
		if status == mirrorRunning {
			return false
		}
	}
	return o.Marked && o.Halted == nil && o.Superseded == nil &&
		len(o.Inventory.InUse)+len(o.Unknown)+len(o.Made)+len(o.Pending)+len(o.Problems)+len(o.Refusals)+len(o.Admission.Waiting) == 0
}

// mirrorRunning is the one sync status that Quay leaves after its last log entry about the run.
const mirrorRunning = "SYNCING"
