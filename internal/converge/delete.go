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
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// DeleteOrganization deletes an organization if Quay shows it to be the claimant's and the policy for one held in
// that way says so. Without a problem, the resource is free to go; deleted says whether the organization went too.
func DeleteOrganization(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim plan.Claim) (deleted bool, failure *problem.Problem) {
	name, due := union.Desired.Name, false
	_, failure = observe(ctx, conn, name, func(o *observer) (err error) {
		due, err = o.mayDelete(ctx, union, claim)
		return err
	})
	if failure != nil || !due {
		return false, failure
	}
	if err := conn.Client.DeleteOrganization(ctx, name); err != nil {
		return false, Explain(err, conn)
	}
	return true, nil
}

func (o *observer) mayDelete(ctx context.Context, union *tenancy.Union, claim plan.Claim) (bool, error) {
	if claim.DeletionPolicy(union.Organization, o.seen) == api.DeletionOrphan {
		return false, nil
	}
	if err := (&batch{observer: o}).runWithCore(ctx, true); err != nil {
		return false, err
	}
	details := &batch{observer: o}
	details.robotOrigins(union, claim.Owner)
	if _, marked := o.seen.Marker(); !marked {
		// Only being untouched makes it ours, so every sign of use is looked for.
		details.defaultPermissions()
		details.scopes(needs{scopes: map[plan.Key]bool{plan.Scope(api.KindApplication, ""): true, plan.Scope(api.KindPrunePolicy, ""): true}})
	}
	if err := details.run(ctx); err != nil {
		return false, err
	}
	policy := claim.DeletionPolicy(union.Organization, o.seen)
	if reviewed, _ := union.Review(o.seen, claim.Owner); reviewed.NotAllowed() || policy == api.DeletionOrphan {
		return false, nil
	}
	if foreign := o.seen.ForeignRobots; len(foreign) > 0 {
		return false, problem.Stall(api.ReasonConflict,
			`Quay takes the "_" in %q for a wildcard, and would delete robots of other organizations with it, such as %s`, o.org, slices.Min(foreign)).
			Advise("set deletionPolicy to Orphan")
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
	_, ours := claim.Proven(again.seen)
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
		return problem.Stall(api.ReasonHasImages, "there are tags in repository %q%s", slices.Min(tagged), others).
			Advise("set deletionPolicy to Delete to delete the organization with its images, or to Orphan to leave it")
	}
	return nil
}

// ReleaseOrganization marks an organization as no longer held, if it is the claimant's, so that the next holder of
// the resource's name does not inherit it.
func ReleaseOrganization(ctx context.Context, conn *connection.Connection, name string, claim plan.Claim) *problem.Problem {
	marker, failure := ReadMarker(ctx, conn, name)
	if failure != nil || marker.Owner != claim.Owner || marker.Released {
		return failure
	}
	marker.Released = true
	if err := plan.Mark(marker)(ctx, &plan.Run{Quay: conn.Client, Org: name}); err != nil {
		return Explain(err, conn)
	}
	return nil
}

// recheckLifetime is how long one look at the repositories serves a run of deletions.
const recheckLifetime = 2 * time.Second

// repositoryCheck is the last look at the repositories before some are deleted.
type repositoryCheck struct {
	conn   *connection.Connection
	org    string
	marker plan.Marker

	mu    sync.Mutex
	taken time.Time
	// tagged has an entry for each repository.
	tagged map[string]bool
}

func (c *repositoryCheck) hasTags(ctx context.Context, name string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.taken) > recheckLifetime {
		var listed []quayclient.Repository
		observed, failure := observe(ctx, c.conn, c.org, func(o *observer) (err error) {
			if listed, err = o.client.ListRepositories(ctx, c.org, quayclient.ListOptions{LastModified: true}); err == nil && len(listed) == 0 {
				// This tells dead credentials from an empty organization, and renews a session.
				_, err = o.client.CurrentUser(ctx)
			}
			return err
		})
		if failure != nil {
			return false, failure
		}
		if marker, _ := observed.Marker(); marker != c.marker {
			return false, problem.Retry("not deleted, because the organization's marker has just changed")
		}
		c.tagged, c.taken = make(map[string]bool, len(listed)), time.Now()
		for _, repo := range listed {
			c.tagged[repo.Name] = repo.HasTags
		}
	}
	// Only live credentials list a repository together with its tags, so finding it there proves them.
	hasTags, listed := c.tagged[name]
	if !listed {
		return false, problem.Retry("not deleted, because it has just changed; the operator reads it again")
	}
	return hasTags, nil
}
