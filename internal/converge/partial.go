package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// ObserveToApply is Observe for a plan that is carried out if the resource says so. Of its own organization
// that is too large to read, it reads only what it takes to revoke access.
func ObserveToApply(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim) (Observation, *problem.Problem) {
	seen, err := observeReviewed(ctx, conn, union, claim, (*observer).forPlan)
	if !isTooLarge(err) || !seen.marked || !removal.Applies(union.Organization) {
		return seen, explainIfAny(err, conn)
	}
	partial, partialErr := observeReviewed(ctx, conn, union, claim, (*observer).forRevocations)
	if isTooLarge(partialErr) {
		return seen, Explain(err, conn)
	}
	partial.tooLarge = Explain(err, conn)
	return partial, explainIfAny(partialErr, conn)
}

// partialProblem is what a resource shows once the revocations of a partial observation have been tried.
func (o Observation) partialProblem(outcome *plan.Outcome) *problem.Problem {
	shown := *o.tooLarge
	shown.Cause += ". Until that is mended, the operator only takes access away"
	if len(outcome.Problems) > 0 {
		shown.Cause += fmt.Sprintf(". %d of those changes failed, such as %v", len(outcome.Problems), outcome.Problems[0])
	}
	if waiting := outcome.Admission.Problem(); waiting != nil {
		return waiting.About("%s", shown.Cause)
	}
	return &shown
}

// forRevocations reads item by item what the resources name, and leaves out the organization's long lists.
func (o *observer) forRevocations(ctx context.Context, union *tenancy.Union, claim ownership.Claim) (ownership.Marker, error) {
	marker, marked := ownership.MarkerIn(o.seen)
	if _, ours := claim.Proven(o.seen); !ours || !marked {
		return ownership.Marker{}, problem.Retry("the marker of organization %q has just changed; the operator reads it again", o.org)
	}
	o.seen.AssumeInventory(union.Managed)
	first := &batch{observer: o}
	first.users(needs{union: union})
	first.namedRobots(union)
	if err := first.run(ctx); err != nil {
		return marker, err
	}

	// Mirrors spare their robots, and a robot that is about to be kept has its federations read only this once.
	required, optional := map[item.Key]bool{item.Scope(api.KindMirror, ""): plan.MayRemove(union.Desired, api.KindRobot, o.seen, union.Managed)}, map[item.Key]bool{}
	for _, robot := range plan.RobotsToKeep(union.Desired, o.seen, union.Managed) {
		required[item.Scope(api.KindFederation, robot)] = true
	}
	for scope := range plan.Scopes(union.Desired, union.Managed) {
		required[scope] = required[scope] || scope.Kind == api.KindMirror
		optional[scope] = !required[scope] && (scope.Kind == api.KindApplication || scope.Kind == api.KindFederation)
	}
	second := &batch{observer: o}
	second.scopes(needs{scopes: required})
	if err := second.run(ctx); err != nil {
		return marker, err
	}

	lists := &batch{observer: o}
	lists.membersOf(func(*model.Team) bool { return true })
	lists.defaultPermissions()
	lists.scopes(needs{scopes: optional})
	lists.grantsOfRemovedRobots(union)
	lists.grantsOfDroppedRules(union)
	lists.grantsOfDenied(union.Desired)
	lists.declaredAccess(union.Desired)
	return marker, lists.runOptional(ctx)
}

// forDeletionWithImages reads only what can forbid deleting an organization under the policy Delete.
func (o *observer) forDeletionWithImages(ctx context.Context, union *tenancy.Union) error {
	o.seen.AssumeInventory(union.Managed)
	required := &batch{observer: o}
	required.namedRobots(union)
	// Only with this wildcard in its name does an organization take the robots of others along.
	if strings.Contains(o.org, "_") {
		required.reads = append(required.reads, func(ctx context.Context) (err error) {
			_, o.seen.ForeignRobots, err = o.client.ListRobots(ctx, o.org)
			return err
		})
	}
	if err := required.run(ctx); err != nil {
		return err
	}
	lists := &batch{observer: o}
	lists.membersOf(func(team *model.Team) bool { return team.Role != string(api.TeamMember) })
	return lists.runOptional(ctx)
}

// optionalTime keeps part of the reconcile back for the revocations.
const optionalTime = 3 * time.Minute

