package converge

import (
	"context"
	"fmt"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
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
	marker, problem := ReadMarker(ctx, conn, name)
	if problem != nil || marker.Owner != claim.Owner || marker.Released {
		return problem
	}
	marker.Released = true
	op := plan.MarkOrganization(marker)
	if err := conn.Client.PutTeam(ctx, name, op.Name, string(op.Role), op.Description); err != nil {
		return Explain(err, conn)
	}
	return nil
}
