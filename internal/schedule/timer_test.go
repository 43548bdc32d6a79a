package schedule

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

var acme = resource("acme")

func requireAbout(t *testing.T, want, got time.Duration) {
	t.Helper()
	require.InEpsilon(t, want, got, 0.1)
}

func TestRetriesDoubleFromASecondUpToThePeriod(t *testing.T) {
	timer := NewTimer(10 * time.Second)
	for _, seconds := range []time.Duration{1, 2, 4, 8, 10, 10} {
		timer.Start(acme)
		requireAbout(t, seconds*time.Second, timer.Retry(acme))
	}
	requireAbout(t, time.Second, timer.Retry(resource("other")))
}

func TestARunOfRetriesEnds(t *testing.T) {
	for name, end := range map[string]func(*Timer){
		"with a success":          func(p *Timer) { p.Resync(acme) },
		"with a change":           func(p *Timer) { p.Prompt(acme) },
		"with a burst of changes": func(p *Timer) { p.PromptInBurst(acme) },
	} {
		t.Run(name, func(t *testing.T) {
			timer := NewTimer(time.Hour)
			timer.Retry(acme)
			timer.Retry(acme)
			end(timer)
			requireAbout(t, time.Second, timer.Retry(acme))
		})
	}
}

func TestResyncsAreSpreadByATenth(t *testing.T) {
	timer, waits := NewTimer(100*time.Second), make([]time.Duration, 1000)
	for i := range waits {
		waits[i] = timer.Resync(acme)
	}
	require.InDelta(t, 91, slices.Min(waits).Seconds(), 1)
	require.InDelta(t, 109, slices.Max(waits).Seconds(), 1)
	require.Empty(t, timer.prompts, "a resource at rest takes no memory")
}

func requireStart(t *testing.T, timer *Timer, wantWait time.Duration, wantCause Cause) {
	t.Helper()
	wait, cause := timer.Start(acme)
	require.Equal(t, wantWait, wait)
	require.Equal(t, wantCause, cause)
}

func TestAPromptIsTakenOnce(t *testing.T) {
	timer := NewTimer(time.Hour)
	timer.Prompt(acme)
	timer.Prompt(acme)
	requireStart(t, timer, 0, Awaited)
	requireStart(t, timer, 0, Periodic)
}

func TestAPromptDuringAReconcileIsKeptForTheNext(t *testing.T) {
	timer := NewTimer(time.Hour)
	requireStart(t, timer, 0, Periodic)
	timer.Prompt(acme)
	timer.Resync(acme)
	requireStart(t, timer, 0, Awaited)
}

func TestABurstIsWaitedOutUntilItIsQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer := NewTimer(time.Hour)
		timer.PromptInBurst(acme)
		time.Sleep(400 * time.Millisecond)
		requireStart(t, timer, 100*time.Millisecond, Periodic)
		timer.PromptInBurst(acme)
		requireStart(t, timer, 500*time.Millisecond, Periodic)
		time.Sleep(500 * time.Millisecond)
		requireStart(t, timer, 0, Awaited)
		require.Empty(t, timer.prompts)
	})
}

func TestAnEndlessBurstIsServedEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer, start := NewTimer(time.Hour), time.Now()
		var served []time.Duration
		for time.Since(start) < 25*time.Second {
			timer.PromptInBurst(acme)
			time.Sleep(250 * time.Millisecond)
			if wait, _ := timer.Start(acme); wait == 0 {
				served = append(served, time.Since(start))
			}
		}
		require.Equal(t, []time.Duration{10 * time.Second, 20 * time.Second}, served)
	})
}

// serve starts a reconcile that asks Quay, if one is prompted and may start.
func serve(timer *Timer) (served int) {
	_, cause := timer.Start(acme)
	timer.Spend(acme, cause)
	return min(int(cause), 1)
}

func TestEndlessChangesAreServedAtOnceUntilTheAllowanceIsUsedAndThenAtThePace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer := NewTimer(time.Hour)
		changeFor := func(span time.Duration) (served int) {
			for range span / (100 * time.Millisecond) {
				timer.Prompt(acme)
				served += serve(timer)
				time.Sleep(100 * time.Millisecond)
			}
			return served
		}
		require.Equal(t, 20, changeFor(2*time.Second))
		require.Equal(t, 60, changeFor(10*time.Minute))
		requireStart(t, timer, 8*time.Second, Periodic)

		time.Sleep(Allowance * Pace)
		timer.Spend(resource("other"), Awaited)
		require.Len(t, timer.replenished, 1, "a resource at rest takes no memory")
		require.Equal(t, 20, changeFor(2*time.Second))
	})
}

func TestAnOutsiderLeavesHalfOfTheAllowanceAndResyncsAllOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer, served := NewTimer(time.Hour), map[Cause]int{}
		for _, cause := range []Cause{Periodic, Outsider, Awaited} {
			for range 100 {
				timer.Note(acme, cause)
				served[cause] += serve(timer)
			}
		}
		require.Equal(t, map[Cause]int{Periodic: 0, Outsider: 10, Awaited: 10}, served)
	})
}

func TestANotedCauseKeepsAGreaterOneAndTheRunOfRetries(t *testing.T) {
	timer := NewTimer(time.Hour)
	timer.Retry(acme)
	timer.Note(acme, Awaited)
	timer.Note(acme, Outsider)
	requireStart(t, timer, 0, Awaited)
	requireAbout(t, 2*time.Second, timer.Retry(acme))
}
