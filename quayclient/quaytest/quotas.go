package quaytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type quota struct {
	id     string
	bytes  int64
	limits items[QuotaLimit]
}

func (q *quota) configured() *int64 {
	if q == nil {
		return nil
	}
	return &q.bytes
}

// quotaSuperuser may write below the organization, which from 3.16 takes full access.
func (c *call) quotaSuperuser() bool { return c.hasFullAccess() || c.isSuperuser() && !c.since(16) }

// logQuota logs nothing before 3.17, nor for the superuser's routes.
func (c *call) logQuota(kind string) {
	if c.since(17) && strings.HasPrefix(c.url.Path, api+"/organization/") {
		c.log(kind)
	}
}

func quotaRoutes() []route {
	const (
		inOrg       = orgPath + "/quota"
		asSuperuser = api + "/superuser/organization/{org}/quota"
		limits      = inOrg + "/{id}/limit"
	)
	read := func(c *call) *reply { return c.allow(c.orgLevel(c.org) >= member || c.quotaSuperuser()) }
	write := func(c *call) *reply { return c.allow(c.quotaSuperuser()) }
	root := all(freshLogin, superuser)
	quotaExists := func(c *call) *reply {
		return found(c.org != nil && c.org.quota != nil && c.org.quota.id == c.params["id"])
	}
	limitExists := func(c *call) *reply { return found(c.org.quota.limits.find(c.params["limit"]) != nil) }
	return behind(featureQuota, behind(featureSuperusers, behind(featureEditQuota,
		on(get, inOrg, all(read, orgExists), listQuotas),
		onJSON(post, inOrg, all(write, orgExists), createQuota),
		on(get, inOrg+"/{id}", all(read, quotaExists), getQuota),
		onJSON(put, inOrg+"/{id}", all(write, quotaExists), updateQuota),
		on(del, inOrg+"/{id}", all(write, quotaExists), deleteQuota),
		on(get, limits, all(read, quotaExists), func(c *call) *reply { return ok(c.quotaView(c.org.quota).Limits) }),
		onJSON(post, limits, all(write, quotaExists), createQuotaLimit),
		onJSON(put, limits+"/{limit}", all(write, quotaExists, limitExists), updateQuotaLimit),
		on(del, limits+"/{limit}", all(write, quotaExists, limitExists), deleteQuotaLimit),
		on(get, asSuperuser, all(root, orgExists), listQuotas),
		onJSON(post, asSuperuser, root, createQuota),
		onJSON(put, asSuperuser+"/{id}", all(root, quotaExists), updateQuota),
		on(del, asSuperuser+"/{id}", all(root, quotaExists), deleteQuota),
	)...)...)
}

type quotaView struct {
	ID                  *json.Number     `json:"id"`
	LimitBytes          json.Number      `json:"limit_bytes"`
	Limit               string           `json:"limit"`
	DefaultConfig       bool             `json:"default_config"`
	Limits              []quotaLimitView `json:"limits"`
	DefaultConfigExists bool             `json:"default_config_exists"`
}

type quotaLimitView struct {
	ID      json.Number `json:"id"`
	Type    string      `json:"type"`
	Percent int         `json:"limit_percent"`
}

// quotaView shows a quota, or the registry's default for nil.
func (q *Quay) quotaView(own *quota) quotaView {
	view := quotaView{DefaultConfig: own == nil, DefaultConfigExists: q.options.DefaultQuotaBytes > 0}
	if own == nil {
		own = &quota{bytes: q.options.DefaultQuotaBytes}
	} else {
		view.ID = new(json.Number(own.id))
	}
	view.LimitBytes, view.Limit = json.Number(strconv.FormatInt(own.bytes, 10)), roundedSize(own.bytes)
	view.Limits = each(own.limits, func(it *item[QuotaLimit]) quotaLimitView {
		return quotaLimitView{json.Number(it.id), it.value.Type, it.value.Percent}
	})
	slices.SortStableFunc(view.Limits, func(a, b quotaLimitView) int { return a.Percent - b.Percent })
	return view
}

// quotaSummary is the part of an organization or user that is there when quotas are on.
type quotaSummary struct {
	Quotas []briefQuotaView `json:"quotas,omitzero"`
	Report *quotaReport     `json:"quota_report,omitempty"`
}

type briefQuotaView struct {
	ID         *json.Number     `json:"id"`
	LimitBytes json.Number      `json:"limit_bytes"`
	Limits     []quotaLimitView `json:"limits"`
}

type quotaReport struct {
	QuotaBytes      int64  `json:"quota_bytes"`
	ConfiguredQuota *int64 `json:"configured_quota"`
	RunningBackfill string `json:"running_backfill,omitempty"`
	BackfillStatus  string `json:"backfill_status,omitempty"`
}

func (q *Quay) quotaSummary(own *quota, repos map[string]*repository) quotaSummary {
	if !q.has(featureQuota) || !q.has(featureEditQuota) {
		return quotaSummary{}
	}
	summary := quotaSummary{[]briefQuotaView{}, &quotaReport{ConfiguredQuota: own.configured(), RunningBackfill: "waiting", BackfillStatus: "waiting"}}
	for _, repo := range repos {
		summary.Report.QuotaBytes += repo.bytes()
	}
	if own != nil {
		view := q.quotaView(own)
		summary.Quotas = append(summary.Quotas, briefQuotaView{view.ID, view.LimitBytes, view.Limits})
	}
	return summary
}

