package converge

import (
	"context"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Deny removes the denied users from an organization whose spec cannot be applied, and changes nothing else.
// The outcome is nil unless Quay shows the claimant's marker.
func Deny(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim, stillWanted StillWanted) (*plan.Outcome, *problem.Problem) {
	seen, ours, failure := ObserveForDenials(ctx, conn, union, claim)
	if !ours {
		return nil, failure
	}
	return Apply(ctx, conn, seen, plan.BuildDenials(seen.Input(union, time.Now())), stillWanted, nil), nil
}

// ObserveForDenials reads what plan.BuildDenials needs. ours is false unless that worked, and Quay shows the claimant's marker.
func ObserveForDenials(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim) (seen Observation, ours bool, _ *problem.Problem) {
	seen = beginObservation(union, claim)
	reading := withAccount(ctx, seen.declared)
	look := func(read func(*observer, context.Context, *model.Desired) error) (err error) {
		seen.Observed, err = observe(reading, conn, union.Desired.Name, func(o *observer) error {
			if seen.noteClaim(o.seen); !seen.marked {
				return nil
			}
			return read(o, reading, union.Desired)
		})
		return err
	}
	err := look((*observer).forDenials)
	if isTooLarge(err) {
		err = look((*observer).forSomeDenials)
	}
	if err != nil || !seen.marked {
		return seen, false, explainIfAny(err, conn)
	}
	seen.Marker, _ = claim.Proven(seen.Observed)
	return seen, true, nil
}

func (o *observer) forDenials(ctx context.Context, _ *model.Desired) error {
	lists := &batch{observer: o}
	lists.defaultPermissions()
	if err := lists.runWithCore(ctx, false); err != nil {
		return err
	}
	// Nothing but a team's own list shows invitations.
	details := &batch{observer: o}
	details.membersOf(func(team *model.Team) bool { return o.seen.Invites() && team.Name != api.MarkerTeam })
	return details.run(ctx)
}

// forSomeDenials reads what it can of an organization that is too large to read.
func (o *observer) forSomeDenials(ctx context.Context, desired *model.Desired) error {
	o.seen.AssumeInventory(inventory.New())
	lists := &batch{observer: o}
	lists.membersOf(func(*model.Team) bool { return true })
	lists.defaultPermissions()
	lists.grantsOfDenied(desired)
	return lists.runOptional(ctx)
}

// grantsOfDenied finds those on any repository, without the list of repositories.
func (b *batch) grantsOfDenied(desired *model.Desired) {
	if len(desired.Denied) == 0 {
		return
	}
	keep := func(people []quayclient.Member) {
		for _, person := range people {
			if !desired.Denies(person.Name) {
				continue
			}
			for _, repo := range person.Repositories {
				b.seen.AssumeRepository(repo)
				b.grant(repo, item.Grantee{Type: api.GranteeUser, Name: person.Name}, "")
			}
		}
	}
	read(b, b.client.ListMembers, keep)
	read(b, b.client.ListCollaborators, keep)
}
