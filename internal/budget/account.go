package budget

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

const (
	// unsharedSize is the budget of work that belongs to no job, as the plugin's does.
	unsharedSize = 512 * MiB
	// An account takes nothing from the shared memory until it holds allowance, and allowancePerEntry for each declared entry.
	allowance, allowancePerEntry = 512 << 10, 3 * meter.EntryCost
	// maxReceived bounds the work of reading, where little of what is read is kept.
	maxReceived = 256 * MiB
	// receivedPerItem is the longest description as Quay sends it: 65,535 characters, escaped to twelve bytes each.
	receivedPerItem = 768 << 10
)

// Declared is what an organization's resources have put in Quay. No other work can keep an account from reading that back.
type Declared struct {
	// Size is that of the specs. Their text is not charged, since the operator holds the same text anyway.
	meter.Size
	Items int
}

// Account is the meter.Meter of one observation. It is safe for concurrent use.
type Account struct {
	job        *job
	declared   Declared
	largeReply *semaphore.Weighted

	held, received int64
	// forgiven is what parts that were given back had received.
	forgiven int64
}

// Open returns a context with a new account in the same job. Outside of a job, the account gets a generous budget of its own.
func Open(ctx context.Context, declared Declared) context.Context {
	return Of(inJob(ctx)).job.open(ctx, declared)
}

func inJob(ctx context.Context) context.Context {
	if Of(ctx) == nil {
		ctx, _ = New(unsharedSize).Begin(ctx, "") // Nobody waits for it to end.
	}
	return ctx
}

func (j *job) open(ctx context.Context, declared Declared) context.Context {
	account := &Account{job: j, declared: declared, largeReply: semaphore.NewWeighted(1)}
	return meter.With(context.WithValue(ctx, accountKey{}, account), account)
}

type accountKey struct{}

// Of returns the context's account, or nil. Charge meter.Of instead, which may be a part of it.
func Of(ctx context.Context) *Account {
	account, _ := ctx.Value(accountKey{}).(*Account)
	return account
}

// shared is how much of so many bytes comes from the shared memory.
func (a *Account) shared(held int64) int64 {
	return max(0, held-allowance-a.declared.Entries*allowancePerEntry-a.declared.Text)
}

// Take fails with a *meter.TooLarge or with ErrFull.
func (a *Account) Take(bytes int64) error {
	b := a.job.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.job.holders == nil {
		return context.Canceled
	}
	if limit := b.size / 2; a.held+bytes-a.declared.Text > limit {
		return &meter.TooLarge{Limit: fmt.Sprintf("the replies for one organization take more memory than the limit of %d MiB", limit/MiB)}
	}
	if err := b.take(a.job.tenant, a.shared(a.held+bytes)-a.shared(a.held)); err != nil {
		return err
	}
	a.held, a.job.holders[a] = a.held+bytes, true
	b.collector.follow(bytes, b.size)
	return nil
}

// Give returns no more than the account holds, since Clear or the end of its job may have come first.
func (a *Account) Give(bytes int64) {
	a.job.budget.mu.Lock()
	defer a.job.budget.mu.Unlock()
	a.give(min(bytes, a.held))
}

func (a *Account) give(bytes int64) {
	b := a.job.budget
	b.give(a.job.tenant, a.shared(a.held)-a.shared(a.held-bytes))
	b.collector.follow(-bytes, b.size)
	if a.held -= bytes; a.held == 0 {
		delete(a.job.holders, a)
	}
}

// Clear starts the account afresh, once what it has read is dropped. No request may be using it.
func (a *Account) Clear() {
	if a == nil {
		return
	}
	a.job.budget.mu.Lock()
	defer a.job.budget.mu.Unlock()
	a.give(a.held)
	a.received, a.forgiven = 0, 0
}

// Receive fails with a *meter.TooLarge. At most the limit is forgiven, so that endless lists cannot each use it up in turn.
func (a *Account) Receive(bytes int) error {
	a.job.budget.mu.Lock()
	defer a.job.budget.mu.Unlock()
	a.received += int64(bytes)
	if limit := maxReceived + int64(a.declared.Items)*receivedPerItem; a.received-min(a.forgiven, limit) > limit {
		return &meter.TooLarge{Limit: fmt.Sprintf("the replies for one organization are longer than the limit of %d MiB", limit/MiB)}
	}
	return nil
}

// TakeTurn lets one large reply be read at a time.
func (a *Account) TakeTurn(ctx context.Context) (done func(), err error) {
	if err := a.largeReply.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return func() { a.largeReply.Release(1) }, nil
}

// Detach starts another job of the same tenant.
func (a *Account) Detach(ctx context.Context) (_ context.Context, end func()) {
	return a.job.budget.Begin(ctx, a.job.tenant)
}
