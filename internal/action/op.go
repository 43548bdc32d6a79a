package action

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Op sends the requests of one change. A planner only makes it; package apply runs it.
type Op func(ctx context.Context, run *Run) error

// Run is what the operations of one plan share.
type Run struct {
	Quay *quayclient.Client
	Org  string
	// Outcome must only be touched through Update while operations run.
	Outcome *Outcome
	// Twins holds the short name of each robot's twin, and is guarded like Outcome.
	Twins map[string]string

	updating sync.Mutex
	// PatternsWork is set once Quay has been seen to keep the pattern of a prune policy.
	PatternsWork atomic.Bool
}

// Update gives one caller at a time the outcome.
func (r *Run) Update(update func(*Outcome)) {
	r.updating.Lock()
	defer r.updating.Unlock()
	update(r.Outcome)
}

// Then has another operation follow this one, unless that fails.
func (op Op) Then(next Op) Op {
	return func(ctx context.Context, run *Run) error {
		if err := op(ctx, run); err != nil {
			return err
		}
		return next(ctx, run)
	}
}

// Note returns an operation that only updates the outcome.
func Note(update func(*Outcome)) Op {
	return func(_ context.Context, run *Run) error {
		run.Update(update)
		return nil
	}
}

// NoRequest is the operation of a change that only the inventory or the cluster sees.
func NoRequest(context.Context, *Run) error { return nil }

// ErrKept is the result of a change that Quay refused for now, where the item then stays as it is on purpose.
var ErrKept = errors.New("kept")

// restoreTimeout bounds the second half of a replacement, which goes on when the reconcile is being stopped.
const restoreTimeout = time.Minute

// Replace changes something that Quay can only delete and create. If it refuses the new one, restore puts the old one back.
func Replace(remove, add, restore Op) Op {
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

// Call0 makes an operation of a client method that takes the organization.
func Call0(method func(*quayclient.Client, context.Context, string) error) Op {
	return func(ctx context.Context, run *Run) error { return method(run.Quay, ctx, run.Org) }
}

// Call1 is Call0 for a method with a further argument.
func Call1[A any](method func(*quayclient.Client, context.Context, string, A) error, a A) Op {
	return func(ctx context.Context, run *Run) error { return method(run.Quay, ctx, run.Org, a) }
}

// Call2 is for one with two.
func Call2[A, B any](method func(*quayclient.Client, context.Context, string, A, B) error, a A, b B) Op {
	return func(ctx context.Context, run *Run) error { return method(run.Quay, ctx, run.Org, a, b) }
}

// Call3 is for one with three.
func Call3[A, B, C any](method func(*quayclient.Client, context.Context, string, A, B, C) error, a A, b B, c C) Op {
	return func(ctx context.Context, run *Run) error { return method(run.Quay, ctx, run.Org, a, b, c) }
}

// Create is Call2 for a method that returns an id, which the next observation tells anyway.
func Create[A, B any](method func(*quayclient.Client, context.Context, string, A, B) (string, error), a A, b B) Op {
	return func(ctx context.Context, run *Run) error { return DropID(method(run.Quay, ctx, run.Org, a, b)) }
}

// DropID returns the error of such a method.
func DropID(_ string, err error) error { return err }

// Repeat is for withdrawing invitations, since Quay takes away one with each request.
func Repeat(times int, op Op) Op {
	return func(ctx context.Context, run *Run) (err error) {
		for i := 0; i < times && err == nil; i++ {
			err = op(ctx, run)
		}
		return err
	}
}
