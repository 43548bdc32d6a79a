// Package meter lets the caller of a quayclient.Client count and bound the memory that replies take.
package meter

import (
	"context"
	"errors"
)

// Meter is charged with replies while they are read, and afterwards with what was decoded from them.
// Its methods are called from several goroutines at once. An error ends the request.
type Meter interface {
	// Take charges memory that is about to be used.
	Take(bytes int64) error
	// Give returns memory that was taken.
	Give(bytes int64)
	// Receive counts bytes that were read, whether or not they are kept.
	Receive(bytes int) error
	// TakeTurn is called before a reply grows large, so that replies which fit one by one need not fail together.
	TakeTurn(ctx context.Context) (done func(), err error)
	// Detach returns a context with another meter, for work that may outlast this one's owner.
	Detach(ctx context.Context) (_ context.Context, end func())
}

type meterKey struct{}

// With returns a context whose requests are charged to a meter.
func With(ctx context.Context, m Meter) context.Context { return context.WithValue(ctx, meterKey{}, m) }

// Of returns the context's meter, or one that counts nothing.
func Of(ctx context.Context) Meter {
	if m, found := ctx.Value(meterKey{}).(Meter); found {
		return m
	}
	return unlimited{}
}

// Detach returns the context for work that serves several callers, and may outlast each.
func Detach(ctx context.Context) (_ context.Context, end func()) {
	return Of(ctx).Detach(context.WithoutCancel(ctx))
}

type unlimited struct{}

func (unlimited) Take(int64) error                                     { return nil }
func (unlimited) Give(int64)                                           {}
func (unlimited) Receive(int) error                                    { return nil }
func (unlimited) TakeTurn(context.Context) (func(), error)             { return func() {}, nil }
func (unlimited) Detach(ctx context.Context) (context.Context, func()) { return ctx, func() {} }

// TooLarge is the error of a reply, or of several together, past a limit.
type TooLarge struct {
	// Limit completes a message, as in "the reply is larger than the limit of 16 MiB".
	Limit string
	// Cause is the underlying error, if there is one.
	Cause error
}

func (e *TooLarge) Error() string { return e.Limit }
func (e *TooLarge) Unwrap() error { return e.Cause }

// IsTooLarge reports whether an error is, or wraps, a *TooLarge.
func IsTooLarge(err error) bool {
	_, is := errors.AsType[*TooLarge](err)
	return is
}
