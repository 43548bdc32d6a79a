package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (p *planner) quota() {
	key, want, have := item.Key{Kind: api.KindQuota}, p.Desired.QuayQuota, p.Observed.Quota
	if !p.single(action.Change{Key: key, Stage: action.StagePrincipals}, want != nil, have != nil, action.Call1((*quay).DeleteQuota, ptr.Deref(have, quayclient.Quota{}).ID)) {
		return
	}
	bytes := want.Limit.Bytes()
	size, sizing := api.ByteSizeOf(bytes), have == nil || have.LimitBytes != bytes
	if have == nil {
		have, p.adding[key] = &quayclient.Quota{}, true
		p.change(action.Change{Verb: item.Add, Key: key, Detail: string(size), Stage: action.StagePrincipals}, action.Call1((*quay).CreateQuota, bytes))
	} else if sizing {
		p.change(action.Change{Verb: item.Update, Key: key, Detail: action.Transition(api.ByteSizeOf(have.LimitBytes), size), Stage: action.StagePrincipals}, action.Call2((*quay).UpdateQuota, have.ID, bytes))
	}
	p.quotaLimit(have, quayclient.QuotaWarning, int(want.WarningPercent))
	if want.WarningPercent+want.RejectPercent > 0 {
		p.quotaLimit(have, quayclient.QuotaReject, int(want.RejectPercent))
	} else {
		p.impliedLimit(have, sizing)
	}
}

var (
	blocksNothing       = "it blocks no push; write rejectPercent: 100"
	cannotBlockAnything = "it blocks no push, because " + item.QuotaLimitsUnsupported.Cause
)

// impliedLimit has a quota without percentages refuse pushes once it is full. One that was there before, and keeps its size, only gets a warning.
func (p *planner) impliedLimit(quota *quayclient.Quota, sizing bool) {
	key, quotaKey := item.Key{Kind: api.KindQuotaLimit, Name: quayclient.QuotaReject}, item.Key{Kind: api.KindQuota}
	rejects := slices.ContainsFunc(quota.Limits, func(limit quayclient.QuotaLimit) bool { return limit.Type == quayclient.QuotaReject })
	switch refused := item.QuotaLimitsRefused(p.Observed.Config); {
	case rejects && (refused || !p.Inventory.Has(key)):
		p.retain(key)
	case refused:
		p.warn(quotaKey, cannotBlockAnything)
	case !sizing && !p.Inventory.Has(key):
		p.warn(quotaKey, blocksNothing)
	case rejects:
		p.quotaLimit(quota, quayclient.QuotaReject, 100)
	default:
		p.declare(key)
		add := action.SetQuotaLimit(quota.ID, quayclient.QuotaLimit{Type: quayclient.QuotaReject, Percent: 100})
		p.change(action.Change{Verb: item.Add, Key: key, Detail: "100%", Stage: action.StageMembers, Needs: []item.Key{quotaKey}}, func(ctx context.Context, run *action.Run) error {
			err := add(ctx, run)
			// A Quay that hides its version says only now that it allows no limit.
			if !errors.Is(err, item.QuotaLimitsUnsupported) && !errors.Is(err, quayclient.ErrForbidden) {
				return err
			}
			run.Update(func(o *action.Outcome) {
				o.Inventory.Forget(key)
				o.Warnings = append(o.Warnings, item.Finding{Key: quotaKey, Detail: cannotBlockAnything})
			})
			return action.ErrKept
		})
	}
}

// quotaLimit leaves exactly one limit of a declared type, since Quay enforces the lowest.
func (p *planner) quotaLimit(quota *quayclient.Quota, limitType string, percent int) {
	key := item.Key{Kind: api.KindQuotaLimit, Name: limitType}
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
	if (kept.Percent != percent || len(surplus) > 0) && item.QuotaLimitsRefused(p.Observed.Config) {
		p.retain(key)
		p.raise(key, item.QuotaLimitsUnsupported)
		return
	}
	if percent > 0 {
		p.declare(key)
	}
	for _, limit := range surplus {
		p.remove(proposal{Change: action.Change{Key: key, Detail: fmt.Sprintf("%d%%", limit.Percent), Stage: action.StagePrincipals}, on: removal.Unlisted},
			action.Call2((*quay).DeleteQuotaLimit, quota.ID, limit.ID))
	}
	if kept.Percent != percent {
		change := p.change(action.Change{
			Verb: item.Update, Key: key, Detail: fmt.Sprintf("%d%%", percent), Stage: action.StageMembers, Needs: p.created(item.Key{Kind: api.KindQuota}),
		}, action.SetQuotaLimit(quota.ID, quayclient.QuotaLimit{ID: kept.ID, Type: limitType, Percent: percent}))
		if kept.ID == 0 {
			change.Verb = item.Add
		}
	}
}
