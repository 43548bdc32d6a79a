package apply

import (
	"context"
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/lapse"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Lapse ends the access whose time has come, whatever the specs say now. The outcome has the inventory to save if there is no error.
// Its error is a *problem.Problem or ErrSuperseded.
func Lapse(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim, now time.Time, steering Steering) (*action.Outcome, error) {
	seen, err := observe.ForLapse(ctx, conn, union, claim)
	if err != nil {
		return &action.Outcome{}, err
	}
	changes, gone := lapse.Changes(union.Desired.Name, seen.Observed, union.Inventory, now)
	outcome := Apply(ctx, conn, seen, &plan.Plan{Changes: changes, Intent: union.Inventory.Lapsed(now, gone), Unknown: seen.Observed.Unknown.Problems()}, steering)
	return outcome, unfinished(outcome, "ending")
}
