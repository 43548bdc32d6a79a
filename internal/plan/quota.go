package plan

import (
	"fmt"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	// SetQuota sets the quota's size. An ID of 0 creates it.
	SetQuota struct {
		op
		ID, Bytes int64
	}
	// DeleteQuota deletes the quota with its limits.
	DeleteQuota struct {
		op
		ID int64
	}
	// SetQuotaLimit sets a limit. A limit's ID of 0 creates it, and a QuotaID of 0 means the quota that was just created.
	SetQuotaLimit struct {
		op
		QuotaID int64
		Limit   quayclient.QuotaLimit
	}
	// DeleteQuotaLimit deletes a limit.
	DeleteQuotaLimit struct {
		op
		QuotaID, ID int64
	}
)

// LimitsRefused is the problem of a quota limit where Quay lets nobody set one.
func LimitsRefused() *Problem {
	return Stall(api.ReasonUnsupported, "from Quay 3.16, quota limits need FEATURE_%s; turn it on, or drop warningPercent and rejectPercent", featureFullAccess.Flag)
}

func limitsRefused(config quayclient.Config) bool {
	return knownToBeAtLeast(config, "3.16") && !featureFullAccess.Enabled(config)
}

// CheckQuota returns what keeps a registry from applying a quota whole, if anything.
func CheckQuota(quota *api.Quota, config quayclient.Config) *Problem {
	switch {
	case !featureQuota.Enabled(config):
		return featureQuota.Unsupported()
	case quota.WarningPercent+quota.RejectPercent > 0 && limitsRefused(config):
		return LimitsRefused()
	default:
		return nil
	}
}

func (p *planner) quota() {
	key, want, have := Key{Kind: api.KindQuota}, p.Desired.QuayQuota, p.Observed.Quota
	if !p.available(key, want != nil) {
		p.unavailable[Key{Kind: api.KindQuotaLimit}] = true
		return
	}
	if want == nil {
		if have != nil {
			p.leftover(Change{Key: key, Op: DeleteQuota{ID: have.ID}, Stage: StagePrincipals})
		}
		return
	}
	p.declare(key)
	bytes := want.Limit.Bytes()
	size := api.ByteSizeOf(bytes)
	if have == nil {
		have, p.adding[key] = &quayclient.Quota{}, true
		p.change(Change{Verb: Add, Key: key, Detail: string(size), Op: SetQuota{Bytes: bytes}, Stage: StagePrincipals})
	} else if have.LimitBytes != bytes {
		p.change(Change{Verb: Update, Key: key, Detail: transition(api.ByteSizeOf(have.LimitBytes), size), Op: SetQuota{ID: have.ID, Bytes: bytes}, Stage: StagePrincipals})
	}
	p.quotaLimit(have, quayclient.QuotaWarning, int(want.WarningPercent))
	p.quotaLimit(have, quayclient.QuotaReject, int(want.RejectPercent))
}

// quotaLimit leaves exactly one limit of a declared type, since Quay enforces the lowest.
func (p *planner) quotaLimit(quota *quayclient.Quota, limitType string, percent int) {
	key := Key{Kind: api.KindQuotaLimit, Name: limitType}
	if percent == 0 && !p.Inventory.Has(key) {
		return
	}
	surplus := slices.DeleteFunc(slices.Clone(quota.Limits), func(limit quayclient.QuotaLimit) bool { return limit.Type != limitType })
	var kept quayclient.QuotaLimit
	if percent > 0 && len(surplus) > 0 {
		at := max(0, slices.IndexFunc(surplus, func(limit quayclient.QuotaLimit) bool { return limit.Percent == percent }))
		kept = surplus[at]
		surplus = slices.Delete(surplus, at, at+1)
	}
	if (kept.Percent != percent || len(surplus) > 0) && limitsRefused(p.Observed.Config) {
		p.retain(key)
		p.raise(key, LimitsRefused())
		return
	}
	if percent > 0 {
		p.declare(key)
	}
	for _, limit := range surplus {
		p.remove(Change{Key: key, Detail: fmt.Sprintf("%d%%", limit.Percent), Op: DeleteQuotaLimit{QuotaID: quota.ID, ID: limit.ID}, Stage: StagePrincipals})
	}
	if kept.Percent != percent {
		change := p.change(Change{
			Verb: Update, Key: key, Detail: fmt.Sprintf("%d%%", percent), Stage: StageMembers, Needs: p.created(Key{Kind: api.KindQuota}),
			Op: SetQuotaLimit{QuotaID: quota.ID, Limit: quayclient.QuotaLimit{ID: kept.ID, Type: limitType, Percent: percent}},
		})
		if kept.ID == 0 {
			change.Verb = Add
		}
	}
}
