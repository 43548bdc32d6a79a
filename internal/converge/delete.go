package converge

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// DeleteOrganization deletes an organization if Quay shows it to be the claimant's and the policy for one held in
// that way says so. Without a problem, the resource is free to go; deleted says whether the organization went too.
func DeleteOrganization(ctx context.Context, conn *connection.Connection, name string, claim plan.Claim,
	policyFor func(api.Ownership) api.DeletionPolicy,
) (deleted bool, problem *plan.Problem) {
	var doomed bool
	_, problem = observe(ctx, conn, name, func(o *observer) (err error) {
		doomed, err = o.mayDelete(ctx, claim, policyFor)
		return err
	})
	if problem != nil || !doomed {
		return false, problem
	}
	if err := conn.Client.DeleteOrganization(ctx, name); err != nil {
		return false, Explain(err, conn)
	}
	return true, nil
}

func (o *observer) mayDelete(ctx context.Context, claim plan.Claim, policyFor func(api.Ownership) api.DeletionPolicy) (bool, error) {
	marker, ours := claim.Proven(o.seen)
	policy := policyFor(marker.Ownership())
	if !ours || policy == api.DeletionOrphan {
		return false, nil
	}
	lists := &batch{observer: o}
	if _, marked := o.seen.Marker(); !marked {
		// Only being untouched makes it ours, so every sign of use is looked for.
		lists.settings(needs{scopes: map[plan.Key]bool{plan.Scope(api.KindApplication, ""): true, plan.Scope(api.KindPrunePolicy, ""): true}})
	}
	if err := lists.runWithCore(ctx, true); err != nil {
		return false, err
	}
	if _, ours = claim.Proven(o.seen); !ours {
		return false, nil
	}
	if foreign := o.seen.ForeignRobots; len(foreign) > 0 {
		return false, plan.Stall(api.ReasonConflict,
			`Quay takes the "_" in %q for a wildcard, and would delete robots of other organizations with it, such as %s; set deletionPolicy to Orphan`,
			o.org, slices.Min(foreign))
	}
	if policy != api.DeletionDelete {
		if err := o.requireNoImages(); err != nil {
			return false, err
		}
	}
	// The last request proves once more that the credentials are alive and the organization is still ours.
	again := &observer{client: o.client, org: o.org, seen: plan.NewObserved(o.seen.Self, o.seen.Config)}
	if err := again.organization(ctx); err != nil {
		return false, err
	}
	_, ours = claim.Proven(again.seen)
	return ours, nil
}

func (o *observer) requireNoImages() error {
	var tagged []string
	for name, repo := range o.seen.Repositories {
		if repo.HasTags {
			tagged = append(tagged, name)
		}
	}
	if len(tagged) > 0 {
		others := ""
		if len(tagged) > 1 {
			others = fmt.Sprintf(" and %d more", len(tagged)-1)
		}
		return plan.Stall(api.ReasonHasImages,
			"there are tags in repository %q%s; set deletionPolicy to Delete to delete the organization with its images, or to Orphan to leave it",
			slices.Min(tagged), others)
	}
	return nil
}

// ReleaseOrganization marks an organization as no longer held, if it is the claimant's, so that the next holder of
// the resource's name does not inherit it.
func ReleaseOrganization(ctx context.Context, conn *connection.Connection, name string, claim plan.Claim) *plan.Problem {
	observed, problem := observe(ctx, conn, name, func(*observer) error { return nil })
	if problem != nil {
		return problem
	}
	marker, _ := observed.Marker()
	if marker.Owner != claim.Owner || marker.Released {
		return nil
	}
	marker.Released = true
	op := plan.MarkOrganization(marker)
	if err := conn.Client.PutTeam(ctx, name, op.Name, string(op.Role), op.Description); err != nil {
		return Explain(err, conn)
	}
	return nil
}

// recheckLifetime is how long one look at the repositories serves a run of deletions.
const recheckLifetime = 2 * time.Second

// repositoryCheck is the last look at the repositories before some are deleted.
type repositoryCheck struct {
	sync.Mutex
	taken time.Time
	// hasTags has an entry for each repository.
	hasTags map[string]bool
}

// deleteRepository looks again first, since someone may have pushed while the plan's earlier changes were made.
func (a *applier) deleteRepository(ctx context.Context, op plan.DeleteRepository) error {
	a.recheck.Lock()
	defer a.recheck.Unlock()
	if time.Since(a.recheck.taken) > recheckLifetime {
		var listed []quayclient.Repository
		observed, problem := observe(ctx, a.conn, a.org, func(o *observer) (err error) {
			if listed, err = o.client.ListRepositories(ctx, a.org, quayclient.ListOptions{LastModified: true}); err == nil && len(listed) == 0 {
				// This tells dead credentials from an empty organization, and renews a session.
				_, err = o.client.CurrentUser(ctx)
			}
			return err
		})
		if problem != nil {
			return problem
		}
		if marker, _ := observed.Marker(); marker != a.Marker {
			return plan.Retry("not deleted, because the organization's marker has just changed")
		}
		a.recheck.hasTags, a.recheck.taken = make(map[string]bool, len(listed)), time.Now()
		for _, repo := range listed {
			a.recheck.hasTags[repo.Name] = repo.HasTags
		}
	}
	// Only live credentials list a repository together with its tags, so finding it there proves them.
	if hasTags, listed := a.recheck.hasTags[op.Name]; !listed || hasTags && !op.WithImages {
		return plan.Retry("not deleted, because it has just changed; the operator reads it again")
	}
	return a.client.DeleteRepository(ctx, a.org, op.Name)
}
