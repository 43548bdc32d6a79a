package observe

import (
	"context"
	"sync/atomic"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// faultsToSuspect is how many faults, with no success between them, raise the question whether Quay is down.
const faultsToSuspect = 16

// Outage tells a Quay that is down from one on which many requests of one kind fail. The rest goes on only in the second case.
type Outage struct{ faultsInARow atomic.Int64 }

// Succeeded ends a run of faults.
func (o *Outage) Succeeded() { o.faultsInARow.Store(0) }

// Failed notes a fault, and returns an error if the organization itself can no longer be read.
func (o *Outage) Failed(ctx context.Context, client *quayclient.Client, org string) error {
	if o.faultsInARow.Add(1)%faultsToSuspect != 0 {
		return nil
	}
	ctx, giveBack := budget.Part(ctx)
	defer giveBack()
	_, err := client.GetOrganization(ctx, org)
	return err
}
