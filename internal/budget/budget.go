// Package budget bounds the memory that replies from Quay take: in each observation, and in all reconciles together.
// A context carries the job and the account that its requests are charged to. Without them, nothing is counted.
package budget

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// MiB is the unit of the limits.
	MiB = 1 << 20
	// DefaultSize leaves the manager inside half of its pod's limit.
	DefaultSize = 64 * MiB

	// agingTime is how long a job takes to weigh twice what it holds. Otherwise hosts that answer slowly could fill the
	// budget with jobs a little smaller than one that gets on with its work.
	agingTime = time.Minute
	// A small job holds at most one part in smallShare of the budget, and may overdraw it by one part in overdraftShare.
	smallShare, overdraftShare = 32, 4
)

// Budget is the memory that all jobs share. When it is full, the tenant that weighs most loses its heaviest job.
// Waiting for room would not do: a host decides how long its job lasts.
type Budget struct {
	size int64

	mu   sync.Mutex
	held int64
	jobs map[*job]bool
	// freed is closed when memory is given back. It is nil while nobody waits.
	freed chan struct{}
	// collector is nil unless the budget tunes it.
	collector *collector
}

// New returns a budget of so many bytes. One account may take half of them.
func New(size int64) *Budget { return &Budget{size: size, jobs: map[*job]bool{}} }

// job is one reconcile, or one reading that several share.
type job struct {
	budget *Budget
	tenant string
	began  time.Time
	// alive ends when the job does, or is evicted.
	alive context.Context
	stop  context.CancelCauseFunc
	// held is guarded by the budget's lock.
	held int64
}

// Crowded is the error of a job that has had to make room for others.
type Crowded struct{ size int64 }

func (c *Crowded) Error() string {
	return fmt.Sprintf("the replies for all resources together passed the limit of %d MiB, and this namespace held the most", c.size/MiB)
}

// Begin starts a tenant's job, with an account for the requests that open none of their own. end gives back all that the job holds.
func (b *Budget) Begin(ctx context.Context, tenant string) (_ context.Context, end func()) {
	j := &job{budget: b, tenant: tenant, began: time.Now()}
	j.alive, j.stop = context.WithCancelCause(context.Background())
	b.mu.Lock()
	defer b.mu.Unlock()
	b.jobs[j] = true
	return j.open(ctx, Declared{}), func() {
		j.stop(nil)
		b.mu.Lock()
		defer b.mu.Unlock()
		j.give(j.held)
		delete(b.jobs, j)
	}
}

// Detach starts another job of the context's tenant, for work that serves several jobs and may outlast each.
func Detach(ctx context.Context) (_ context.Context, end func()) {
	ctx = context.WithoutCancel(ctx)
	if account := Of(ctx); account != nil {
		return account.job.budget.Begin(ctx, account.job.tenant)
	}
	return ctx, func() {}
}

// Bind returns a context that also ends when its job is evicted, with a *Crowded as the cause. Only waiting for Quay
// is bound, so that an evicted job still records what it has done.
func Bind(ctx context.Context) (_ context.Context, release func()) {
	account := Of(ctx)
	if account == nil {
		return ctx, func() {}
	}
	alive := account.job.alive
	ctx, cancel := context.WithCancelCause(ctx)
	if alive.Err() != nil {
		cancel(context.Cause(alive)) // AfterFunc would be too late to keep a request from being sent.
	}
	unbind := context.AfterFunc(alive, func() { cancel(context.Cause(alive)) })
	return ctx, func() {
		unbind()
		cancel(nil)
	}
}

// take adds to what the job holds. If there is no room yet, it returns a channel to wait on. The caller holds the lock.
func (j *job) take(bytes int64) (wait <-chan struct{}, err error) {
	b := j.budget
	for j.alive.Err() == nil && bytes > 0 && b.held+bytes > b.size {
		if b.held-b.leaving()+bytes > b.size {
			b.heaviest(j, bytes).stop(&Crowded{b.size})
			continue
		}
		// An evicted job may take a while to write its status, and a small one does not wait for that.
		if j.held+bytes <= b.size/smallShare && b.held+bytes <= b.size+b.size/overdraftShare {
			break
		}
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		return b.freed, nil
	}
	if j.alive.Err() != nil {
		return nil, context.Cause(j.alive)
	}
	j.held, b.held = j.held+bytes, b.held+bytes
	b.collector.follow(b.held, b.size)
	return nil, nil
}

// give is the opposite of take. A job that has ended has nothing left to give.
func (j *job) give(bytes int64) {
	b := j.budget
	bytes = min(bytes, j.held)
	j.held, b.held = j.held-bytes, b.held-bytes
	b.collector.follow(b.held, b.size)
	if b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}

// leaving returns what evicted jobs are about to give back.
func (b *Budget) leaving() (bytes int64) {
	for j := range b.jobs {
		if j.alive.Err() != nil {
			bytes += j.held
		}
	}
	return bytes
}

// heaviest returns the job to evict, counting what one of them asks for as held.
func (b *Budget) heaviest(asking *job, asked int64) *job {
	ofJob, ofTenant := map[*job]float64{}, map[string]float64{}
	for j := range b.jobs {
		held := j.held
		if j == asking {
			held += asked
		}
		if j.alive.Err() == nil {
			ofJob[j] = float64(held) * (agingTime + time.Since(j.began)).Seconds()
			ofTenant[j.tenant] += ofJob[j]
		}
	}
	found := asking
	for j, weight := range ofJob {
		if ofTenant[j.tenant] > ofTenant[found.tenant] || j.tenant == found.tenant && weight > ofJob[found] {
			found = j
		}
	}
	return found
}
