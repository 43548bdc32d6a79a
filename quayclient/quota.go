package quayclient

import (
	"context"
	"strconv"
)

const (
	// From Quay 3.16, writing a quota below the organization needs FEATURE_SUPERUSERS_FULL_ACCESS. This
	// route does not, but it has no limits.
	superQuotaRoute  = "/api/v1/superuser/organization/{org}/quota"
	quotaLimitsRoute = orgRoute + "/quota/{quota}/limit"
)

// The types of a QuotaLimit.
const (
	QuotaWarning = "Warning"
	QuotaReject  = "Reject"
)

// Quota is an organization's storage allowance. It blocks no push until it has a QuotaReject limit.
type Quota struct {
	ID         int64        `json:"id"`
	LimitBytes int64        `json:"limit_bytes"`
	Limits     []QuotaLimit `json:"limits"`
}

// QuotaLimit is what happens at a share of the quota.
type QuotaLimit struct {
	ID      int64  `json:"id"`
	Type    string `json:"type"`
	Percent int    `json:"limit_percent"`
}

func (l QuotaLimit) complete() bool { return l.ID != 0 && l.Type != "" }

type quotaReply struct {
	Quota
	IsDefault bool `json:"default_config"`
}

func (r quotaReply) complete() bool {
	return r.IsDefault || r.ID != 0 && list[QuotaLimit](r.Limits).complete()
}

type quotaBody struct {
	LimitBytes int64 `json:"limit_bytes"`
}

type quotaLimitBody struct {
	Type    string `json:"type"`
	Percent int    `json:"threshold_percent"`
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }

// GetQuota returns the organization's own quota, or nil if it has none or only the registry's default.
func (c *Client) GetQuota(ctx context.Context, org string) (*Quota, error) {
	got, err := fetch[list[quotaReply]](ctx, c, get(orgRoute+"/quota", org))
	for _, item := range got {
		if !item.IsDefault {
			return &item.Quota, nil
		}
	}
	return nil, err
}

// CreateQuota gives an organization a quota, as a superuser. Only GetQuota tells its ID.
func (c *Client) CreateQuota(ctx context.Context, org string, limitBytes int64) error {
	return c.write(ctx, post(superQuotaRoute, org).withBody(quotaBody{limitBytes}))
}

// UpdateQuota changes a quota's size, as a superuser. Quay ignores a size of 0.
func (c *Client) UpdateQuota(ctx context.Context, org string, quotaID, limitBytes int64) error {
	return c.write(ctx, put(superQuotaRoute+"/{quota}", org, formatID(quotaID)).withBody(quotaBody{limitBytes}))
}

// DeleteQuota deletes a quota with its limits, as a superuser.
func (c *Client) DeleteQuota(ctx context.Context, org string, quotaID int64) error {
	return c.write(ctx, del(superQuotaRoute+"/{quota}", org, formatID(quotaID)))
}

// CreateQuotaLimit adds a limit, as a superuser. From Quay 3.16 every write of a limit is ErrForbidden
// without FEATURE_SUPERUSERS_FULL_ACCESS.
func (c *Client) CreateQuotaLimit(ctx context.Context, org string, quotaID int64, limit QuotaLimit) error {
	return c.write(ctx, post(quotaLimitsRoute, org, formatID(quotaID)).withBody(quotaLimitBody{limit.Type, limit.Percent}))
}

// UpdateQuotaLimit changes the limit with limit.ID.
func (c *Client) UpdateQuotaLimit(ctx context.Context, org string, quotaID int64, limit QuotaLimit) error {
	r := put(quotaLimitsRoute+"/{limit}", org, formatID(quotaID), formatID(limit.ID))
	return c.write(ctx, r.withBody(quotaLimitBody{limit.Type, limit.Percent}))
}

// DeleteQuotaLimit deletes a limit.
func (c *Client) DeleteQuotaLimit(ctx context.Context, org string, quotaID, limitID int64) error {
	return c.write(ctx, del(quotaLimitsRoute+"/{limit}", org, formatID(quotaID), formatID(limitID)))
}
