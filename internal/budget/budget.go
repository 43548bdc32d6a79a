// Package budget bounds the memory that replies from Quay take: in each observation, and in all reconciles together.
// A context carries the account that its requests are charged to. Without one, nothing is counted.
package budget

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

const (
	// MiB is the unit of the limits.
	MiB = 1 << 20
	// DefaultSize leaves the manager inside half of its pod's limit.
	DefaultSize = 64 * MiB
)

// Budget is the memory that accounts share beyond their allowances. Nobody waits for it: a reply that waited would keep
// its place at the host's limiter, for as long as some other host liked.
type Budget struct {
	size int64
	// A tenant's first eighth of the size comes from modest, and the next three from large. So one tenant leaves
	// another a quarter, and it takes four to keep it from the first eighth.
	modest, large *semaphore.Weighted

	// mu also guards the jobs and their accounts.
	mu        sync.Mutex
	shared    map[string]int64 // by tenant
	collector collector
}

// New returns a budget of so many bytes. One account may take half of that, and so may one tenant.
func New(size int64) *Budget {
	return &Budget{size: size, modest: semaphore.NewWeighted(size / 2), large: semaphore.NewWeighted(size / 2), shared: map[string]int64{}}
}

// ErrFull is the cause of a failure that would not have happened with less other work.
var ErrFull = errors.New("the shared memory for replies is full")

var errTakenByOthers = fmt.Errorf("%w: this namespace has reached the limit of what others have left", ErrFull)

// Exceeded reports whether an error is a *meter.TooLarge or ErrFull.
func Exceeded(err error) bool {
	return meter.IsTooLarge(err) || errors.Is(err, ErrFull)
}

// job is one reconcile, or one reading that several share.
type job struct {
	budget *Budget
	tenant string
	// holders are the accounts that hold something. The map is nil once the job has ended.
	holders map[*Account]bool
}

// Begin starts a tenant's job, with an account for the requests that open none of their own. end gives back all that the job holds.
func (b *Budget) Begin(ctx context.Context, tenant string) (_ context.Context, end func()) {
	j := &job{budget: b, tenant: tenant, holders: map[*Account]bool{}}
	return j.open(ctx, Declared{}), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for holder := range j.holders {
			holder.give(holder.held)
		}
		j.holders = nil
	}
}

// take adds to a tenant's share. The caller holds the lock.
func (b *Budget) take(tenant string, bytes int64) error {
	if b.shared[tenant]+bytes > b.size/2 {
		return fmt.Errorf("%w: this namespace has reached the limit of %d MiB", ErrFull, b.size/2/MiB)
	}
	modest, large := b.split(b.shared[tenant], bytes)
	if !b.modest.TryAcquire(modest) {
		return errTakenByOthers
	}
	if !b.large.TryAcquire(large) {
		b.modest.Release(modest)
		return errTakenByOthers
	}
	b.shared[tenant] += bytes
	return nil
}

// give is the opposite of take.
func (b *Budget) give(tenant string, bytes int64) {
	b.shared[tenant] -= bytes
	modest, large := b.split(b.shared[tenant], bytes)
	b.modest.Release(modest)
	b.large.Release(large)
	if b.shared[tenant] == 0 {
		delete(b.shared, tenant)
	}
}

// split says where so many bytes on top of a tenant's share come from.
func (b *Budget) split(share, bytes int64) (modest, large int64) {
	modest = min(bytes, max(0, b.size/8-share))
	return modest, bytes - modest
}
