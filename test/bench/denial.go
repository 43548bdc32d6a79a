package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// denial denies one person on an idle operator and another beside rollouts. Both are in one organization, a tenth of the way into the fleet.
func (b *bench) denial(ctx context.Context) error {
	const rollouts, repositories, mostRequests = 8, 300, 4
	options := seededOnRequestOnly
	options.simulated = true
	return b.trial(ctx, options, func(t *trial) error {
		progress("  %d organizations of one connection", b.organizations)
		t.throughConnection = true
		orgs, err := t.addFleet(ctx, b.organizations, baselineRepositories)
		if err != nil {
			return err
		}
		home, quay := orgs[len(orgs)/10].Name, t.quay.Simulator
		quay.ResetRequests()
		start := time.Now()
		idle, err := t.timeDenial(ctx, home, "first-leaver")
		if err != nil {
			return err
		}
		if err := waitFor(ctx, 100*time.Millisecond, func() bool { return t.rolledOut(ctx, t.connection) }); err != nil {
			return err
		}
		took, most := time.Since(start), 0
		for _, org := range orgs {
			if org.Name != home {
				most = max(most, quay.CountsFor(org.Name).Requests)
			}
		}
		total := quay.Counts().Requests

		large, err := t.draft(ctx, rollouts, repositories)
		if err != nil {
			return err
		}
		if err := t.create(ctx, large...); err != nil {
			return err
		}
		notBegun := func(org *api.QuayOrganization) bool { return quay.CountsFor(org.Name).Writes < repositories/10 }
		if err := waitFor(ctx, 100*time.Millisecond, func() bool { return !slices.ContainsFunc(large, notBegun) }); err != nil {
			return err
		}
		busy, err := t.timeDenial(ctx, home, "second-leaver")
		if err != nil {
			return err
		} else if slices.ContainsFunc(large, t.tracker.ready) {
			return errors.New("a rollout had ended before the denial was timed; give fewer --organizations")
		}
		t.report.add(
			atMost(fmt.Sprintf("Requests of a denial over %d organizations, in each where the person has nothing", len(orgs)), float64(most), mostRequests, "%.0f").noting("%d in all", total),
			observed("That denial, until the connection's status showed it in all", "%.0f s", took.Seconds()),
			slowdown(fmt.Sprintf("A denial's first removal beside %d rollouts of %d repositories", rollouts, repositories), busy, idle),
		)
		return nil
	})
}

// timeDenial makes a new user an admin of an organization, denies the user, and returns the time until Quay shows the removal.
func (t *trial) timeDenial(ctx context.Context, org, user string) (time.Duration, error) {
	quay := t.quay.Simulator
	quay.AddUser(user)
	if _, err := t.quay.Client.AddTeamMember(ctx, org, api.OwnersTeam, user); err != nil {
		return 0, err
	}
	before, start := t.connection.DeepCopy(), time.Now()
	t.connection.Spec.DeniedUsers = append(t.connection.Spec.DeniedUsers, user)
	if err := t.cluster.Client.Patch(ctx, t.connection, client.MergeFrom(before)); err != nil {
		return 0, err
	}
	err := waitFor(ctx, 10*time.Millisecond, func() bool {
		have, _ := quay.Snapshot(org)
		return !slices.Contains(have.Teams[api.OwnersTeam].Members, user)
	})
	return time.Since(start), err
}

func waitFor(ctx context.Context, interval time.Duration, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, interval, true, func(context.Context) (bool, error) { return done(), nil })
}
