package converge

import (
	"context"
	"sync/atomic"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// faultsToSuspect is how many faults, with no success between them, raise the question whether Quay is down.
const faultsToSuspect = 16

// outage tells a Quay that is down from one on which many requests of one kind fail. The rest goes on only in the second case.
type outage struct{ faultsInARow atomic.Int64 }

func (o *outage) succeeded() { o.faultsInARow.Store(0) }

// failed notes a fault, and returns an error if the organization itself can no longer be read.
func (o *outage) failed(ctx context.Context, client *quayclient.Client, org string) error {
	if o.faultsInARow.Add(1)%faultsToSuspect != 0 {
		return nil
	}
	ctx, giveBack := budget.Part(ctx)
	defer giveBack()
	_, err := client.GetOrganization(ctx, org)
	return err
}
