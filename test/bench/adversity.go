package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// The scenarios here make the work hard, and check that it still gets done.

func (b *bench) rateLimit(ctx context.Context) error {
	const rate, burst = 5, 25
	for _, paced := range []bool{false, true} {
		options := trialOptions{simulated: true, rateLimit: rate, rateBurst: burst}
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

// handover stops the leader cleanly, as an upgrade does. It gives up its lease.
func (b *bench) handover(ctx context.Context) error {
	return b.replaceLeader(ctx, ending{name: "Leader stopped", end: (*rig.Manager).Stop, target: 10 * time.Second})
}

// failover kills the leader, so the standby must wait out the lease of 137 seconds.
func (b *bench) failover(ctx context.Context) error {
	kill := func(leader *rig.Manager) error {
		leader.Kill()
		return nil
	}
	return b.replaceLeader(ctx, ending{name: "Leader killed", end: kill, target: 150 * time.Second})
}

// ending is a way for a leader to go.
type ending struct {
	name string
	end  func(*rig.Manager) error
	// target is the longest time until the standby leads.
	target time.Duration
}

func (b *bench) replaceLeader(ctx context.Context, how ending) error {
	elect := []string{"--leader-elect"}
	return b.trial(ctx, trialOptions{flags: elect}, func(t *trial) error {
		// Once this is done, the first manager is the leader.
		if err := t.warmUp(ctx); err != nil {
			return err
		}
		return t.withManager(ctx, elect, func(standby *rig.Manager) error {
			// The standby is stopped cleanly, or the next scenario would wait for its lease.
			return errors.Join(t.endLeaderInRollout(ctx, how, standby, min(b.organizations, 40)), standby.Stop())
		})
	})
}

// awaitLead returns once a manager holds the lease.
func awaitLead(ctx context.Context, manager *rig.Manager) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		metrics, err := manager.Metrics(ctx)
		if err != nil {
			return false, err
		}
		leads, _ := metrics.Sum("leader_election_master_status", nil)
		return leads > 0, nil
	})
}

func (t *trial) endLeaderInRollout(ctx context.Context, how ending, standby *rig.Manager, count int) error {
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
	ended, begun := time.Now(), 0
	if err := how.end(t.manager); err != nil {
		return err
	}
	for _, org := range orgs {
		if t.tracker.status(org).Ownership != "" && !t.tracker.ready(org) {
			begun++
		}
	}
	if begun == 0 {
		return errors.New("the leader did not end in the middle of any organization; raise --organizations or --latency")
	}
	if err := awaitLead(ctx, standby); err != nil {
		return err
	}
	gap := time.Since(ended)
	if err := t.tracker.await(ctx, orgs, 0); err != nil {
		return err
	}
	t.report.add(atMost(fmt.Sprintf("%s in a rollout of %d, with %d half made: until the standby leads", how.name, count, begun), gap.Seconds(), how.target.Seconds(), "%.1f s").
		noting("all Ready after %.0f s", time.Since(ended).Seconds()))
	wrong := 0
	for _, org := range orgs {
		miscount, err := t.miscount(ctx, org)
		if err != nil {
			return err
		}
		wrong += miscount
	}
	t.report.add(atMost(how.name+": items duplicated or lost", float64(wrong), 0, "%.0f"))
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