// runOptional runs reads that a partial observation can do without, if they too are past a limit.
func (b *batch) runOptional(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, optionalTime, &meter.TooLarge{Limit: "out of time"})
	defer cancel()
	for i, read := range b.reads {
		b.reads[i] = func(ctx context.Context) error {
			if err := read(ctx); !isTooLarge(err) {
				return err
			}
			return nil
		}
	}
	if err := b.run(ctx); err != nil {
		return err
	}
	return b.checkSelfIsAdmin()
}

// namedRobots reads those that the resources declare, refer to, or have put in Quay.
func (b *batch) namedRobots(union *tenancy.Union) {
	named := item.Roots(&union.Desired.Contents)
	for key := range union.Managed.Items {
		named[key.Root()] = true
	}
	item.EachDeclared(&union.Desired.Contents, func(declared item.Declared) {
		if declared.Names.Type == api.GranteeRobot {
			named[item.Robot(declared.Names.Name)] = true
		}
	})
	for key := range named {
		if key.Kind == api.KindRobot {
			readIfThere(b, b.client.GetRobot, key.Name, func(robot quayclient.Robot) { b.seen.Robots[key.Name] = &model.Robot{Robot: robot} })
		}
	}
}

func (b *batch) membersOf(chosen func(*model.Team) bool) {
	for name, team := range b.seen.Teams {
		if chosen(team) {
			readItem(b, b.client.GetTeamMembers, name, func(all quayclient.TeamMembers) { keepMembers(team, all) })
		}
	}
}

// grantsOfRemovedRobots finds those on any repository, since a kept robot loses them all.
func (b *batch) grantsOfRemovedRobots(union *tenancy.Union) {
	removed := plan.RobotsToKeep(union.Desired, b.seen, union.Managed)
	for _, kept := range union.Managed.KeptRobots() {
		removed = append(removed, kept.Name)
	}
	for _, name := range removed {
		b.grantsAnywhere(item.Grantee{Type: api.GranteeRobot, Name: name})
	}
}

// grantsOfDroppedRules leaves out those of users, whose roles only the repositories tell.
func (b *batch) grantsOfDroppedRules(union *tenancy.Union) {
	for grantee := range plan.GranteesOfDroppedRules(union.Desired, union.Managed) {
		if grantee.Type != api.GranteeUser {
			b.grantsAnywhere(grantee)
		}
	}
}

func (b *batch) grantsAnywhere(grantee item.Grantee) {
	list := b.client.ListRobotPermissions
	if grantee.Type == api.GranteeTeam {
		list = b.client.ListTeamPermissions
	}
	readIfThere(b, list, grantee.Name, func(grants []quayclient.RepositoryRole) {
		for _, grant := range grants {
			b.seen.AssumeRepository(grant.Repository)
			b.grant(grant.Repository, grantee, grant.Role)
		}
	})
}

// declaredAccess reads the roles and visibilities that the spec may have lowered.
func (b *batch) declaredAccess(desired *model.Desired) {
	for i := range desired.QuayRepositories {
		want := &desired.QuayRepositories[i]
		have := b.seen.Repositories[want.Name]
		if have == nil {
			continue
		}
		if want.Visibility == api.VisibilityPrivate {
			readIfThere(b, b.client.GetRepository, want.Name, func(repo quayclient.Repository) { have.Public = repo.Public })
		}
		if slices.ContainsFunc(want.Perms, func(grant api.Permission) bool { return grant.Type == api.GranteeTeam }) {
			readItem(b, b.client.ListRepositoryTeamPermissions, want.Name, func(grants []quayclient.Permission) {
				for _, grant := range grants {
					b.grant(want.Name, item.Grantee{Type: api.GranteeTeam, Name: grant.Name}, grant.Role)
				}
			})
		}
		if slices.ContainsFunc(want.Perms, func(grant api.Permission) bool { return grant.Type != api.GranteeTeam }) {
			b.userRoles(want.Name)
		}
	}
}

// readIfThere is readItem for an item that no list has shown to exist.
func readIfThere[T any](b *batch, request func(context.Context, string, string) (T, error), name string, keep func(T)) {
	readItem(b, request, name, keep)
	read := b.reads[len(b.reads)-1]
	b.reads[len(b.reads)-1] = func(ctx context.Context) error {
		if err := read(ctx); !errors.Is(err, quayclient.ErrNotFound) {
			return err
		}
		return nil
	}
}
