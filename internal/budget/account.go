package budget

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const (
	// unsharedSize is the budget of work that belongs to no job, as the plugin's does.
	unsharedSize = 512 * MiB
	// maxReceived bounds the work of reading, where little of what is read is kept.
	maxReceived = 256 * MiB
	// receivedPerItem is the longest description as Quay sends it: 65,535 characters, escaped to twelve bytes each.
	receivedPerItem = 768 << 10
)

// TooLarge is the error of a reply, or of all the replies of an account, past a limit.
type TooLarge struct {
	// Limit completes a message, as in "the reply is larger than the limit of 16 MiB".
	Limit string
	// Cause is the underlying error, if there is one.
	Cause error
}

func (e *TooLarge) Error() string { return e.Limit }
func (e *TooLarge) Unwrap() error { return e.Cause }

// Exceeded reports whether an error is a *TooLarge or a *Crowded.
func Exceeded(err error) bool {
	_, tooLarge := errors.AsType[*TooLarge](err)
	_, crowded := errors.AsType[*Crowded](err)
	return tooLarge || crowded
}

// Declared is what an organization's resources have put in Quay. Reading that back is allowed on top of an account's limits.
type Declared struct {
	// Text is in bytes. It is not charged, since the operator holds the same text anyway.
	Text  int64
	Items int
}

// Account is charged with the replies of one observation. It is safe for concurrent use, and a nil one counts nothing.
type Account struct {
	job      *job
	declared Declared
	received atomic.Int64
	large    *semaphore.Weighted
	// held is guarded by the budget's lock.
	held int64
}

type accountKey struct{}

// Of returns the context's account, or nil.
func Of(ctx context.Context) *Account {
	account, _ := ctx.Value(accountKey{}).(*Account)
	return account
}

// Open returns a context with a new account in the same job. Outside of a job, the account gets a generous budget of its own.
func Open(ctx context.Context, declared Declared) context.Context {
	if Of(ctx) == nil {
		ctx, _ = New(unsharedSize).Begin(ctx, "") // Nobody waits for it to end.
	}
	return Of(ctx).job.open(ctx, declared)
}

func (j *job) open(ctx context.Context, declared Declared) context.Context {
	return context.WithValue(ctx, accountKey{}, &Account{job: j, declared: declared, large: semaphore.NewWeighted(1)})
}

// charged is the part of so many bytes that counts.
func (a *Account) charged(held int64) int64 { return max(0, held-a.declared.Text) }

// Take charges memory that is about to be used. It fails with a *TooLarge or a *Crowded, and waits only for evicted jobs to end.
func (a *Account) Take(ctx context.Context, bytes int64) error {
	for a != nil {
		wait, err := a.tryTake(bytes)
		if wait == nil {
			return err
		}
		select {
		case <-wait:
		case <-a.job.alive.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (a *Account) tryTake(bytes int64) (wait <-chan struct{}, err error) {
	b := a.job.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if limit := b.size / 2; a.charged(a.held+bytes) > limit {
		return nil, &TooLarge{Limit: fmt.Sprintf("the replies for one organization take more memory than the limit of %d MiB", limit/MiB)}
	}
	if wait, err = a.job.take(a.charged(a.held+bytes) - a.charged(a.held)); wait == nil && err == nil {
		a.held += bytes
	}
	return wait, err
}

// Give returns memory that was taken.
func (a *Account) Give(bytes int64) {
	if a == nil {
		return
	}
	a.job.budget.mu.Lock()
	defer a.job.budget.mu.Unlock()
	a.job.give(a.charged(a.held) - a.charged(a.held-bytes))
	a.held -= bytes
}

// Clear starts the account afresh, once what it has read is dropped. No request may be using it.
func (a *Account) Clear() {
	a.Give(a.held)
	a.received.Store(0)
}

// Receive counts bytes that were read, whether or not they are kept.
func (a *Account) Receive(bytes int) error {
	if a == nil {
		return nil
	}
	if limit := maxReceived + int64(a.declared.Items)*receivedPerItem; a.received.Add(int64(bytes)) > limit {
		return &TooLarge{Limit: fmt.Sprintf("the replies for one organization are longer than the limit of %d MiB", limit/MiB)}
	}
	return nil
}

// TakeTurn lets one large reply be read at a time, so that replies which fit one by one do not fail together.
func (a *Account) TakeTurn(ctx context.Context) (done func(), err error) {
	if a == nil {
		return func() {}, nil
	}
	if err := a.large.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return func() { a.large.Release(1) }, nil
}
