package schedule

import (
	"maps"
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

	// Allowance is how many prompted reconciles of a resource may ask Quay without a pause.
	Allowance = 20
	// Pace is the time in which one of those comes back.
	Pace = 10 * time.Second
)

// Cause is why a reconcile is due. A greater one outweighs a lesser.
type Cause int

const (
	// Periodic is a resync, or the retry of one.
	Periodic Cause = iota
	// Outsider is a change by someone who has no say in the resource. It can use up only half of the allowance.
	Outsider
	// Awaited is a change that somebody is waiting for.
	Awaited
)

// Timer says when each resource is due for its next reconcile.
type Timer struct {
	period  time.Duration
	backoff workqueue.TypedRateLimiter[types.NamespacedName]

	mu      sync.Mutex
	prompts map[types.NamespacedName]prompt
	// replenished holds when a resource will have its whole allowance again.
	replenished map[types.NamespacedName]time.Time
}

type prompt struct {
	cause Cause
	// burstStart and burstEnd are zero for a change that comes alone.
	burstStart, burstEnd time.Time
	// count is that of the changes since the last reconcile started.
	count int
}

// NewTimer returns a Timer with this time between resyncs.
func NewTimer(period time.Duration) *Timer {
	return &Timer{
		period: period, prompts: map[types.NamespacedName]prompt{}, replenished: map[types.NamespacedName]time.Time{},
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](time.Second, period),
	}
}

// Prompt notes that something which the resource depends on has changed, so somebody is waiting for it.
func (t *Timer) Prompt(resource types.NamespacedName) {
	t.backoff.Forget(resource)
	t.mu.Lock()
	defer t.mu.Unlock()
	next := t.prompts[resource]
	next.cause, next.count = Awaited, next.count+1
	t.prompts[resource] = next
}

// Prompts counts the changes since the resource's running reconcile started.
func (t *Timer) Prompts(resource types.NamespacedName) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.prompts[resource].count
}

// PromptInBurst is Prompt for a change that tends to come with many others, which one reconcile can serve.
func (t *Timer) PromptInBurst(resource types.NamespacedName) {
	t.backoff.Forget(resource)
	t.mu.Lock()
	defer t.mu.Unlock()
	changes := prompt{cause: Awaited, burstStart: t.prompts[resource].burstStart, burstEnd: time.Now(), count: t.prompts[resource].count + 1}
	if changes.burstStart.IsZero() {
		changes.burstStart = changes.burstEnd
	}
	t.prompts[resource] = changes
}

// Note gives the resource's next reconcile this cause, unless it has a greater one. A run of retries goes on.
func (t *Timer) Note(resource types.NamespacedName, cause Cause) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if next := t.prompts[resource]; cause > next.cause {
		next.cause = cause
		t.prompts[resource] = next
	}
}

// Start returns how much longer a reconcile must wait, for a burst to end or for its allowance. If that is no time,
// it also takes the cause.
func (t *Timer) Start(resource types.NamespacedName) (delay time.Duration, cause Cause) {
	t.mu.Lock()
	defer t.mu.Unlock()
	next, usable := t.prompts[resource], time.Duration(Allowance)
	switch next.cause {
	case Periodic:
		return 0, Periodic
	case Outsider:
		usable /= 2
	case Awaited:
	}
	burst := min(time.Until(next.burstEnd.Add(quietTime)), time.Until(next.burstStart.Add(longestBurst)))
	if left := max(burst, time.Until(t.replenished[resource].Add(-(usable-1)*Pace))); left > 0 {
		return left, Periodic
	}
	delete(t.prompts, resource)
	return 0, next.cause
}

// Spend notes that a reconcile asks Quay. A periodic one is paced by the period, and costs nothing.
func (t *Timer) Spend(resource types.NamespacedName, cause Cause) {
	if cause == Periodic {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(t.replenished, func(_ types.NamespacedName, at time.Time) bool { return at.Before(now) })
	from, spent := t.replenished[resource]
	if !spent {
		from = now
	}
	t.replenished[resource] = from.Add(Pace)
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
