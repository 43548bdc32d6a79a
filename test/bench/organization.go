package main

import (
	"context"
	"time"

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

// fullReadTarget is the most requests for reading the team organization in full.
const fullReadTarget = 19

// onRequestOnly keeps periodic resyncs out of a count, however slow Quay is.
var onRequestOnly = trialOptions{flags: []string{"--resync-period=24h"}}

func (b *bench) countRequests(ctx context.Context) error {
	// A full read asks for the log only if a quiet resync can follow it.
	options := trialOptions{flags: append([]string{"--full-read-period=48h"}, onRequestOnly.flags...)}
	return b.trial(ctx, options, func(t *trial) error {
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
			{requestCount{name: "20 repositories, first run", most: 116, ansible: 280}, func() error { return create(team) }},
			{requestCount{name: "20 repositories, read in full", most: fullReadTarget, ansible: 136}, func() error { return t.resync(ctx, team) }},
			{requestCount{name: "20 repositories, one field changed", most: 20, ansible: 137}, func() error {
				return t.edit(ctx, team, func() { team.Spec.QuayRepositories[0].Description = new("Changed") })
			}},
			{requestCount{name: "200 repositories, first run", most: 860, ansible: 1972}, func() error { return create(large) }},
			{requestCount{name: "200 repositories, read in full", most: fullReadTarget + 1, ansible: 1036}, func() error { return t.resync(ctx, large) }},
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
	b.report.add(
		linear("CPU", "repositories", sizes, costs[1].cpu/costs[0].cpu, noise).noting("%.2f s to %.2f s", costs[0].cpu, costs[1].cpu),
		linearMemory("repositories", sizes, costs[0], costs[1]),
	)
	return nil
}
