package observe

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// batch is a set of reads that do not depend on each other. They are all chosen before the first one starts.
type batch struct {
	*observer
	reads []listRead
}

// listRead fills in one list of the observation.
type listRead struct {
	list item.Key
	read func(context.Context) error
}

func (b *batch) add(list item.Key, read func(context.Context) error) {
	b.reads = append(b.reads, listRead{list, read})
}

// skip reports whether a list that a repository has of its own need not be read. It is then unknown.
func (b *batch) skip(list item.Key) bool {
	skipped := b.skips != nil && b.skips(list)
	if skipped {
		b.seen.Unknown[list] = nil
	}
	return skipped
}

func (b *batch) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallelism)
	for _, r := range b.reads {
		group.Go(func() error { return b.attempt(ctx, r) })
	}
	return group.Wait()
}

// attempt fails only if the observation as a whole is lost. Any other failure leaves one list unknown.
func (o *observer) attempt(ctx context.Context, r listRead) error {
	part, giveBack := budget.Part(ctx)
	err := r.read(part)
	if err == nil {
		o.outage.Succeeded()
		return nil
	}
	giveBack()
	outOfTime := errors.Is(context.Cause(ctx), errReadingTime)
	if o.tolerates == nil || !o.tolerates(err) || errors.Is(err, quayclient.ErrUnauthorized) || ctx.Err() != nil && !outOfTime {
		return err
	}
	fault := Explain(err, o.conn)
	if outOfTime {
		fault = Explain(errReadingTime, o.conn)
	} else if err := o.outage.Failed(ctx, o.client, o.org); err != nil {
		return err
	} else if err := chargeKeys(ctx, fault.Cause, 2); err != nil {
		fault = Explain(err, o.conn)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seen.Unknown[r.list] = fault
	return nil
}

func anyFault(error) bool { return true }

// read adds a request about the organization to a batch; keep stores its reply.
func read[T any](b *batch, list item.Key, request func(context.Context, string) (T, error), keep func(T)) {
	b.add(list, func(ctx context.Context) error {
		reply, err := request(ctx, b.org)
		if err == nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			keep(reply)
		}
		return err
	})
}

// readItem is read for one of the organization's teams, robots or repositories.
func readItem[T any](b *batch, list item.Key, request func(context.Context, string, string) (T, error), name string, keep func(T)) {
	read(b, list, func(ctx context.Context, org string) (T, error) {
		reply, err := request(ctx, org, name)
		if err != nil {
			return reply, err
		}
		return reply, chargeKeys(ctx, name, meter.SizeOf(reply).Entries)
	}, keep)
}

// readIfThere is readItem for an item that no list has shown to exist.
func readIfThere[T any](b *batch, list item.Key, request func(context.Context, string, string) (T, error), name string, keep func(T)) {
	readItem(b, list, request, name, keep)
	added := &b.reads[len(b.reads)-1]
	read := added.read
	added.read = func(ctx context.Context) error {
		if err := read(ctx); !errors.Is(err, quayclient.ErrNotFound) {
			return err
		}
		return nil
	}
}

// scopes adds the reads of the optional scopes that are needed.
func (b *batch) scopes(n demand) {
	for scope, read := range b.seen.Readable() {
		if !n.has(scope) || b.seen.IsUnknown(scope) || b.skip(scope) {
			continue
		}
		b.add(scope, func(ctx context.Context) error {
			err := read(ctx, b.client, b.org, scope.Of, b.seen)
			if feature := item.FeatureOf(scope); feature != nil && errors.Is(err, quayclient.ErrNoRoute) {
				b.mu.Lock()
				defer b.mu.Unlock()
				b.seen.Unreadable[scope] = feature.Unsupported(b.seen.Config)
				return nil
			}
			return err
		})
	}
}
