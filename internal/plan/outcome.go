package plan

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Outcome is the state of an organization once a plan has been applied, as far as it went.
type Outcome struct {
	Made []*Change
	// Pending holds the changes of a plan that was not applied.
	Pending []*Change
	// Halted is the fault that kept the rest of the plan from being tried.
	Halted *problem.Problem
	// Problems holds the plan's own and the changes that failed, then the changes that waited for those.
	Problems            []ItemProblem
	Warnings, Unmanaged []Finding
	// Marked is set when the organization is known to carry its marker.
	Marked bool
	// Ownership is empty if the organization has turned out not to be the resource's.
	Ownership api.Ownership
	Inventory Inventory
	Known
}

// Known is what Quay has told about declared items. It holds secrets.
type Known struct {
	// Tokens holds the robots' tokens, by short name.
	Tokens map[string]string
	// Applications holds the applications, by name.
	Applications map[string]quayclient.Application
	// Mirrors holds the mirrors' sync status, by repository; "" is the organization's.
	Mirrors map[string]string
}

// Unapplied returns the outcome of making none of the changes.
func (p *Plan) Unapplied() *Outcome {
	return &Outcome{
		Pending: p.Changes, Problems: slices.Clone(p.Problems), Warnings: slices.Clone(p.Warnings), Unmanaged: p.Unmanaged,
		Marked: p.marked, Ownership: p.Ownership, Inventory: p.Intent.Clone(),
		Known: Known{maps.Clone(p.known.Tokens), maps.Clone(p.known.Applications), maps.Clone(p.known.Mirrors)},
	}
}

// Op sends the requests of one change. Build only makes it; package converge runs it.
type Op func(ctx context.Context, run *Run) error

// Run is what the operations of one plan share.
type Run struct {
	Quay *quayclient.Client
	Org  string
	// HasTags looks at a repository once more. Without an error, it exists and the organization is still ours.
	HasTags func(ctx context.Context, repository string) (bool, error)
	// Outcome must only be touched through Update while operations run.
	Outcome *Outcome

	updating, linking sync.Mutex
}

// Update gives one caller at a time the outcome.
func (r *Run) Update(update func(*Outcome)) {
	r.updating.Lock()
	defer r.updating.Unlock()
	update(r.Outcome)
}

// ErrKept is the result of a removal that Quay refused, where the item then stays on purpose.
var ErrKept = errors.New("kept")

// replace changes something that Quay can only delete and create. Without an old one, it only creates.
func replace(exists bool, remove, add Op) Op {
	return func(ctx context.Context, run *Run) error {
		if exists {
			if err := remove(ctx, run); err != nil && !errors.Is(err, quayclient.ErrNotFound) {
				return err
			}
		}
		return add(ctx, run)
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
