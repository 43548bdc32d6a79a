package schedule

import (
	"math/rand/v2"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	firstRetry = time.Second
	// A burst of changes is waited out until it has been quiet for quietTime, but for no more than longestBurst.
	quietTime    = 500 * time.Millisecond
	longestBurst = 10 * time.Second
)

// Pace times each resource's next reconcile.
type Pace struct {
	period time.Duration

	mu        sync.Mutex
	resources map[types.NamespacedName]pacing
}

type pacing struct {
	retry                time.Duration
	prompted             bool
	burstStart, burstEnd time.Time
}

// NewPace returns a Pace with this time between resyncs.
func NewPace(period time.Duration) *Pace {
	return &Pace{period: period, resources: map[types.NamespacedName]pacing{}}
}

func (p *Pace) update(resource types.NamespacedName, change func(*pacing)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := p.resources[resource]
	if change(&state); state == (pacing{}) {
		delete(p.resources, resource)
	} else {
		p.resources[resource] = state
	}
}

// Prompt notes that something which the resource depends on has changed, so somebody is waiting for it.
func (p *Pace) Prompt(resource types.NamespacedName) {
	p.update(resource, func(state *pacing) { state.prompted, state.retry = true, 0 })
}

// PromptInBurst is Prompt for a change that tends to come with many others, which one reconcile can serve.
func (p *Pace) PromptInBurst(resource types.NamespacedName) {
	p.update(resource, func(state *pacing) {
		state.prompted, state.retry, state.burstEnd = true, 0, time.Now()
		if state.burstStart.IsZero() {
			state.burstStart = state.burstEnd
		}
	})
}

// Start returns how much longer a burst is to be waited out. If that is no time, it also takes the prompt.
func (p *Pace) Start(resource types.NamespacedName) (wait time.Duration, prompted bool) {
	p.update(resource, func(state *pacing) {
		if !state.burstStart.IsZero() {
			wait = max(0, min(time.Until(state.burstEnd.Add(quietTime)), time.Until(state.burstStart.Add(longestBurst))))
		}
		if wait == 0 {
			prompted, *state = state.prompted, pacing{retry: state.retry}
		}
	})
	return wait, prompted
}

// Retry returns the wait after a passing fault: one second, then twice as long each time, up to the period.
func (p *Pace) Retry(resource types.NamespacedName) (wait time.Duration) {
	p.update(resource, func(state *pacing) {
		state.retry = min(max(firstRetry, 2*state.retry), p.period)
		wait = state.retry
	})
	return jitter(wait)
}

// Resync returns the wait until the next resync, and ends a run of retries.
func (p *Pace) Resync(resource types.NamespacedName) time.Duration {
	p.update(resource, func(state *pacing) { state.retry = 0 })
	return jitter(p.period)
}

// jitter spreads a wait by a tenth either way, so that resources made together do not stay together.
func jitter(wait time.Duration) time.Duration {
	return time.Duration(float64(wait) * (0.9 + 0.2*rand.Float64()))
}
