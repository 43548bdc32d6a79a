package observe

import (
	"context"
	"errors"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ForArchive reads all that lets anyone write to an organization, or has Quay change its images. What cannot be read is unknown.
// Its error is a *problem.Problem or ErrMarkerChanged.
func ForArchive(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim) (Observation, error) {
	mayArchive := func(observed *model.Observed) bool {
		return claim.DeletionPolicy(union.Organization, observed) != api.DeletionOrphan
	}
	return ownAccess(ctx, conn, union, claim, mayArchive, api.KindPrunePolicy, api.KindMirror)
}

// ForLapse is ForArchive for access alone, under any deletion policy.
func ForLapse(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim) (Observation, error) {
	seen, err := ownAccess(ctx, conn, union, claim, claim.Holds)
	if errors.Is(err, ErrMarkerChanged) {
		err = problem.Stall(api.ReasonOwnedElsewhere, "the organization does not carry this resource's marker")
	}
	return seen, err
}

// ownAccess reads all access and these kinds, if the organization is still the resource's to change.
func ownAccess(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim, mayChange func(*model.Observed) bool, kinds ...api.ItemKind) (seen Observation, err error) {
	seen = beginObservation(union, claim)
	ctx, cancel := context.WithTimeoutCause(WithAccount(ctx, seen.Declared), readingTime, errReadingTime)
	defer cancel()
	seen.account = budget.Of(ctx)
	seen.Observed, err = observeWith(ctx, conn, union.Desired.Name, func(o *observer) error {
		if !mayChange(o.seen) {
			return ErrMarkerChanged
		}
		o.tolerates = anyFault
		return o.contents(ctx, demand{union: union, everything: true, accessOnly: true, kinds: kinds})
	})
	if err != nil && !errors.Is(err, ErrMarkerChanged) {
		err = Explain(err, conn)
	}
	return seen, err
}

// Discard gives back the memory of an observation that is no longer needed.
func (o Observation) Discard() { o.account.Clear() }
