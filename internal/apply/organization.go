package apply

import (
	"context"
	"errors"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// DeleteOrganization carries out a deletion that has no obstacle, after a last look. Its error is a *problem.Problem or ErrSuperseded.
func DeleteOrganization(ctx context.Context, conn *connection.Connection, seen observe.Observation, deletion *plan.Deletion, stillWanted func(context.Context) error) error {
	err := conn.Client.DeleteOrganization(connection.WithLastLook(ctx, func(ctx context.Context) error {
		if err := seen.LastLookAtDeletion(ctx, conn, deletion); err != nil {
			return err
		}
		return stillWanted(ctx)
	}), seen.Union.Desired.Name)
	if err == nil || errors.Is(err, observe.ErrSuperseded) {
		return err
	}
	return observe.Explain(err, conn)
}

// ReleaseOrganization marks an organization as no longer held, if it is the claimant's, so that the next holder of
// the resource's name does not inherit it.
func ReleaseOrganization(ctx context.Context, conn *connection.Connection, name string, claim ownership.Claim) error {
	return release(ctx, conn, name, claim, false)
}

func release(ctx context.Context, conn *connection.Connection, name string, claim ownership.Claim, archived bool) error {
	marker, failure := observe.ReadMarker(ctx, conn, name)
	if failure != nil {
		return failure
	} else if !claim.NamedBy(marker) || marker.Released {
		return nil
	}
	marker.Released, marker.Archived = true, archived
	if err := action.Mark(marker)(ctx, &action.Run{Quay: conn.Client, Org: name}); err != nil {
		return observe.Explain(err, conn)
	}
	return nil
}
