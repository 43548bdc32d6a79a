package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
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

	// These are the plan's.
	withheld []item.Finding
	removals *removal.Policy
	imposed  map[item.Key]bool
	retiring map[item.Key][]item.Key
	// countedLeft is how many of the changes that maxRemovals counts are yet to be made.
	countedLeft int
}

// Unapplied returns the outcome of making none of the changes.
func (p *Plan) Unapplied() *Outcome {
	counted := 0
	for _, change := range p.Changes {
		if change.request.Counted {
			counted++
		}
	}
	return &Outcome{
		Pending: p.Changes, Problems: slices.Clone(p.Problems), Unknown: p.Unknown, Findings: Findings{slices.Clone(p.Warnings), p.Unmanaged},
		Marked: p.marked, ClusterUID: p.clusterUID, Ownership: p.Ownership, Inventory: p.Intent.Clone(), Admission: p.Admission,
		Refusals: p.Refusals, withheld: p.Withheld, Waiting: p.awaited(), removals: p.removals, imposed: p.imposed, retiring: p.retiring, countedLeft: counted,
		Known: model.Known{Tokens: maps.Clone(p.known.Tokens), Applications: maps.Clone(p.known.Applications), Mirrors: maps.Clone(p.known.Mirrors)},
	}
}

// awaited lists what waits, with all that counts as one item as a single change.
func (p *Plan) awaited() (changes []*Change) {
	byRequest := map[item.Key]*Change{}
	for _, change := range slices.Backward(p.Waiting) {
		if !change.request.Counted {
			byRequest[change.request.Key] = change
		}
	}
	for _, request := range p.Admission.Waiting {
		changes = append(changes, cmp.Or(byRequest[request.Key], &Change{Verb: item.Remove, Key: request.Key}))
	}
	return changes
}

// Record notes a change that has been made.
func (o *Outcome) Record(change *Change) {
	o.Made = append(o.Made, change)
	if change.request.Key == change.Key {
		o.removals.Done(&o.Inventory, change.Key)
	}
	if change.request.Counted {
		if o.countedLeft--; o.countedLeft == 0 {
			o.removals.AllDone(&o.Inventory)
		}
	}
	for _, key := range change.Forgets {
		o.Inventory.Forget(key)
	}
	if change.Sent != nil {
		o.Inventory.SetSent(change.Key, *change.Sent)
	}
}

type quay = quayclient.Client

// Op sends the requests of one change. Build only makes it; package apply runs it.
type Op func(ctx context.Context, run *Run) error

// Run is what the operations of one plan share.
type Run struct {
	Quay *quayclient.Client
	Org  string
	// Outcome must only be touched through Update while operations run.
	Outcome *Outcome

	updating sync.Mutex
	// patternsWork is set once Quay has been seen to keep the pattern of a prune policy.
	patternsWork atomic.Bool
}

// Update gives one caller at a time the outcome.
func (r *Run) Update(update func(*Outcome)) {
	r.updating.Lock()
	defer r.updating.Unlock()
	update(r.Outcome)
}

// noRequest is the operation of a change that only the inventory or the cluster sees.
func noRequest(context.Context, *Run) error { return nil }

// ErrKept is the result of a change that Quay refused for now, where the item then stays as it is on purpose.
var ErrKept = errors.New("kept")

// restoreTimeout bounds the second half of a replacement, which goes on when the reconcile is being stopped.
const restoreTimeout = time.Minute

// replace changes something that Quay can only delete and create. If it refuses the new one, restore puts the old one back.
func replace(remove, add, restore Op) Op {
	return func(ctx context.Context, run *Run) error {
		if err := remove(ctx, run); errors.Is(err, quayclient.ErrNotFound) {
			return add(ctx, run)
		} else if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
		defer cancel()
		err := add(ctx, run)
		if err == nil {
			return nil
		}
		if restore(ctx, run) != nil {
			return fmt.Errorf("%w; the earlier one could not be put back", err)
		}
		return Futile{fmt.Errorf("%w; the earlier one was put back", err)}
	}
}

// call1, call2 and call3 make an operation of a client method that takes the organization and so many arguments.
func call1[A any](method func(*quay, context.Context, string, A) error, a A) Op {
	return func(ctx context.Context, run *Run) error { return method(run.Quay, ctx, run.Org, a) }
}

func call2[A, B any](method func(*quay, context.Context, string, A, B) error, a A, b B) Op {
	return func(ctx context.Context, run *Run) error { return method(run.Quay, ctx, run.Org, a, b) }
}

func call3[A, B, C any](method func(*quay, context.Context, string, A, B, C) error, a A, b B, c C) Op {
	return func(ctx context.Context, run *Run) error { return method(run.Quay, ctx, run.Org, a, b, c) }
}

// create is call2 for a method that returns an id, which the next observation tells anyway.
func create[A, B any](method func(*quay, context.Context, string, A, B) (string, error), a A, b B) Op {
	return func(ctx context.Context, run *Run) error { return dropID(method(run.Quay, ctx, run.Org, a, b)) }
}

func dropID(_ string, err error) error { return err }
