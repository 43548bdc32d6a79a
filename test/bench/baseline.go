package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

const (
	baselineTeam = "bench-security"
	// baselineRepositories is fewer than a team has, to keep the benchmark short.
	baselineRepositories = 5
)

// changedBaseline gives a fleet's connection a baseline, and times a tenant's own changes while that rolls out.
func (b *bench) changedBaseline(ctx context.Context) error {
	return b.trial(ctx, seededOnRequestOnly, func(t *trial) error {
		progress("  %d organizations of one connection", b.organizations)
		t.throughConnection = true
		orgs, err := t.addFleet(ctx, b.organizations, baselineRepositories)
		if err != nil {
			return err
		}
		connection := t.connection.DeepCopy()
		// Two tenants, so that neither spends more than its allowance of changes.
		idle, err := t.timeChanges(ctx, orgs[0], 100*time.Millisecond)
		if err != nil {
			return err
		}
		start := time.Now()
		if err := t.setBaseline(ctx, connection); err != nil {
			return err
		}
		// The changes are spread over less than half of the rollout, in which each organization takes more requests than a full read.
		busy, err := t.timeChanges(ctx, orgs[len(orgs)/2], floor(float64(len(orgs))*fullReadTarget, t.latency, t.concurrency)/(2*changes))
		if err != nil {
			return err
		}
		if t.rolledOut(ctx, connection) {
			return errors.New("the baseline had reached every organization before the last change was timed; give more --organizations")
		}
		for told := time.Now(); !t.rolledOut(ctx, connection); {
			if time.Since(told) > 15*time.Second {
				progress("  %d of %d lack the baseline", connection.Status.LackingPolicyCount, len(orgs))
				told = time.Now()
			}
			if err := sleep(ctx, 250*time.Millisecond); err != nil {
				return fmt.Errorf("%w, with %d organizations lacking the baseline", err, connection.Status.LackingPolicyCount)
			}
		}
		took := time.Since(start)
		if err := forEach(ctx, orgs, t.checkBaseline); err != nil {
			return err
		}
		t.report.add(
			slowdownBeside(fmt.Sprintf("a baseline that rolls out to %d organizations", len(orgs)), busy, idle),
			observed("That rollout, until the connection's status showed it in all", "%.0f s", took.Seconds()),
		)
		return nil
	})
}

func (t *trial) setBaseline(ctx context.Context, connection *api.QuayConnection) error {
	before, reads := connection.DeepCopy(), api.Permission{Name: baselineTeam, Type: api.GranteeTeam, Role: api.RoleRead}
	connection.Spec.Baseline = &api.Baseline{
		QuayTeams:           []api.Team{{Name: baselineTeam, TeamSettings: api.TeamSettings{Members: []string{"bob"}}}},
		QuayRepositoryPerms: []api.RepositoryPermission{{Permission: reads}},
		QuayDefaultPerms:    []api.DefaultPermission{{Permission: reads}},
	}
	return t.cluster.Client.Patch(ctx, connection, client.MergeFrom(before))
}

// rolledOut reads the connection again, and reports whether its status shows the baseline in all its organizations.
func (t *trial) rolledOut(ctx context.Context, connection *api.QuayConnection) bool {
	var live api.QuayConnection
	if err := t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(connection), &live); err != nil {
		return false
	}
	connection.Status = live.Status
	return live.Status.PolicyDigest == tenancy.PolicyOf(connection).Digest && int(live.Status.Organizations) == t.organizations && live.Status.LackingPolicyCount == 0
}

// checkBaseline asks Quay, so that the figure does not rest on the operator's word.
func (t *trial) checkBaseline(ctx context.Context, org *api.QuayOrganization) error {
	grants, err := t.quay.Client.ListTeamPermissions(ctx, org.OrganizationName(), baselineTeam)
	if err == nil && len(grants) != baselineRepositories {
		return fmt.Errorf("%s has the baseline's grant on %d of %d repositories", org.Name, len(grants), baselineRepositories)
	}
	return err
}
