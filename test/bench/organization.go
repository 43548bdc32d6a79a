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

// The scenarios here measure what one organization costs.

// newcomer is an organization that has just become Ready.
type newcomer struct {
	org  *api.QuayOrganization
	took time.Duration
	cost reading
}

func (t *trial) firstRun(ctx context.Context, repositories int) (made newcomer, err error) {
	orgs, err := t.draft(ctx, 1, repositories)
	if err != nil {
		return made, err
	}
	made.org = orgs[0]
	made.cost, err = t.costOf(ctx, func() (err error) {
		made.took, err = t.converge(ctx, made.org)
		return err
	})
	return made, err
}

// onRequestOnly keeps periodic resyncs out of a count, however slow Quay is.
var onRequestOnly = trialOptions{flags: []string{"--resync-period=24h"}}

func (b *bench) countRequests(ctx context.Context) error {
	return b.trial(ctx, onRequestOnly, func(t *trial) error {
		if err := t.warmUp(ctx); err != nil {
			return err
		}
		orgs, err := t.draft(ctx, 1, teamRepositories)
		if err != nil {
			return err
		}
		larger, err := t.draft(ctx, 1, 200)
		if err != nil {
			return err
		}
		team, large := orgs[0], larger[0]
		create := func(org *api.QuayOrganization) error {
			_, err := t.converge(ctx, org)
			return err
		}
		for _, step := range []struct {
			requestCount
			work func() error
		}{
			{requestCount{name: "20 repositories, first run", most: 135, ansible: 280}, func() error { return create(team) }},
			{requestCount{name: "20 repositories, nothing changed", most: 18, ansible: 136}, func() error { return t.resync(ctx, team) }},
			{requestCount{name: "20 repositories, one field changed", most: 20, ansible: 137}, func() error {
				return t.edit(ctx, team, func() { team.Spec.QuayRepositories[0].Description = new("Changed") })
			}},
			{requestCount{name: "200 repositories, first run", most: 860, ansible: 1972}, func() error { return create(large) }},
			{requestCount{name: "200 repositories, nothing changed", most: 19, ansible: 1036}, func() error { return t.resync(ctx, large) }},
		} {
			cost, err := t.costOf(ctx, step.work)
			if err != nil {
				return err
			}
			step.sent = cost.requests
			b.report.requests = append(b.report.requests, step.requestCount)
			b.report.add(atMost("Requests: "+step.name, step.sent, step.most, "%.0f"))
		}
		return nil
	})
}

// idle measures periodic resyncs, since one that is asked for is answered in the status.
func (b *bench) idle(ctx context.Context) error {
	const (
		organizations = 10
		period        = time.Second
		periods       = 15
	)
	return b.trial(ctx, trialOptions{flags: []string{"--resync-period=" + period.String()}}, func(t *trial) error {
		if _, err := t.add(ctx, organizations); err != nil {
			return err
		}
		// The last reply to a status write may come after the watch has shown it.
		if err := sleep(ctx, period); err != nil {
			return err
		}
		cost, err := t.costOf(ctx, func() error { return sleep(ctx, periods*period) })
		if err != nil {
			return err
		}
		if cost.resyncs == 0 {
			return errors.New("no organization was resynced")
		}
		b.report.add(
			atMost("Idle resyncs: writes to Quay", cost.quayWrites, 0, "%.0f").noting("in %.0f resyncs", cost.resyncs),
			atMost("Idle resyncs: writes to Kubernetes", cost.kubernetesWrites, 0, "%.0f"),
			atMost("Idle resyncs: the operator's CPU for each", 1000*cost.cpu/cost.resyncs, 25, "%.1f ms"),
		)
		return nil
	})
}

func (b *bench) growRepositories(ctx context.Context) error {
	sizes := [2]int{b.repositories / growth, b.repositories}
	var costs [2]reading
	for i, size := range sizes {
		progress("  an organization of %d repositories", size)
		err := b.trial(ctx, onRequestOnly, func(t *trial) (err error) {
			if err := t.warmUp(ctx); err != nil {
				return err
			}
			costs[i], err = t.costOf(ctx, func() error {
				made, err := t.firstRun(ctx, size)
				if err != nil {
					return err
				}
				return t.resync(ctx, made.org)
			})
			return err
		})
		if err != nil {
			return err
		}
	}
	b.report.add(linear("repositories", sizes, costs)...)
	return nil
}

// quayCPU measures the registry, not the operator: a token costs it a password hash on every request.
func (b *bench) quayCPU(ctx context.Context) error {
	return b.trial(ctx, onRequestOnly, func(t *trial) error {
		host := t.credentials["quayHost"]
		t.credentials = map[string]string{"quayHost": host, "quayUser": b.username, "quayPassword": b.password}
		orgs, err := t.add(ctx, 1)
		if err != nil {
			return err
		}
		org := orgs[0]
		if err := t.measureQuay(ctx, org, "a session", 20); err != nil {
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
		return t.measureQuay(ctx, org, "a token", 3)
	})
}

func (t *trial) measureQuay(ctx context.Context, org *api.QuayOrganization, credentials string, resyncs int) error {
	// This one absorbs whatever a change of credentials has set off.
	if err := t.resync(ctx, org); err != nil {
		return err
	}
	before, err := t.cpuOfQuay()
	if err != nil {
		return err
	}
	cost, err := t.costOf(ctx, func() (err error) {
		for i := 0; i < resyncs && err == nil; i++ {
			err = t.resync(ctx, org)
		}
		return err
	})
	if err != nil {
		return err
	}
	after, err := t.cpuOfQuay()
	if err == nil {
		t.report.add(observed("Quay's CPU for an idle resync with "+credentials, "%.2f s", (after-before)/cost.resyncs).
			noting("%.0f ms a request", 1000*(after-before)/cost.requests))
	}
	return err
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
