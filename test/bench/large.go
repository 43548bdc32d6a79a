package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const (
	largeMemoryTarget = 400 // MiB
	largeCoresTarget  = 0.5
	// restartTarget is the most that the full reads after a restart may take, over the floor of their requests.
	restartTarget = 1.15
	// resyncsPerFullRead is how many periods of 5 minutes, with their jitter, fit into the full-read period of an hour.
	resyncsPerFullRead = 11
	// scrapeInterval is Prometheus's usual one. A large fleet's metrics are part of its cost.
	scrapeInterval = 30 * time.Second
)

// largeFleet is a seeded fleet, and what has been seen of it.
type largeFleet struct {
	*trial
	seeded []*api.QuayOrganization
	// alone is what urgent work takes on the idle operator.
	alone   urgentTimes
	period  time.Duration
	history syncHistory
}

// large starts the manager on a fleet that is already there, half of it through a connection, and follows it through two rounds.
func (b *bench) large(ctx context.Context) error {
	return b.trial(ctx, trialOptions{keepRequests: true}, func(t *trial) error {
		f := &largeFleet{trial: t, history: syncHistory{syncs: map[string][]float64{}}}
		for _, step := range []func(context.Context) error{f.prepare, f.restart, f.firstRound, f.steadyRound} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

// prepare times urgent work on the idle operator, and then seeds the fleet.
func (f *largeFleet) prepare(ctx context.Context) error {
	var originals []original
	for _, f.throughConnection = range []bool{false, true} {
		made, err := f.makeOriginal(ctx, teamRepositories)
		if err != nil {
			return err
		}
		originals = append(originals, made)
	}
	own, err := f.add(ctx, newcomers)
	if err != nil {
		return err
	}
	if err := f.timeUrgentWork(ctx, own, &f.alone); err != nil {
		return err
	}
	f.seeded, err = f.seed(ctx, f.seededOrganizations, originals...)
	return err
}

// restart times the first urgent work of several fresh managers, and leaves the last one running.
func (f *largeFleet) restart(ctx context.Context) error {
	var starts durations
	var first, next urgentTimes
	for range newcomers {
		f.manager.Kill()
		started := time.Now()
		if err := f.manager.Start(ctx); err != nil {
			return err
		}
		starts = append(starts, time.Since(started))
		// Both pairs meet the queueing of the fleet, and the first also the reading of the user.
		for _, times := range []*urgentTimes{&first, &next} {
			if err := f.timeUrgentWork(ctx, f.take(1), times); err != nil {
				return err
			}
		}
	}
	f.report.add(observed(fmt.Sprintf("Restart with %d organizations, until the readiness probe passes", f.seededOrganizations), "%.1f s", starts.median().Seconds()))
	f.compare("just after a restart", first)
	f.compare("next, while the fleet is being queued", next)
	return nil
}

// firstRound times the start of the full reads that follow a restart. For the rest the simulator answers at once, which
// saves minutes, and only packs the next round tighter.
func (f *largeFleet) firstRound(ctx context.Context) error {
	if err := f.reportUrgentWork(ctx, "while the whole fleet waits for a full read"); err != nil {
		return err
	}
	span := min(scrapeInterval, floor(float64(len(f.seeded))*fullReadTarget, f.latency, f.concurrency)/4)
	cost, err := f.costOf(ctx, func() error { return sleep(ctx, span) })
	if err != nil {
		return err
	}
	rate := cost.resyncs / span.Seconds()
	f.report.add(
		observed("Full reads a second after the restart", "%.1f", rate).noting("over %.0f s; at that rate all take %.0f s", span.Seconds(), float64(len(f.seeded))/rate),
		atMost("Their time, over the floor of their requests", span.Seconds()/floor(cost.requests, f.latency, f.concurrency).Seconds(), restartTarget, "%.2f×").
			noting("%.1f requests each", cost.requests/cost.resyncs),
		atMost("The operator's cores meanwhile", cost.cpu/span.Seconds(), largeCoresTarget, "%.2f").noting("%.1f ms a full read", 1000*cost.cpu/cost.resyncs),
	)
	f.quay.Simulator.SetLatency(0)
	defer f.quay.Simulator.SetLatency(f.latency)
	return f.follow(ctx, 1)
}

// steadyRound is a period as it goes on for ever. An hour is not waited out: edits by hand cause its share of full reads.
func (f *largeFleet) steadyRound(ctx context.Context) error {
	for i := 0; i < len(f.seeded); i += resyncsPerFullRead {
		robot := "/api/v1/organization/" + f.seeded[i].Name + "/robots/passing"
		_, putErr := f.quay.Simulator.Do("admin", http.MethodPut, robot, "{}")
		_, deleteErr := f.quay.Simulator.Do("admin", http.MethodDelete, robot, "")
		if err := errors.Join(putErr, deleteErr); err != nil {
			return err
		}
	}
	f.history.delay = 0
	cost, err := f.costOf(ctx, func() error { return f.follow(ctx, 2) })
	if err != nil {
		return err
	}
	if err := f.reportUrgentWork(ctx, "once the fleet is quiet"); err != nil {
		return err
	}
	total, err := f.read(ctx)
	if err != nil {
		return err
	}
	_, _, longest := f.history.intervals(f.seeded)
	resyncs, period := cost.quietResyncs+cost.fullResyncs, f.period.Seconds()
	perSecond := float64(len(f.seeded)) / resyncs / period
	f.report.add(
		observed("A steady period: resyncs that read in full", "%.1f%%", 100*cost.fullResyncs/resyncs).noting("%.0f of %.0f", cost.fullResyncs, resyncs),
		observed("A steady period: requests a second", "%.0f", cost.requests*perSecond),
		atMost("A steady period: the operator's cores", cost.cpu*perSecond, largeCoresTarget, "%.2f").noting("%.1f ms a resync, with the scrapes", 1000*cost.cpu/resyncs),
		atMost("A steady period: the latest resync was late by", max(longest-period, 0), period, "%.0f s").noting("with the jitter; `resync_delay_seconds` reached %.0f s", f.history.delay),
		atMost("A steady period: writes", cost.quayWrites+cost.kubernetesWrites, 0, "%.0f"),
		atMost("Peak resident memory from the restart on", total.peak, largeMemoryTarget, "%.0f MiB").noting("%.0f MiB at the end", total.resident),
		userReads(total),
	)
	return nil
}

// follow scrapes the manager until it has synced each organization so many times.
func (f *largeFleet) follow(ctx context.Context, syncs int) error {
	for waiting := slices.Clone(f.seeded); ; {
		metrics, err := f.manager.Metrics(ctx)
		if err != nil {
			return err
		}
		seconds, _ := metrics.Sum("quay_operator_resync_period_seconds", nil)
		f.period = time.Duration(seconds) * time.Second
		f.history.note(metrics)
		waiting = slices.DeleteFunc(waiting, func(org *api.QuayOrganization) bool { return len(f.history.syncs[org.Name]) >= syncs })
		progress("  round %d: %d of %d synced", syncs, len(f.seeded)-len(waiting), len(f.seeded))
		if len(waiting) == 0 {
			return nil
		}
		if first := f.tracker.status(waiting[0]); !f.tracker.ready(waiting[0]) {
			return fmt.Errorf("%s is not Ready: %s", waiting[0].Name, first.Condition(api.ConditionReady).Message)
		}
		if err := sleep(ctx, min(scrapeInterval, f.period/10)); err != nil {
			return err
		}
	}
}

// take removes organizations from the fleet for an edit, since a change is no periodic resync.
func (f *largeFleet) take(count int) []*api.QuayOrganization {
	rest := len(f.seeded) - count
	taken := f.seeded[rest:]
	f.seeded = f.seeded[:rest]
	return taken
}

func (f *largeFleet) reportUrgentWork(ctx context.Context, when string) error {
	var busy urgentTimes
	err := f.timeUrgentWork(ctx, f.take(newcomers), &busy)
	if err == nil {
		f.compare(when, busy)
	}
	return err
}

func (f *largeFleet) compare(when string, busy urgentTimes) {
	against := func(work string, took, alone durations) row {
		return slowdown(work+" "+when, took.median(), alone.median()).noting("the slowest of %d took %.2f s", len(took), slices.Max(took).Seconds())
	}
	f.report.add(against("A revocation", busy.revocations, f.alone.revocations), against("A new organization", busy.arrivals, f.alone.arrivals))
}
