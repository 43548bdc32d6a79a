package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// limitsUnsupported is the problem of a quota limit where Quay lets nobody set one.
var limitsUnsupported = problem.Stall(api.ReasonUnsupported, "from Quay 3.16, quota limits need FEATURE_%s", item.FeatureFullAccess.Flag).
	Advise("turn it on, or drop warningPercent and rejectPercent")

func limitsRefused(config quayclient.Config) bool {
	return item.QuayIsAtLeast(config, "3.16") && !item.FeatureFullAccess.Enabled(config)
}

// CheckQuota returns what keeps a user of a registry from applying a quota whole, if anything.
func CheckQuota(quota *api.Quota, config quayclient.Config, user quayclient.Identity) *problem.Problem {
	switch {
	case !item.FeatureQuota.Enabled(config):
		return item.FeatureQuota.Unsupported(config)
	case !user.SuperUser:
		return problem.Stall(api.ReasonForbidden, "user %q may not set a quota with these credentials", user.Username).Advise(problem.BeSuperuser)
	case quota.WarningPercent+quota.RejectPercent > 0 && limitsRefused(config):
		return limitsUnsupported
	default:
		return nil
	}
}

func (p *planner) quota() {
	key, want, have := item.Key{Kind: api.KindQuota}, p.Desired.QuayQuota, p.Observed.Quota
	if !p.single(Change{Key: key, Stage: StagePrincipals}, want != nil, have != nil, call1((*quay).DeleteQuota, ptr.Deref(have, quayclient.Quota{}).ID)) {
		return
	}
	bytes := want.Limit.Bytes()
	size, sizing := api.ByteSizeOf(bytes), have == nil || have.LimitBytes != bytes
	if have == nil {
		have, p.adding[key] = &quayclient.Quota{}, true
		p.change(Change{Verb: item.Add, Key: key, Detail: string(size), Stage: StagePrincipals}, call1((*quay).CreateQuota, bytes))
	} else if sizing {
		p.change(Change{Verb: item.Update, Key: key, Detail: transition(api.ByteSizeOf(have.LimitBytes), size), Stage: StagePrincipals}, call2((*quay).UpdateQuota, have.ID, bytes))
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
	cannotBlockAnything = "it blocks no push, because " + limitsUnsupported.Cause
)

// impliedLimit has a quota without percentages refuse pushes once it is full. One that was there before, and keeps its size, only gets a warning.
func (p *planner) impliedLimit(quota *quayclient.Quota, sizing bool) {
	key, quotaKey := item.Key{Kind: api.KindQuotaLimit, Name: quayclient.QuotaReject}, item.Key{Kind: api.KindQuota}
	rejects := slices.ContainsFunc(quota.Limits, func(limit quayclient.QuotaLimit) bool { return limit.Type == quayclient.QuotaReject })
	switch refused := limitsRefused(p.Observed.Config); {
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
		add := setQuotaLimit(quota.ID, quayclient.QuotaLimit{Type: quayclient.QuotaReject, Percent: 100})
		p.change(Change{Verb: item.Add, Key: key, Detail: "100%", Stage: StageMembers, Needs: []item.Key{quotaKey}}, func(ctx context.Context, run *Run) error {
			err := add(ctx, run)
			// A Quay that hides its version says only now that it allows no limit.
			if !errors.Is(err, limitsUnsupported) && !errors.Is(err, quayclient.ErrForbidden) {
				return err
			}
			run.Update(func(o *Outcome) {
				o.Inventory.Forget(key)
				o.Warnings = append(o.Warnings, item.Finding{Key: quotaKey, Detail: cannotBlockAnything})
			})
			return ErrKept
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
	if (kept.Percent != percent || len(surplus) > 0) && limitsRefused(p.Observed.Config) {
		p.retain(key)
		p.raise(key, limitsUnsupported)
		return
	}
	if percent > 0 {
		p.declare(key)
	}
	for _, limit := range surplus {
		p.remove(proposal{Change: Change{Key: key, Detail: fmt.Sprintf("%d%%", limit.Percent), Stage: StagePrincipals}, on: removal.Unlisted},
			call2((*quay).DeleteQuotaLimit, quota.ID, limit.ID))
	}
	if kept.Percent != percent {
		change := p.change(Change{
			Verb: item.Update, Key: key, Detail: fmt.Sprintf("%d%%", percent), Stage: StageMembers, Needs: p.created(item.Key{Kind: api.KindQuota}),
		}, setQuotaLimit(quota.ID, quayclient.QuotaLimit{ID: kept.ID, Type: limitType, Percent: percent}))
		if kept.ID == 0 {
			change.Verb = item.Add
		}
	}
}

// setQuotaLimit creates a limit whose ID is 0. A quotaID of 0 means the quota that was just created, whose reply has no id.
func setQuotaLimit(quotaID int64, limit quayclient.QuotaLimit) Op {
	return func(ctx context.Context, run *Run) error {
		switch {
		case limit.ID != 0:
			return run.Quay.UpdateQuotaLimit(ctx, run.Org, quotaID, limit)
		case quotaID != 0:
			return run.Quay.CreateQuotaLimit(ctx, run.Org, quotaID, limit)
		}
		quota, err := run.Quay.GetQuota(ctx, run.Org)
		if err != nil {
			return err
		} else if quota == nil {
			return problem.Retry("Quay does not list the quota that was just created; the operator reads it again")
		}
		err = run.Quay.CreateQuotaLimit(ctx, run.Org, quota.ID, limit)
		// Whoever could create the quota is a superuser, so this is a Quay that hides its version.
		if errors.Is(err, quayclient.ErrForbidden) {
			return limitsUnsupported
		}
		return err
	}
}
