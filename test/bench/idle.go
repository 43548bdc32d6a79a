package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// The scenarios here measure periodic resyncs that find nothing to do. One that is asked for is never quiet.

const quietTarget = 3 // requests

func (b *bench) idle(ctx context.Context) error {
	const (
		organizations = 20
		period        = time.Second
		periods       = 10
	)
	return b.trial(ctx, trialOptions{flags: []string{"--resync-period=" + period.String()}}, func(t *trial) error {
		if _, err := t.add(ctx, organizations); err != nil {
			return err
		}
		if err := t.awaitQuiet(ctx, organizations, period); err != nil {
			return err
		}
		cost, err := t.costOf(ctx, func() error { return sleep(ctx, periods*period) })
		if err != nil {
			return err
		}
		resyncs := cost.quietResyncs + cost.fullResyncs
		// Resyncs that are under way at either end count in part, so the mean is rounded.
		quiet := requestCount{name: "20 repositories, nothing changed", sent: float64(int(cost.requests/resyncs + 0.5)), most: quietTarget, ansible: 136}
		b.report.requests = append(b.report.requests, quiet)
		b.report.add(
			atMost("Requests: "+quiet.name, quiet.sent, quiet.most, "%.0f").noting("%.0f in %.0f resyncs", cost.requests, resyncs),
			atMost("Idle resyncs: writes to Quay", cost.quayWrites, 0, "%.0f"),
			atMost("Idle resyncs: writes to Kubernetes", cost.kubernetesWrites, 0, "%.0f"),
			atMost("Idle resyncs: the operator's CPU for each", 1000*cost.cpu/resyncs, 3, "%.1f ms"),
		)
		return nil
	})
}

// awaitQuiet returns once the organizations have had their first full reads, which shows in a round without one.
func (t *trial) awaitQuiet(ctx context.Context, organizations int, period time.Duration) error {
	for range 10 {
		cost, err := t.costOf(ctx, func() error { return t.awaitResyncs(ctx, organizations, period/4) })
		if err != nil || cost.fullResyncs == 0 {
			return err
		}
	}
	return errors.New("the resyncs do not become quiet; does this Quay keep a log?")
}

// awaitResyncs returns within a pause of the end of so many more quiet resyncs, or of the start of as many full ones.
func (t *trial) awaitResyncs(ctx context.Context, count int, pause time.Duration) error {
	start, err := t.read(ctx)
	for now := start; err == nil && now.since(start).quietResyncs+now.since(start).fullResyncs < float64(count); {
		if err = sleep(ctx, pause); err == nil {
			now, err = t.read(ctx)
		}
	}
	return err
}

// quayCPU measures the registry, not the operator: a token costs it a password hash on every request.
func (b *bench) quayCPU(ctx context.Context) error {
	const period = 2 * time.Second
	return b.trial(ctx, trialOptions{flags: []string{"--resync-period=" + period.String()}}, func(t *trial) error {
		host := t.credentials["quayHost"]
		t.credentials = map[string]string{"quayHost": host, "quayUser": b.username, "quayPassword": b.password}
		orgs, err := t.add(ctx, 1)
		if err != nil {
			return err
		}
		org := orgs[0]
		if err := t.measureQuay(ctx, org, period, quayCost{"a session", 0.07, 10}); err != nil {
			return err
		}
		secret := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: org.Namespace, Name: "token"},
			StringData: map[string]string{"quayHost": host, "quayToken": b.token},
		}
		if err := b.cluster.Client.Create(ctx, secret); err != nil {
			return err
		}
		if err := t.edit(ctx, org, func() { org.Spec.QuaySecret.Name = secret.Name }); err != nil {
			return err
		}
		return t.measureQuay(ctx, org, period, quayCost{"a token", 1, 3})
	})
}

type quayCost struct {
	credentials string
	// quietTarget is in seconds.
	quietTarget float64
	fullReads   int
}

func (t *trial) measureQuay(ctx context.Context, org *api.QuayOrganization, period time.Duration, with quayCost) error {
	const quietResyncs = 10
	if err := t.awaitQuiet(ctx, 1, period); err != nil {
		return err
	}
	cpu, cost, err := t.costToQuay(ctx, func() error { return t.awaitResyncs(ctx, quietResyncs, period/4) })
	if err != nil {
		return err
	}
	t.report.add(atMost("Quay's CPU for an idle resync with "+with.credentials, cpu/quietResyncs, with.quietTarget, "%.3f s").
		noting("%.0f requests in %d resyncs", cost.requests, quietResyncs))

	cpu, cost, err = t.costToQuay(ctx, func() (err error) {
		for i := 0; i < with.fullReads && err == nil; i++ {
			err = t.resync(ctx, org)
		}
		return err
	})
	if err == nil {
		t.report.add(observed("Quay's CPU for a full read with "+with.credentials, "%.2f s", cpu/float64(with.fullReads)).
			noting("%.0f requests in %d reads, %.0f ms each", cost.requests, with.fullReads, 1000*cpu/cost.requests))
	}
	return err
}

func (t *trial) costToQuay(ctx context.Context, work func() error) (cpu float64, cost reading, err error) {
	before, err := t.cpuOfQuay()
	if err != nil {
		return 0, cost, err
	}
	if cost, err = t.costOf(ctx, work); err != nil {
		return 0, cost, err
	}
	after, err := t.cpuOfQuay()
	return after - before, cost, err
}

func (b *bench) cpuOfQuay() (seconds float64, err error) {
	for _, pid := range b.quayPIDs {
		used, err := usageOf(pid)
		if err != nil {
			return 0, fmt.Errorf("--quay-pids: %w", err)
		}
		seconds += used.cpu
	}
	return seconds, nil
}
