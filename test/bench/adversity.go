package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// The scenarios here make the work hard, and check that it still gets done.

func (b *bench) rateLimit(ctx context.Context) error {
	const rate, burst = 5, 25
	for _, paced := range []bool{false, true} {
		options := trialOptions{rateLimit: rate, rateBurst: burst}
		if paced {
			options.flags = []string{fmt.Sprint("--quay-qps=", rate)}
		}
		err := b.trial(ctx, options, func(t *trial) error {
			orgs, err := t.draft(ctx, 1, teamRepositories)
			if err != nil {
				return err
			}
			took, err := t.converge(ctx, orgs...)
			if err != nil {
				return err
			}
			// The simulator's count, so as not to take the manager's word for it.
			refused := t.quay.Simulator.Counts().Throttled
			measure := fmt.Sprintf("Simulated limit of %d requests a second, burst %d", rate, burst)
			if paced {
				b.report.add(atMost(fmt.Sprintf("%s: refused with `%s`", measure, options.flags[0]), float64(refused), 0, "%.0f").noting("Ready in %.0f s", took.Seconds()))
			} else {
				b.report.add(row{measure + ": default flags", fmt.Sprintf("Ready in %.0f s (%d refused)", took.Seconds(), refused), "converges", met})
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) failover(ctx context.Context) error {
	elect := []string{"--leader-elect"}
	return b.trial(ctx, trialOptions{flags: elect}, func(t *trial) error {
		// Once this is done, the first manager is the leader.
		if err := t.warmUp(ctx); err != nil {
			return err
		}
		return t.withManager(ctx, elect, func(*rig.Manager) error { return t.killLeader(ctx, min(b.organizations, 40)) })
	})
}

func (t *trial) killLeader(ctx context.Context, count int) error {
	orgs, err := t.draft(ctx, count, teamRepositories)
	if err != nil {
		return err
	}
	if err := t.create(ctx, orgs...); err != nil {
		return err
	}
	if err := t.tracker.await(ctx, orgs, count/2); err != nil {
		return err
	}
	// Organizations tend to finish together, so let the next ones get under way.
	if err := sleep(ctx, 20*t.latency); err != nil {
		return err
	}
	t.manager.Kill()
	killed, begun := time.Now(), 0
	for _, org := range orgs {
		if t.tracker.status(org).Ownership != "" && !t.tracker.ready(org) {
			begun++
		}
	}
	if begun == 0 {
		return errors.New("the leader was not killed in the middle of any organization; raise --organizations or --latency")
	}
	if err := t.tracker.await(ctx, orgs, 0); err != nil {
		return err
	}
	t.report.add(row{
		fmt.Sprintf("Leader killed in a rollout of %d, with %d half made", count, begun),
		fmt.Sprintf("all Ready %.0f s later", time.Since(killed).Seconds()), "the standby finishes", met,
	})
	wrong := 0
	for _, org := range orgs {
		miscount, err := t.miscount(ctx, org)
		if err != nil {
			return err
		}
		wrong += miscount
	}
	t.report.add(atMost("Leader killed: items duplicated or lost", float64(wrong), 0, "%.0f"))
	return nil
}

// miscount compares Quay with the spec in the kinds of item that a repeated request would make twice.
func (t *trial) miscount(ctx context.Context, org *api.QuayOrganization) (int, error) {
	quay, name := t.quay.Client, org.OrganizationName()
	applications, applicationsErr := quay.ListApplications(ctx, name)
	permissions, permissionsErr := quay.ListDefaultPermissions(ctx, name)
	policies, policiesErr := quay.ListPrunePolicies(ctx, name, "")
	apart := func(a, b int) int { return max(a-b, b-a) }
	return apart(len(applications), len(org.Spec.QuayApplications)) + apart(len(permissions), len(org.Spec.QuayDefaultPerms)) +
		apart(len(policies), len(org.Spec.QuayPrune)), errors.Join(applicationsErr, permissionsErr, policiesErr)
}
