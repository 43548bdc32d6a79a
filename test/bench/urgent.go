package main

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

type durations []time.Duration

func (d durations) median() time.Duration { return slices.Sorted(slices.Values(d))[len(d)/2] }

// urgentTimes are the times until Ready of revocations and of new organizations.
type urgentTimes struct{ revocations, arrivals durations }

// timeUrgentWork takes a member out of a team in each of these organizations, creates as many new ones, and adds to times.
// It scrapes nothing, since that would count against the work.
func (t *trial) timeUrgentWork(ctx context.Context, orgs []*api.QuayOrganization, times *urgentTimes) error {
	for _, known := range orgs {
		org := &api.QuayOrganization{}
		if err := t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(known), org); err != nil {
			return err
		}
		start := time.Now()
		if err := t.edit(ctx, org, func() { org.Spec.QuayTeams[0].Members = org.Spec.QuayTeams[0].Members[1:] }); err != nil {
			return err
		}
		times.revocations = append(times.revocations, time.Since(start))
		fresh, err := t.draft(ctx, 1, teamRepositories)
		if err != nil {
			return err
		}
		took, err := t.converge(ctx, fresh...)
		if err != nil {
			return err
		}
		times.arrivals = append(times.arrivals, took)
	}
	return nil
}
