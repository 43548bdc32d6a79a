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
	pace := NewPace(10 * time.Second)
	for _, seconds := range []time.Duration{1, 2, 4, 8, 10, 10} {
		pace.Start(acme)
		requireAbout(t, seconds*time.Second, pace.Retry(acme))
	}
	requireAbout(t, time.Second, pace.Retry(resource("other")))
}

func TestARunOfRetriesEnds(t *testing.T) {
	for name, end := range map[string]func(*Pace){
		"with a success":          func(p *Pace) { p.Resync(acme) },
		"with a change":           func(p *Pace) { p.Prompt(acme) },
		"with a burst of changes": func(p *Pace) { p.PromptInBurst(acme) },
	} {
		t.Run(name, func(t *testing.T) {
			pace := NewPace(time.Hour)
			pace.Retry(acme)
			pace.Retry(acme)
			end(pace)
			requireAbout(t, time.Second, pace.Retry(acme))
		})
	}
}

func TestResyncsAreSpreadByATenth(t *testing.T) {
	pace, waits := NewPace(100*time.Second), make([]time.Duration, 1000)
	for i := range waits {
		waits[i] = pace.Resync(acme)
	}
	require.InDelta(t, 91, slices.Min(waits).Seconds(), 1)
	require.InDelta(t, 109, slices.Max(waits).Seconds(), 1)
	require.Empty(t, pace.resources, "a resource at rest takes no memory")
}

func requireStart(t *testing.T, pace *Pace, wantWait time.Duration, wantPrompted bool) {
	t.Helper()
	wait, prompted := pace.Start(acme)
	require.Equal(t, wantWait, wait)
	require.Equal(t, wantPrompted, prompted)
}

func TestAPromptIsTakenOnce(t *testing.T) {
	pace := NewPace(time.Hour)
	pace.Prompt(acme)
	pace.Prompt(acme)
	requireStart(t, pace, 0, true)
	requireStart(t, pace, 0, false)
}

func TestAPromptDuringAReconcileIsKeptForTheNext(t *testing.T) {
	pace := NewPace(time.Hour)
	requireStart(t, pace, 0, false)
	pace.Prompt(acme)
	pace.Resync(acme)
	requireStart(t, pace, 0, true)
}

func TestABurstIsWaitedOutUntilItIsQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pace := NewPace(time.Hour)
		pace.PromptInBurst(acme)
		time.Sleep(400 * time.Millisecond)
		requireStart(t, pace, 100*time.Millisecond, false)
		pace.PromptInBurst(acme)
		requireStart(t, pace, 500*time.Millisecond, false)
		time.Sleep(500 * time.Millisecond)
		requireStart(t, pace, 0, true)
		require.Empty(t, pace.resources)
	})
}

func TestAnEndlessBurstIsServedEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pace, start := NewPace(time.Hour), time.Now()
		var served []time.Duration
		for time.Since(start) < 25*time.Second {
			pace.PromptInBurst(acme)
			time.Sleep(250 * time.Millisecond)
			if wait, _ := pace.Start(acme); wait == 0 {
				served = append(served, time.Since(start))
			}
		}
		require.Equal(t, []time.Duration{10 * time.Second, 20 * time.Second}, served)
	})
}
