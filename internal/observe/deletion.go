package observe

import (
	"context"
	"maps"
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
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// ForDeletion reads what deleting a resource does to its organization. The result is nil if that is gone or is to stay as it is.
// With listAll, it also names the applications that go with it under the policy Delete.
func ForDeletion(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim, listAll bool) (Observation, *plan.Deletion, *problem.Problem) {
	seen, policy := beginObservation(union, claim), api.DeletionOrphan
	ctx = WithAccount(ctx, seen.Declared)
	var err error
	seen.Observed, err = observeWith(ctx, conn, union.Desired.Name, func(o *observer) error {
		seen.noteClaim(o.seen)
		if policy = claim.DeletionPolicy(union.Organization, o.seen); policy == api.DeletionOrphan || policy == api.DeletionArchive {
			return nil
		} else if seen.marked && policy == api.DeletionDelete && !listAll {
			o.tolerates = meter.IsTooLarge
		}
		return o.forDeletion(ctx, union, claim, policy, listAll)
	})
	if meter.IsTooLarge(err) && policy == api.DeletionDeleteIfEmpty {
		return seen, nil, Explain(err, conn).Advise("it cannot tell whether there are images; set deletionPolicy to Delete to delete the organization with any, or to Orphan to leave it")
	} else if err != nil {
		return seen, nil, Explain(err, conn)
	}
	if policy == api.DeletionArchive {
		return seen, &plan.Deletion{Policy: policy}, nil
	}
	seen.Marker, _ = claim.Proven(seen.Observed)
	policy = claim.DeletionPolicy(union.Organization, seen.Observed)
	switch reviewed, _ := union.Review(seen.Observed, claim.Owner); {
	case policy == api.DeletionOrphan:
		return seen, nil, nil
	case !reviewed.NotAllowed():
		return seen, plan.BuildDeletion(seen.Input(union, time.Now()), policy, claim.Held), nil
	case union.Terminating[union.Name.Namespace]:
		return seen, &plan.Deletion{Policy: api.DeletionArchive}, nil
	default:
		return seen, nil, nil
	}
}

func (o *observer) forDeletion(ctx context.Context, union *tenancy.Union, claim ownership.Claim, policy api.DeletionPolicy, listAll bool) error {
	if err := (&batch{observer: o}).runWithCore(ctx, union); err != nil {
		return err
	}
	// With this wildcard in its name, an organization takes the robots of others along.
	if fault := o.seen.Unknown[model.RobotList]; fault != nil && strings.Contains(o.org, "_") {
		return fault
	}
	// Without a marker, only being untouched makes it ours, so every sign of use is looked for.
	_, marked := ownership.MarkerIn(o.seen)
	withApplications := listAll || policy != api.DeletionDelete
	for key := range union.Managed.Items {
		// The Secret is kept up for as long as the deletion waits.
		withApplications = withApplications || key.Kind == item.KindClientSecret
	}
	details := &batch{observer: o}
	details.robotOrigins(union, claim.Owner)
	details.scopes(demand{scopes: map[item.Key]bool{item.Scope(api.KindApplication, ""): withApplications || !marked, item.Scope(api.KindPrunePolicy, ""): !marked}})
	if policy != api.DeletionDelete && !o.seen.HoldsImages() {
		details.timeMachines(slices.Collect(maps.Keys(o.seen.Repositories)))
	}
	if !marked {
		details.defaultPermissions()
	}
	return details.run(ctx)
}
