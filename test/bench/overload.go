package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func (b *bench) overload(ctx context.Context) error {
	if err := b.addUnrelatedSecrets(ctx); err != nil {
		return err
	}
	return b.trial(ctx, seededOnRequestOnly, func(t *trial) error {
		if err := t.warmUp(ctx); err != nil {
			return err
		}
		alone, err := t.medianNewcomer(ctx)
		if err != nil {
			return err
		}
		orgs, err := t.addFleet(ctx, b.organizations, teamRepositories)
		if err != nil {
			return err
		}
		return t.restartOverloaded(ctx, orgs, alone.took)
	})
}

// restartOverloaded gives the manager a period that holds about a quarter of the fleet's resyncs, and has each read in full.
// alone is the time of a new organization on the idle operator.
func (t *trial) restartOverloaded(ctx context.Context, orgs []*api.QuayOrganization, alone time.Duration) error {
	one, err := t.costOf(ctx, func() error { return t.resync(ctx, orgs[0]) })
	if err != nil {
		return err
	}
	round := floor(float64(len(orgs))*one.requests/one.resyncs, t.latencyIn(one), t.concurrency)
	period := max(time.Second, (round / 4).Round(time.Second))
	progress("  a restart, then resyncs every %s where a round of them needs %s", period, round.Round(time.Second))

	early, err := t.draft(ctx, 1, teamRepositories)
	if err != nil {
		return err
	}
	restarted := time.Now()
	if err := t.manager.Restart(ctx, "--resync-period="+period.String(), "--full-read-period=0"); err != nil {
		return err
	}
	startUp := time.Since(restarted)
	afterRestart, err := t.converge(ctx, early...)
	if err != nil {
		return err
	}
	history := syncHistory{syncs: map[string][]float64{}}
	cost, err := t.costOf(ctx, func() error { return t.followResyncs(ctx, orgs, 2, max(period/2, time.Second), &history) })
	if err != nil {
		return err
	}
	busy, err := t.medianNewcomer(ctx)
	if err != nil {
		return err
	}

	shortest, median, longest := history.intervals(orgs)
	t.report.add(
		observed("Restart with that fleet, until the readiness probe passes", "%.1f s", startUp.Seconds()),
		slowdown("A new organization at that moment", afterRestart, alone),
		slowdown("A new organization while the fleet resyncs", busy.took, alone),
		atMost(fmt.Sprintf("Overload at `--resync-period=%s`: longest time between two resyncs, over the median", period), longest/median, 1.25, "%.2f×").
			noting("%.0f s to %.0f s, median %.0f s", shortest, longest, median),
		row{
			"Overload: highest `resync_delay_seconds`", fmt.Sprintf("%.0f s", history.delay),
			"above the period, which is the alert's threshold", verdictOf(history.delay > period.Seconds()),
		},
		observed("Overload: the operator's CPU for a full read", "%.1f ms", 1000*cost.cpu/cost.resyncs),
		atMost("Peak resident memory from the restart on", busy.cost.peak, memoryTarget, "%.0f MiB"),
	)
	return nil
}

// followResyncs scrapes the manager until each organization has been synced so many times.
func (t *trial) followResyncs(ctx context.Context, orgs []*api.QuayOrganization, syncs int, pause time.Duration, history *syncHistory) error {
	waiting := slices.Clone(orgs)
	for len(waiting) > 0 {
		if err := sleep(ctx, pause); err != nil {
			return fmt.Errorf("%w, with %d organizations yet to sync %d times", err, len(waiting), syncs)
		}
		metrics, err := t.manager.Metrics(ctx)
		if err != nil {
			return err
		}
		history.note(metrics)
		waiting = slices.DeleteFunc(waiting, func(org *api.QuayOrganization) bool { return len(history.syncs[org.Name]) >= syncs })
		progress("  round %d: %d of %d synced", syncs, len(orgs)-len(waiting), len(orgs))
	}
	return nil
}

// syncHistory gathers, from scrapes, when each organization was synced, and the highest delay. All are in seconds.
type syncHistory struct {
	syncs map[string][]float64
	delay float64
}

func (h *syncHistory) note(metrics rig.Metrics) {
	delay, _ := metrics.Sum("quay_operator_resync_delay_seconds", nil)
	h.delay = max(h.delay, delay)
	for _, series := range metrics.Families["quay_operator_last_sync_timestamp_seconds"].GetMetric() {
		for _, label := range series.GetLabel() {
			if name := label.GetValue(); label.GetName() == "name" {
				h.syncs[name] = slices.Compact(append(h.syncs[name], series.GetGauge().GetValue()))
			}
		}
	}
}

// intervals sums up the times between two syncs of the same organization.
func (h *syncHistory) intervals(orgs []*api.QuayOrganization) (shortest, median, longest float64) {
	var all []float64
	for _, org := range orgs {
		times := h.syncs[org.Name]
		for i := 1; i < len(times); i++ {
			all = append(all, times[i]-times[i-1])
		}
	}
	slices.Sort(all)
	return all[0], all[len(all)/2], all[len(all)-1]
}
