package main

import (
	"context"
	"fmt"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const (
	// editTarget is the most requests for one edit, beside one for each hundred repositories.
	editTarget = 15
	// editCount is how many edits a mean is taken over, since one takes too little CPU to measure. The API server takes seconds for each.
	editCount = 4
)

// job is what some work cost the manager, and how long it took.
type job struct {
	reading
	took time.Duration
}

// meanOf returns the share of one, in a job that did the same work so many times.
func (j job) meanOf(times int) job {
	j.requests, j.cpu, j.took = j.requests/float64(times), j.cpu/float64(times), j.took/time.Duration(times)
	return j
}

func (t *trial) timed(ctx context.Context, work func() error) (j job, err error) {
	j.reading, err = t.costOf(ctx, func() error {
		start := time.Now()
		defer func() { j.took = time.Since(start) }()
		return work()
	})
	return j, err
}

// linearJobs holds the requests, the CPU and the time of the larger job against those of the smaller.
func linearJobs(name, items string, sizes [2]int, jobs [2]job) []row {
	small, large := jobs[0], jobs[1]
	return []row{
		linear(name+": requests", items, sizes, large.requests/small.requests, noise).noting("%.0f to %.0f", small.requests, large.requests),
		linear(name+": CPU", items, sizes, large.cpu/small.cpu, noise).noting("%.2f s to %.2f s", small.cpu, large.cpu),
		linear(name+": time", items, sizes, large.took.Seconds()/small.took.Seconds(), noise).noting("%.2f s to %.2f s", small.took.Seconds(), large.took.Seconds()),
	}
}

// edits changes one member of an organization, and then removes half of its repositories, at two sizes.
func (b *bench) edits(ctx context.Context) error {
	sizes := [2]int{b.repositories / growth, b.repositories}
	var edits, removals [2]job
	for i, size := range sizes {
		progress("  an organization of %d repositories", size)
		err := b.trial(ctx, onRequestOnly, func(t *trial) error {
			org, err := t.addCostlyToRead(ctx, size)
			if err != nil {
				return err
			}
			if edits[i], err = t.editOneMember(ctx, org); err != nil {
				return err
			}
			removals[i], err = t.removeHalf(ctx, org)
			return err
		})
		if err != nil {
			return err
		}
		b.report.add(atMost(fmt.Sprintf("Requests: one member changed, beside %d repositories", size), edits[i].requests, float64(editTarget+size/100), "%.1f"))
	}
	b.report.add(linearJobs("One edit", "repositories", sizes, edits)...)
	b.report.add(linearJobs("Removing half", "repositories", sizes, removals)...)
	return nil
}

// addCostlyToRead adds an organization in which a full read takes two requests for each repository.
func (t *trial) addCostlyToRead(ctx context.Context, repositories int) (*api.QuayOrganization, error) {
	orgs, err := t.draft(ctx, 1, repositories)
	if err != nil {
		return nil, err
	}
	org := orgs[0]
	for i := range org.Spec.QuayRepositories {
		repo := &org.Spec.QuayRepositories[i]
		repo.Prune, repo.Perms = org.Spec.QuayPrune, []api.Permission{{Name: "alice", Role: api.RoleWrite}}
	}
	defer t.withoutLatency()()
	_, err = t.converge(ctx, org)
	return org, err
}

// withoutLatency has the simulator answer at once, until the returned function is called.
func (t *trial) withoutLatency() (restore func()) {
	quay := t.quay.Simulator
	if quay == nil {
		return func() {}
	}
	quay.SetLatency(0)
	return func() { quay.SetLatency(t.latency) }
}

// editOneMember takes a member out of a team and puts it back, in turns, and returns the mean of these edits.
func (t *trial) editOneMember(ctx context.Context, org *api.QuayOrganization) (job, error) {
	members := org.Spec.QuayTeams[0].Members
	all, err := t.timed(ctx, func() error {
		for i := range editCount {
			// A copy, since the reply to the edit is decoded into the list.
			next := append([]string{}, members[1-i%2:]...)
			if err := t.edit(ctx, org, func() { org.Spec.QuayTeams[0].Members = next }); err != nil {
				return err
			}
		}
		return nil
	})
	return all.meanOf(editCount), err
}

// removeHalf leaves out the latency. Deletions go one at a time, so it would only add minutes that follow from the requests.
func (t *trial) removeHalf(ctx context.Context, org *api.QuayOrganization) (job, error) {
	defer t.withoutLatency()()
	half := len(org.Spec.QuayRepositories) / 2
	removal, err := t.timed(ctx, func() error {
		return t.edit(ctx, org, func() { org.Spec.QuayRepositories = org.Spec.QuayRepositories[:half] })
	})
	if err != nil {
		return removal, err
	}
	left, err := t.quay.Client.ListRepositories(ctx, org.OrganizationName(), quayclient.ListOptions{})
	if err == nil && len(left) != half {
		err = fmt.Errorf("%d repositories are left in Quay, and the spec has %d", len(left), half)
	}
	return removal, err
}
