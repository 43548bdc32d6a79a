package plan_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func quota(fields string) string { return "quayQuota: {" + fields + "}\n" }

func TestQuotas(t *testing.T) {
	plain, rejecting := quota("limit: 1Gi"), quota("limit: 1Gi, rejectPercent: 90")
	const noLimits = "quota limit Reject: from Quay 3.16, quota limits need FEATURE_SUPERUSERS_FULL_ACCESS..."
	second := func(w *world) {
		id := must(w.client.GetQuota(w.t.Context(), "acme")).ID
		require.NoError(w.t, w.client.CreateQuotaLimit(w.t.Context(), "acme", id, quayclient.QuotaLimit{Type: quayclient.QuotaReject, Percent: 50}))
	}
	created := lines{"add quota (1Gi)", "add quota limit Reject (90%) after quota"}
	checkEdits(t, map[string]edit{
		"a new one": {after: rejecting, want: created},
		"its size and limits": {
			before: rejecting, after: quota("limit: 2Gi, warningPercent: 80, rejectPercent: 95"), want: lines{"change quota (1Gi to 2Gi)", "change quota limit Reject (95%)", "add quota limit Warning (80%)"},
		},
		"a dropped limit":             {before: rejecting, after: quota("limit: 1Gi, warningPercent: 80"), want: lines{"remove quota limit Reject (90%)", "add quota limit Warning (80%)"}},
		"not beside a declared one":   {before: rejecting, given: steps{second}, after: rejecting, want: lines{"remove quota limit Reject (50%)"}},
		"a dropped quota":             {before: rejecting, want: lines{"remove quota"}},
		"a quota made by hand stays":  {byHand: plain},
		"limits need full access":     {given: steps{turnedOff("SUPERUSERS_FULL_ACCESS")}, after: rejecting, want: lines{"add quota (1Gi)", "Unsupported: " + noLimits}},
		"not those that are there":    {before: rejecting, given: steps{turnedOff("SUPERUSERS_FULL_ACCESS")}, after: rejecting},
		"Quay may only say so itself": {given: steps{refusing("POST", "*/limit", 403, 1)}, after: rejecting, want: append(created, "fails: "+noLimits)},
		"the feature is off":          {given: steps{turnedOff("QUOTA_MANAGEMENT")}, after: rejecting, want: lines{"Unsupported: quota: needs FEATURE_QUOTA_MANAGEMENT..."}},
	})
}

func TestAQuotaWithoutPercentagesLimits(t *testing.T) {
	plain, larger, rejecting := quota("limit: 1Gi"), quota("limit: 2Gi"), quota("limit: 1Gi, rejectPercent: 90")
	const resized, limited = "change quota (1Gi to 2Gi)", "add quota limit Reject (100%) after quota"
	const cannot = "warning: quota: it blocks no push, because from Quay 3.16, quota limits need FEATURE_SUPERUSERS_FULL_ACCESS"
	warning, noLimits := quota("limit: 1Gi, warningPercent: 80"), steps{turnedOff("SUPERUSERS_FULL_ACCESS")}
	checkEdits(t, map[string]edit{
		"a new one":                        {after: plain, want: lines{"add quota (1Gi)", limited}},
		"one that is resized":              {before: warning, after: larger, want: lines{resized, "remove quota limit Warning (80%)", limited}},
		"one that has lost its percentage": {before: rejecting, after: plain, want: lines{"change quota limit Reject (100%)"}},
		"its limit stays":                  {before: plain, after: plain},
		"not one that was there":           {byHand: warning, after: plain, want: lines{"warning: quota: it blocks no push; write rejectPercent: 100"}},
		"a limit made by hand is enough":   {byHand: rejecting, after: larger, want: lines{resized}},
		"not one that is only to warn":     {after: warning, want: lines{"add quota (1Gi)", "add quota limit Warning (80%) after quota"}},
		"not where Quay allows no limit":   {given: noLimits, after: plain, want: lines{"add quota (1Gi)", cannot}},
		"a limit that cannot change stays": {before: rejecting, given: noLimits, after: plain},
	})
}

func TestALimitNeedsTheIdOfItsNewQuota(t *testing.T) {
	for want, given := range map[string]step{
		"GET...": refusing("GET", "*/quota", 400, 1),
		"Quay does not list the quota that was just created...": stale("/quota", "[]"),
	} {
		w := edit{}.world(t)
		planned := plan.Build(w.input(quota("limit: 1Gi, rejectPercent: 90")))
		given(w)
		_, unmade := w.apply(planned)
		assertLines(t, lines{"fails: quota limit Reject: " + want}, unmade)
	}
}

