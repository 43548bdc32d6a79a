package converge

import (
	"context"
	"errors"

	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (a *applier) setQuota(ctx context.Context, op plan.SetQuota) error {
	if op.ID == 0 {
		return a.client.CreateQuota(ctx, a.org, op.Bytes)
	}
	return a.client.UpdateQuota(ctx, a.org, op.ID, op.Bytes)
}

func (a *applier) setQuotaLimit(ctx context.Context, op plan.SetQuotaLimit) error {
	// The reply to a quota's creation has no id.
	justCreated := op.QuotaID == 0
	if justCreated {
		quota, err := a.client.GetQuota(ctx, a.org)
		if err != nil {
			return err
		}
		if quota == nil {
			return plan.Retry("Quay does not list the quota that was just created; the operator reads it again")
		}
		op.QuotaID = quota.ID
	}
	set := a.client.UpdateQuotaLimit
	if op.Limit.ID == 0 {
		set = a.client.CreateQuotaLimit
	}
	err := set(ctx, a.org, op.QuotaID, op.Limit)
	// Whoever could create the quota is a superuser, so this is a Quay that hides its version.
	if justCreated && errors.Is(err, quayclient.ErrForbidden) {
		return plan.LimitsRefused()
	}
	return err
}