const sizePrefixes = "KMGTPE"

var sizeText = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?([` + sizePrefixes + `])(i?)B?$`)

func roundedSize(bytes int64) string {
	size, unit := float64(bytes), "Byte"
	for i := 0; size >= 1024; i++ {
		size, unit = size/1024, sizePrefixes[i:i+1]+"iB"
	}
	return fmt.Sprintf("%.1f %s", size, unit)
}

type quotaRequest struct {
	LimitBytes *int64  `json:"limit_bytes"`
	Limit      *string `json:"limit"`
}

func (in quotaRequest) bytes() (int64, *reply) {
	if in.Limit == nil {
		return valueOr(in.LimitBytes, 0), nil
	}
	parts := sizeText.FindStringSubmatch(*in.Limit)
	if parts == nil {
		return 0, invalid("Invalid limit format")
	}
	base := 1000.0
	if parts[3] == "i" {
		base = 1024
	}
	number, _ := strconv.ParseFloat(parts[1], 64)
	return int64(number * math.Pow(base, float64(strings.Index(sizePrefixes, parts[2])+1))), nil
}

func invalidQuotaSize(bytes int64) *reply {
	return invalid("Invalid quota size limit value: '%d'", bytes)
}

func listQuotas(c *call) *reply {
	if c.org.quota == nil && c.options.DefaultQuotaBytes == 0 {
		return ok([]quotaView{})
	}
	return ok([]quotaView{c.quotaView(c.org.quota)})
}

func getQuota(c *call) *reply { return ok(c.quotaView(c.org.quota)) }

func createQuota(c *call, in quotaRequest) *reply {
	bytes, refusal := in.bytes()
	switch {
	case refusal != nil:
		return refusal
	case c.org == nil:
		return crash()
	case c.org.quota != nil && strings.HasPrefix(c.url.Path, api+"/organization/"):
		return invalid("Organization quota for '%s' already exists", c.org.name)
	case c.org.quota != nil:
		return invalid("Quota for '%s' already exists", c.org.name)
	case bytes <= 0:
		return invalidQuotaSize(bytes)
	}
	c.org.quota = &quota{id: strconv.Itoa(c.nextID()), bytes: bytes}
	c.logQuota("org_create_quota")
	return created("Created")
}

func updateQuota(c *call, in quotaRequest) *reply {
	bytes, refusal := in.bytes()
	switch {
	case refusal != nil:
		return refusal
	case bytes < 0:
		return invalidQuotaSize(bytes)
	}
	c.org.quota.bytes = cmp.Or(bytes, c.org.quota.bytes)
	c.logQuota("org_change_quota")
	view := c.quotaView(c.org.quota)
	if in.Limit != nil {
		view.LimitBytes += ".0" // Quay echoes the float that it parsed.
	}
	return ok(view)
}

func deleteQuota(c *call) *reply {
	c.org.quota, c.org.notifications = nil, nil // Quay deletes them together.
	c.logQuota("org_delete_quota")
	return noContent()
}

type quotaLimitRequest struct {
	Type    *string `json:"type"`
	Percent *int    `json:"threshold_percent"`
}

// over applies a request to a limit.
func (in quotaLimitRequest) over(limit QuotaLimit) (QuotaLimit, *reply) {
	limit.Percent = valueOr(in.Percent, limit.Percent)
	limit.Type = map[string]string{"warning": "Warning", "reject": "Reject"}[strings.ToLower(valueOr(in.Type, limit.Type))]
	switch {
	case limit.Percent < 1 || limit.Percent > 100:
		return limit, dataError("Quota limit threshold must be between 1 and 100")
	case limit.Type == "":
		return limit, dataError("Quota type must be one of [Reject, Warning]")
	}
	return limit, nil
}

func createQuotaLimit(c *call, in quotaLimitRequest) *reply {
	limit, refusal := in.over(QuotaLimit{})
	switch {
	case in.Type == nil:
		return missing("type")
	case in.Percent == nil:
		return missing("threshold_percent")
	case refusal != nil:
		return refusal
	case slices.ContainsFunc(c.org.quota.limits, func(it *item[QuotaLimit]) bool { return it.value == limit }):
		return invalid("Quota limit already exists")
	}
	c.org.quota.limits.add(strconv.Itoa(c.nextID()), limit)
	c.logQuota("org_create_quota_limit")
	return created("Created")
}

func updateQuotaLimit(c *call, in quotaLimitRequest) *reply {
	it := c.org.quota.limits.find(c.params["limit"])
	limit, refusal := in.over(it.value)
	if refusal != nil {
		return refusal
	}
	it.value = limit
	c.logQuota("org_change_quota_limit")
	return getQuota(c)
}

func deleteQuotaLimit(c *call) *reply {
	c.org.quota.limits.remove(c.params["limit"])
	c.logQuota("org_delete_quota_limit")
	return noContent()
}
