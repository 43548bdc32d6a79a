package observe

import (
	"context"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ForDenials reads what plan.BuildDenials needs. ours is false unless that worked, and Quay shows the claimant's marker.
func ForDenials(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim) (seen Observation, ours bool, _ *problem.Problem) {
	seen = beginObservation(union, claim)
	reading := WithAccount(ctx, seen.Declared)
	var err error
	seen.Observed, err = observeWith(reading, conn, union.Desired.Name, func(o *observer) error {
		if seen.noteClaim(o.seen); !seen.marked {
			return nil
		}
		o.tolerates = anyFault
		return o.forDenials(reading, union)
	})
	if err != nil || !seen.marked {
		return seen, false, explainIfAny(err, conn)
	}
	seen.Marker, _ = claim.Proven(seen.Observed)
	return seen, true, nil
}

func (o *observer) forDenials(ctx context.Context, union *tenancy.Union) error {
	lists := &batch{observer: o}
	lists.defaultPermissions()
	if err := lists.runWithCore(ctx, union); err != nil {
		return err
	}
	// Nothing but a team's own list shows invitations.
	details := &batch{observer: o}
	for _, team := range o.seen.Teams {
		if o.seen.Invites() && team.Name != api.MarkerTeam || team.MemberCount != len(team.Members) {
			details.membersOf(team)
		}
	}
	return details.run(ctx)
}
