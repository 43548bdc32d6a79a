package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const (
	memoryTarget = 150 // MiB
	// fleetNoise is less than noise, since the fleet's figures are sums of many small jobs.
	fleetNoise = 1.05
	// newcomers is how many new organizations a median is taken over.
	newcomers = 5
)

// rollout is a fleet's way from nothing to Ready.
type rollout struct {
	orgs        []*api.QuayOrganization
	took, floor time.Duration
	// cost is the rollout's own, and total the manager's since its start.
	cost, total reading
	samples     []sample
}

type sample struct {
	seconds, ready float64
	usage
}

// fleet rolls out a tenth of the fleet, all of it, and a tenth again, each with a fresh manager.
// Periodic resyncs are off, since only the long rollout would last until the first ones.
func (b *bench) fleet(ctx context.Context) error {
	if err := b.addUnrelatedSecrets(ctx); err != nil {
		return err
	}
	tenth := b.organizations / growth
	var rollouts [3]rollout
	for i, size := range []int{tenth, b.organizations, tenth} {
		err := b.trial(ctx, onRequestOnly, func(t *trial) (err error) {
			rollouts[i], err = t.rollOut(ctx, size)
			return err
		})
		if err != nil {
			return err
		}
	}
	before, large, after := rollouts[0], rollouts[1], rollouts[2]
	b.report.rollout = large
	b.report.add(
		atMost(fmt.Sprintf("%d organizations from nothing, over the floor", b.organizations), large.took.Seconds()/large.floor.Seconds(), 1.25, "%.2f×").
			noting("%.0f s over %.0f s", large.took.Seconds(), large.floor.Seconds()),
		observed("Requests in flight in that rollout, on average", "%.1f", large.cost.waited/large.took.Seconds()).
			noting("of %d; each took %.1f ms", b.concurrency, 1000*large.cost.waited/large.cost.requests),
		atMost(fmt.Sprintf("Peak resident memory in that rollout, beside %d Secrets of 1 MB", b.secrets), large.cost.peak, memoryTarget, "%.0f MiB"),
	)
	b.report.add(fleetGrowth(before, large, after)...)
	if !b.ownUsers {
		b.report.add(userReads(large.total))
	}
	return nil
}

// fleetGrowth holds a large rollout against the mean of the small ones before and after it, since the speed of a virtual core drifts.
func fleetGrowth(before, large, after rollout) []row {
	sizes := [2]int{len(before.orgs), len(large.orgs)}
	return []row{
		linear("CPU", "organizations", sizes, 2*large.cost.cpu/(before.cost.cpu+after.cost.cpu), fleetNoise).
			noting("%.2f s and %.2f s to %.2f s", before.cost.cpu, after.cost.cpu, large.cost.cpu),
		linearMemory("organizations", sizes, before.cost, large.cost),
	}
}

// addUnrelatedSecrets does its work once in a run.
func (b *bench) addUnrelatedSecrets(ctx context.Context) error {
	if b.hasUnrelatedSecrets {
		return nil
	}
	b.hasUnrelatedSecrets = true
	progress("  %d unrelated Secrets", b.secrets)
	data := make([]byte, 1_000_000)
	rand.Read(data)
	return forEach(ctx, make([]struct{}, b.secrets), func(ctx context.Context, _ struct{}) error {
		return b.cluster.Client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: "unrelated-"}, Data: map[string][]byte{"data": data},
		})
	})
}

func (t *trial) rollOut(ctx context.Context, count int) (r rollout, err error) {
	progress("  %d organizations from nothing", count)
	if err := t.warmUp(ctx); err != nil {
		return r, err
	}
	one, err := t.medianNewcomer(ctx)
	if err != nil {
		return r, err
	}
	// What the namespaces and Secrets cost the manager is part of the fleet's cost, but not of its time.
	r.cost, err = t.costOf(ctx, func() (err error) {
		if r.orgs, err = t.draft(ctx, count, teamRepositories); err != nil {
			return err
		}
		return t.convergeAndSample(ctx, &r)
	})
	if err != nil {
		return r, err
	}
	// By the requests of one organization alone, so that any which a fleet wastes count against it.
	r.floor = floor(float64(count)*one.cost.requests, t.latencyIn(r.cost), t.concurrency)
	r.total, err = t.read(ctx)
	return r, err
}

// latencyIn returns the time of a request: the simulator's setting, or what a real Quay took on average.
func (t *trial) latencyIn(cost reading) time.Duration {
	if t.quay.Simulator != nil {
		return t.latency
	}
	return time.Duration(cost.waited / cost.requests * float64(time.Second))
}

// floor is the least time that requests can take.
func floor(requests float64, latency time.Duration, concurrency int) time.Duration {
	return time.Duration(requests * float64(latency) / float64(concurrency))
}

func (t *trial) convergeAndSample(ctx context.Context, r *rollout) error {
	// Creating an organization writes to its object, so the samples go by copies.
	var watched []*api.QuayOrganization
	for _, org := range r.orgs {
		watched = append(watched, &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Name: org.Name, Generation: 1}})
	}
	start, done := time.Now(), make(chan struct{})
	var group errgroup.Group
	group.Go(func() (err error) {
		defer close(done)
		r.took, err = t.converge(ctx, r.orgs...)
		return err
	})
	group.Go(func() error {
		for last := false; ; {
			used, err := usageOf(t.manager.PID())
			watched = slices.DeleteFunc(watched, t.tracker.ready)
			r.samples = append(r.samples, sample{time.Since(start).Seconds(), float64(len(r.orgs) - len(watched)), used})
			if err != nil || last {
				return err
			}
			select {
			case <-done:
				last = true
			case <-time.After(2 * time.Second):
			}
		}
	})
	return group.Wait()
}

// medianNewcomer adds a few team organizations, one after the other, and returns the one with the median time.
func (t *trial) medianNewcomer(ctx context.Context) (newcomer, error) {
	var all []newcomer
	for range newcomers {
		made, err := t.firstRun(ctx, teamRepositories)
		if err != nil {
			return made, err
		}
		all = append(all, made)
	}
	slices.SortFunc(all, func(a, b newcomer) int { return int(a.took - b.took) })
	return all[len(all)/2], nil
}
