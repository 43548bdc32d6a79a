package apply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/archive"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// archiveReads allows for one push that creates a repository, and with it new grants, while the first plan runs.
const archiveReads = 3

// Archive takes away every right to write, and releases the marker once a read shows none left. So after a crash, the claim still holds.
// It returns what it has changed of that which was made by hand. Its error is a *problem.Problem or ErrSuperseded.
func Archive(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim, steering Steering) (handMade []*action.Change, err error) {
	for read := range archiveReads {
		seen, err := observe.ForArchive(ctx, conn, union, claim)
		if err != nil {
			return handMade, err
		}
		in := seen.Input(union, time.Now())
		if read > 0 {
			// What was temporary has ended, and a grant that was lowered could now pass for one of those.
			in.Inventory.Ends = nil
		}
		planned := archive.Build(in)
		outcome := Apply(ctx, conn, seen, &planned.Plan, steering)
		seen.Discard()
		handMade = append(handMade, slices.DeleteFunc(outcome.Made, func(change *action.Change) bool { return !planned.HandMade[change] })...)
		if err := unfinished(outcome, "archiving"); err != nil {
			return handMade, err
		}
		if len(planned.Changes) == 0 {
			return handMade, release(ctx, conn, union.Desired.Name, claim, true)
		}
	}
	return handMade, problem.Retry("the organization keeps changing while it is being archived")
}

// unfinished returns the first thing that has kept a plan from its end.
func unfinished(outcome *action.Outcome, doing string) error {
	failure := outcome.Halted
	if rest := slices.Concat(outcome.Problems, outcome.Unknown); len(rest) > 0 {
		failure = cmp.Or(failure, rest[0].About("%s %s", doing, rest[0].Key))
	}
	if failure == nil {
		return outcome.Superseded
	}
	return failure
}