func TestWhatKeepsAUserFromSettingAQuota(t *testing.T) {
	on := map[string]bool{"QUOTA_MANAGEMENT": true}
	for name, c := range map[string]struct {
		quota     api.Quota
		config    quayclient.Config
		superuser bool
		reason    string
	}{
		"nothing":                     {config: quayclient.Config{Version: "3.18.0", Features: on}, superuser: true},
		"the feature":                 {superuser: true, reason: api.ReasonUnsupported},
		"being no superuser":          {config: quayclient.Config{Features: on}, reason: api.ReasonForbidden},
		"a limit without full access": {api.Quota{RejectPercent: 90}, quayclient.Config{Version: "3.18.0", Features: on}, true, api.ReasonUnsupported},
		"not on an older Quay":        {api.Quota{RejectPercent: 90}, quayclient.Config{Features: on}, true, ""},
	} {
		assert.Equal(t, c.reason, cmp.Or(item.CheckQuota(&c.quota, c.config, quayclient.Identity{SuperUser: c.superuser}), &problem.Problem{}).Reason, name)
	}
}

func TestNotifications(t *testing.T) {
	const key, hook = "notification news of repository web", "event: repo_push, method: webhook, url: 'https://hooks.example.test/"
	notified := func(fields string) string { return web("notifications: [{title: news, " + fields + "}]") }
	first, missing := notified(hook+"first'"), notified("event: repo_push, method: webhook, urlSecretRef: {name: missing, key: url}")
	failed := func(times int) step {
		return inQuay(func(q *quaytest.Quay) error { return q.FailNotification("acme", "web", "news", times) })
	}
	twin := request("POST", "repository/acme/web/notification/",
		`{"title": "news", "event": "repo_push", "method": "webhook", "config": {"url": "https://hooks.example.test/own"}, "eventConfig": {}}`)
	unknown := desiring(func(d *model.Desired) { d.WriteOnly[item.Notification("web", "news")] = model.WriteOnly{Unknown: true} })
	checkEdits(t, map[string]edit{
		"a new one": {
			before: repoWeb, after: notified("event: vulnerability_found, level: 0, method: quay_notification, target: {kind: user, name: bob}"),
			want: lines{"add " + key + " (vulnerability_found by quay_notification)"},
		},
		"another address replaces it":   {before: first, after: notified(hook + "second'"), want: lines{"change " + key + " (repo_push by webhook)"}},
		"not one that was not read":     {before: first, given: steps{unknown}, after: missing},
		"not one that cannot be read":   {before: first, after: missing, want: lines{"InvalidSecret: " + key + ": no Secret"}},
		"a dropped one":                 {before: first, after: repoWeb, want: lines{"remove " + key}},
		"a second one with its title":   {before: first, given: steps{twin}, after: first, want: lines{"remove " + key + " (a second one with this title)"}},
		"a few failures are left":       {before: first, given: steps{failed(2)}, after: first},
		"one that Quay has given up on": {before: first, given: steps{failed(3)}, after: first, want: lines{"change " + key + " (switch on after failed deliveries)"}},
	})
}

func TestQuotaNotifications(t *testing.T) {
	notified := func(address string) string {
		return "quayQuotaNotifications: [{title: full, event: quota_error, method: webhook, " + address + "}]\n"
	}
	full, plain := notified("url: 'https://hooks.example.test/'"), quota("limit: 1Gi")
	const again = "add notification full (again, since Quay deletes it with the quota) after quota"
	checkEdits(t, map[string]edit{
		"a new one":     {after: full, want: lines{"add notification full (quota_error by webhook)"}},
		"a dropped one": {before: full, want: lines{"remove notification full"}},
		"one that Quay has given up on": {
			before: full, given: steps{inQuay(func(q *quaytest.Quay) error { return q.FailNotification("acme", "", "full", 3) })}, after: full,
			want: lines{"change notification full (switch on after failed deliveries)"},
		},
		"it is made again after the quota": {before: plain + full, after: full, want: lines{"remove quota", again}},
		"even if its Secret cannot be read": {
			before: plain + full, after: notified("urlSecretRef: {name: missing, key: url}"), want: lines{"remove quota", again, "InvalidSecret: notification full: no Secret"},
		},
		"one made by hand holds the quota up": {before: plain, byHand: full, want: lines{"waits: remove quota"}},
		"until that is approved":              {before: plain, byHand: full, given: steps{applied(""), approved("")}, want: lines{"remove quota"}},
		"the feature is off": {
			given: steps{turnedOff("QUOTA_NOTIFICATIONS")}, after: full, want: lines{"Unsupported: notification: needs FEATURE_QUOTA_NOTIFICATIONS..."},
		},
	})
}
