package connection

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const (
	firstGap      = 250 * time.Millisecond
	maxGap        = 2 * time.Second
	smallestGap   = 10 * time.Millisecond
	maxRetryAfter = 30 * time.Second
	// patience is how long a host may refuse everything before requests stop waiting for it.
	patience = 8 * time.Second
)

var errStillRefused = fmt.Errorf("%w: the host keeps answering 429 Too Many Requests", quayclient.ErrRateLimited)

// pacer spaces the requests to one host. A 429 opens or doubles a gap between them, and each accepted
// request narrows it. A plain pause would not do: all waiters would rush in at its end, and most would be
// refused again.
type pacer struct {
	// interval is the least spacing, from the configured rate.
	interval time.Duration
	// turn is held by the one request that is next to go.
	turn gate

	mu   sync.Mutex
	next time.Time
	gap  time.Duration
	// round counts the widenings, so that requests that were in flight together widen the gap once.
	round int
	// refusedSince is the time of the first 429 after the last accepted request.
	refusedSince time.Time
}

// wait blocks until a request may be sent, and returns the round that it is sent in.
func (p *pacer) wait(ctx context.Context, urgent bool) (int, error) {
	if err := p.turn.enter(ctx, urgent); err != nil {
		return 0, err
	}
	defer p.turn.leave()
	for {
		round, pause, err := p.reserve()
		if pause == 0 {
			return round, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// reserve takes the present moment for a request, or says how long to pause before asking again.
func (p *pacer) reserve() (round int, pause time.Duration, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	pause = p.next.Sub(now)
	switch {
	case pause < -patience:
		p.gap, p.refusedSince = 0, time.Time{} // After a quiet spell, old refusals say nothing.
	case pause <= 0:
	case p.refusedSince.IsZero():
		return 0, pause, nil
	default:
		if left := p.refusedSince.Add(patience).Sub(now); left > 0 {
			return 0, min(pause, left), nil
		}
		return 0, 0, errStillRefused
	}
	p.next = now.Add(max(p.interval, p.gap))
	return p.round, 0, nil
}

func (p *pacer) accepted() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusedSince = time.Time{}
	if p.gap = p.gap * 85 / 100; p.gap < smallestGap {
		p.gap = 0
	}
}

func (p *pacer) refused(round int, retryAfter time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.refusedSince.IsZero() {
		p.refusedSince = now
	}
	if round == p.round {
		p.round++
		p.gap = min(max(2*p.gap, firstGap), maxGap)
	}
	if until := now.Add(max(p.gap, min(retryAfter, maxRetryAfter))); until.After(p.next) {
		p.next = until
	}
}
