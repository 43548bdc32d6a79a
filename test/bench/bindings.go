package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// bindings compares two managers of the same organizations, of which the second starts beside a large cluster's RoleBindings.
func (b *bench) bindings(ctx context.Context) error {
	const organizations, bindings, mostMiB = 20, 20_000, 30
	return b.trial(ctx, trialOptions{simulated: true}, func(t *trial) error {
		orgs, err := t.draft(ctx, organizations, 1)
		if err != nil {
			return err
		}
		for _, org := range orgs {
			org.Spec.QuayTeams = append(org.Spec.QuayTeams, api.Team{Name: "editors", TeamSettings: api.TeamSettings{MembersFrom: []api.MemberSource{{Role: "edit"}}}})
		}
		if _, err := t.converge(ctx, orgs...); err != nil {
			return err
		}
		without, err := t.peakAfterRestart(ctx, orgs, func() error { return nil })
		if err != nil {
			return err
		}
		progress("  %d RoleBindings", bindings)
		with, err := t.peakAfterRestart(ctx, orgs, func() error { return t.addBindings(ctx, bindings) })
		if err != nil {
			return err
		}

		quay, user := t.quay.Simulator, orgs[0]
		quay.ResetRequests()
		start := time.Now()
		// The first is of a role that nobody uses, so by the time that the second has had its effect, so has the first.
		for _, binding := range []*rbacv1.RoleBinding{
			specs.Binding(orgs[1].Namespace, "viewers", "view", specs.Users("alice")...), specs.Binding(user.Namespace, "editors", "edit", specs.Users("alice")...),
		} {
			if err := t.cluster.Client.Create(ctx, binding); err != nil {
				return err
			}
		}
		if err := waitFor(ctx, 10*time.Millisecond, func() bool {
			have, _ := quay.Snapshot(user.Name)
			return slices.Contains(have.Teams["editors"].Members, "alice")
		}); err != nil {
			return err
		}
		took := time.Since(start)
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
		read := slices.DeleteFunc(slices.Clone(orgs), func(org *api.QuayOrganization) bool { return quay.CountsFor(org.Name).Requests == 0 })
		t.report.add(
			atMost(fmt.Sprintf("Memory that %d RoleBindings add", bindings), with-without, mostMiB, "%.1f MiB").noting("a peak of %.1f MiB over %.1f MiB", with, without),
			atMost(fmt.Sprintf("Organizations reconciled for a changed binding that one of %d uses", organizations), float64(len(read)), 1, "%.0f").noting("%d requests", quay.Counts().Requests),
			observed("That binding, until its person was in the team", "%.2f s", took.Seconds()),
		)
		return nil
	})
}

// peakAfterRestart does something while the manager is down, and returns the next one's peak memory once it has read every organization.
func (t *trial) peakAfterRestart(ctx context.Context, orgs []*api.QuayOrganization, meanwhile func() error) (float64, error) {
	t.manager.Kill()
	if err := meanwhile(); err != nil {
		return 0, err
	}
	if err := t.manager.Start(ctx); err != nil {
		return 0, err
	}
	if err := forEach(ctx, orgs, t.resync); err != nil {
		return 0, err
	}
	used, err := usageOf(t.manager.PID())
	return used.peak, err
}

// addBindings gives each two people, and what a GitOps tool leaves on it.
func (t *trial) addBindings(ctx context.Context, count int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := range count {
		binding := specs.Binding(t.orgs[i%len(t.orgs)].Namespace, fmt.Sprintf("application-%05d-deployers", i), fmt.Sprint("deployer-", i%50),
			specs.Users(fmt.Sprintf("person.%05d@example.test", i), fmt.Sprintf("person.%05d@example.test", i+1))...)
		binding.Labels = map[string]string{"app.kubernetes.io/instance": binding.Name}
		binding.Annotations = map[string]string{"kubectl.kubernetes.io/last-applied-configuration": fmt.Sprint(binding)}
		group.Go(func() error { return t.cluster.Client.Create(ctx, binding) })
	}
	return group.Wait()
}
