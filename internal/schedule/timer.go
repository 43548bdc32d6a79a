package schedule

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
)

const (
	// A burst of changes is waited out until it has been quiet for quietTime, but for no more than longestBurst.
	quietTime    = 500 * time.Millisecond
	longestBurst = 10 * time.Second
)

// Timer says when each resource is due for its next reconcile.
type Timer struct {
	period  time.Duration
	backoff workqueue.TypedRateLimiter[types.NamespacedName]

	mu      sync.Mutex
	prompts map[types.NamespacedName]burst
}

// burst is the zero value for a change that comes alone.
type burst struct{ start, end time.Time }

// NewTimer returns a Timer with this time between resyncs.
func NewTimer(period time.Duration) *Timer {
	return &Timer{
		period: period, prompts: map[types.NamespacedName]burst{},
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](time.Second, period),
	}
}

// Prompt notes that something which the resource depends on has changed, so somebody is waiting for it.
func (t *Timer) Prompt(resource types.NamespacedName) {
	t.backoff.Forget(resource)
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, prompted := t.prompts[resource]; !prompted {
		t.prompts[resource] = burst{}
	}
}

// PromptInBurst is Prompt for a change that tends to come with many others, which one reconcile can serve.
func (t *Timer) PromptInBurst(resource types.NamespacedName) {
	t.backoff.Forget(resource)
	t.mu.Lock()
	defer t.mu.Unlock()
	changes := burst{start: t.prompts[resource].start, end: time.Now()}
	if changes.start.IsZero() {
		changes.start = changes.end
	}
	t.prompts[resource] = changes
}

// Start returns how much longer a burst is to be waited out. If that is no time, it also takes the prompt.
func (t *Timer) Start(resource types.NamespacedName) (delay time.Duration, prompted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	changes, prompted := t.prompts[resource]
	if left := min(time.Until(changes.end.Add(quietTime)), time.Until(changes.start.Add(longestBurst))); left > 0 {
		return left, false
	}
	delete(t.prompts, resource)
	return 0, prompted
}

// Retry returns the wait after a transient fault: one second, then twice as long each time, up to the period.
func (t *Timer) Retry(resource types.NamespacedName) time.Duration {
	return jitter(t.backoff.When(resource))
}

// Resync returns the wait until the next resync, and ends a run of retries.
func (t *Timer) Resync(resource types.NamespacedName) time.Duration {
	t.backoff.Forget(resource)
	return jitter(t.period)
}

// jitter spreads a wait by a tenth either way, so that resources made together do not stay together.
func jitter(delay time.Duration) time.Duration { return wait.Jitter(delay/10*9, 2.0/9) }
