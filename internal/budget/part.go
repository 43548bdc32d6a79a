package budget

import (
	"context"
	"sync/atomic"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// Part returns a context whose requests count to the same account. giveBack returns what they were charged, once they
// have ended and what they read is dropped. Without that call, it stays charged.
func Part(ctx context.Context) (_ context.Context, giveBack func()) {
	ctx = inJob(ctx)
	account, p := Of(ctx), &part{Meter: meter.Of(ctx)}
	return meter.With(ctx, p), func() {
		p.Meter.Give(p.taken.Swap(0))
		account.job.budget.mu.Lock()
		defer account.job.budget.mu.Unlock()
		account.forgiven += p.read.Swap(0)
	}
}

type part struct {
	meter.Meter
	taken, read atomic.Int64
}

func (p *part) Take(bytes int64) error {
	err := p.Meter.Take(bytes)
	if err == nil {
		p.taken.Add(bytes)
	}
	return err
}

func (p *part) Give(bytes int64) {
	p.taken.Add(-bytes)
	p.Meter.Give(bytes)
}

func (p *part) Receive(bytes int) error {
	p.read.Add(int64(bytes))
	return p.Meter.Receive(bytes)
}
