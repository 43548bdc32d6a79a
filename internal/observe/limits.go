package observe

import (
	"context"
	"fmt"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// ListingTime bounds the one chain of requests that a host can make as long as it likes.
const ListingTime = 5 * time.Minute

var errListingTime = &meter.TooLarge{Limit: fmt.Sprintf("listing the repositories takes longer than the limit of %.0f minutes", ListingTime.Minutes())}

// readingTime keeps part of a reconcile back for its changes. What has not been read by then is unknown.
const readingTime = 6 * time.Minute

var errReadingTime = &meter.TooLarge{Limit: fmt.Sprintf("reading the organization takes longer than the limit of %.0f minutes", readingTime.Minutes())}

// anySpec stands for the resources of an organization that is read without them.
var anySpec = budget.Declared{Items: api.MaxItems}

// declaredBy returns what reading back the resources' own items may take, so that no spec is too large for its own reads.
func declaredBy(union *tenancy.Union) budget.Declared {
	return budget.Declared{
		Size:  meter.SizeOf(union.Desired.Contents),
		Items: max(len(item.Roots(&union.Desired.Contents)), len(union.Inventory.Items)),
	}
}

// WithAccount returns the context of an observation that has no use for whole descriptions.
func WithAccount(ctx context.Context, declared budget.Declared) context.Context {
	return meter.WithAbridger(budget.Open(ctx, declared), model.Abridge)
}

// chargeKeys pays for a name that the plan repeats in the keys of so many items. A host can make one name as long as a reply.
func chargeKeys(ctx context.Context, name string, items int64) error {
	return meter.Of(ctx).Take(int64(len(name)) * items)
}

// explainLimit explains an error for which budget.Exceeded holds.
func explainLimit(err error, conn *connection.Connection) *problem.Problem {
	if !meter.IsTooLarge(err) {
		return problem.Retry("stopped reading from Quay at %s, to leave room for others (%v)", conn.Host, err).Advise("the operator tries again")
	}
	return problem.Retry("Quay at %s sends more than the operator reads (%v)", conn.Host, err).
		Advise("check quayHost; if the organization really holds that much, remove some of it, or have QUAY_MEMORY_MIB raised")
}
