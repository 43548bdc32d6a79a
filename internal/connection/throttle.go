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

// throttle spaces the requests to one host. A 429 opens or doubles a gap between them, and each accepted
// request narrows it. A plain pause would not do: all waiters would rush in at its end, and most would be
// refused again.
type throttle struct {
	// interval is the least spacing, from the configured rate.
	interval time.Duration
	// head is held by the one request that is next to go.
	head semaphore

	mu   sync.Mutex
	next time.Time
	gap  time.Duration
	// round counts the widenings, so that requests that were in flight together widen the gap once.
	round int
	// refusedSince is the time of the first 429 after the last accepted request.
	refusedSince time.Time
}

// wait blocks until a request may be sent, and returns the round that it is sent in.
func (t *throttle) wait(ctx context.Context, urgent bool) (int, error) {
	if err := t.head.acquire(ctx, &job{urgent: urgent}); err != nil {
		return 0, err
	}
	defer t.head.release()
	for {
		round, pause, err := t.reserve()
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
func (t *throttle) reserve() (round int, pause time.Duration, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	pause = t.next.Sub(now)
	switch {
	case pause < -patience:
		t.gap, t.refusedSince = 0, time.Time{} // After a quiet spell, old refusals say nothing.
	case pause <= 0:
	case t.refusedSince.IsZero():
		return 0, pause, nil
	default:
		if left := t.refusedSince.Add(patience).Sub(now); left > 0 {
			return 0, min(pause, left), nil
		}
		return 0, 0, errStillRefused
	}
	t.next = now.Add(max(t.interval, t.gap))
	return t.round, 0, nil
}

func (t *throttle) accepted() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refusedSince = time.Time{}
	t.gap = t.gap * 85 / 100
	if t.gap < smallestGap {
		t.gap = 0
	}
}

func (t *throttle) refused(round int, retryAfter time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if t.refusedSince.IsZero() {
		t.refusedSince = now
	}
	if round == t.round {
		t.round++
		t.gap = min(max(2*t.gap, firstGap), maxGap)
	}
	if until := now.Add(max(t.gap, min(retryAfter, maxRetryAfter))); until.After(t.next) {
		t.next = until
	}
}
