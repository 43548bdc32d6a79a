package metrics_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
)

var (
	acme = types.NamespacedName{Namespace: "shop", Name: "acme"}
	org  = metrics.Readiness{Kind: "QuayOrganization", Namespace: "shop", Name: "acme", Reason: "Converged", Ready: true}
	team = metrics.Readiness{Kind: "QuayTeam", Namespace: "shop", Name: "devs", Reason: "Conflict"}
)

func newMetrics() *metrics.Metrics {
	return metrics.New(5*time.Minute, func() time.Duration { return 1500 * time.Millisecond })
}

// scrape returns each series by its name, without the prefix, and its label values. A histogram gives its sum.
func scrape(t *testing.T, m *metrics.Metrics) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(m))
	families, err := registry.Gather()
	require.NoError(t, err)
	series := map[string]float64{}
	for _, family := range families {
		name, prefixed := strings.CutPrefix(family.GetName(), "quay_operator_")
		require.True(t, prefixed, name)
		for _, metric := range family.GetMetric() {
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, label.GetName()+"="+label.GetValue())
			}
			series[fmt.Sprint(name, labels)] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue() + metric.GetHistogram().GetSampleSum()
		}
	}
	return series
}

func fullReport() metrics.Report {
	return metrics.Report{
		Resources: []metrics.Readiness{org, team}, Organization: true, Synced: time.Unix(2000, 0),
		Changes: 3, DriftRepairs: 1, Unmanaged: 4, WaitingRemovals: 6, KeptRobots: 7, OldestToken: time.Unix(1000, 0),
	}
}

func TestEverySeriesHasItsNameAndLabels(t *testing.T) {
	m := newMetrics()
	m.Record(acme, fullReport())
	m.ObserveRequest("GET", "/organization/{org}", 200, time.Second)
	m.ObserveRequest("GET", "/organization/{org}", 0, 2*time.Second)
	m.ForcedOrphans.Inc()
	m.HiddenDrift.Inc()
	m.FullResync()
	require.Equal(t, map[string]float64{
		"hidden_drift_total[]": 1, "resyncs_total[read=full]": 1, "resyncs_total[read=quiet]": 0,

		"resource_ready[kind=QuayOrganization name=acme namespace=shop reason=Converged]": 1,
		"resource_ready[kind=QuayTeam name=devs namespace=shop reason=Conflict]":          0,

		"last_sync_timestamp_seconds[name=acme namespace=shop]":    2000,
		"oldest_token_timestamp_seconds[name=acme namespace=shop]": 1000,
		"changes_total[name=acme namespace=shop]":                  3,
		"drift_repairs_total[name=acme namespace=shop]":            1,
		"unmanaged_items[name=acme namespace=shop]":                4,
		"waiting_removals[name=acme namespace=shop]":               6,
		"kept_robots[name=acme namespace=shop]":                    7,

		"quay_requests_total[code=200 method=GET route=/organization/{org}]": 1,
		"quay_requests_total[code=0 method=GET route=/organization/{org}]":   1,

		"quay_request_duration_seconds[]": 3,
		"forced_orphans_total[]":          1,
		"resync_delay_seconds[]":          1.5,
		"resync_period_seconds[]":         300,
	}, scrape(t, m))
}

func TestALaterReportAddsToCountersAndReplacesTheRest(t *testing.T) {
	m, failing := newMetrics(), org
	failing.Ready, failing.Reason = false, "QuayUnavailable"
	m.Record(acme, fullReport())
	m.Record(acme, metrics.Report{Resources: []metrics.Readiness{failing}, Organization: true, Changes: 2, DriftRepairs: 1})

	want := scrape(t, newMetrics())
	want["resource_ready[kind=QuayOrganization name=acme namespace=shop reason=QuayUnavailable]"] = 0
	want["last_sync_timestamp_seconds[name=acme namespace=shop]"] = 2000
	want["changes_total[name=acme namespace=shop]"] = 5
	want["drift_repairs_total[name=acme namespace=shop]"] = 2
	want["unmanaged_items[name=acme namespace=shop]"] = 0
	want["waiting_removals[name=acme namespace=shop]"] = 0
	want["kept_robots[name=acme namespace=shop]"] = 0
	require.Equal(t, want, scrape(t, m))
}

func TestSeriesGoWithTheirResource(t *testing.T) {
	m, want := newMetrics(), scrape(t, newMetrics())
	m.Record(acme, fullReport())
	m.Record(acme, metrics.Report{})
	require.Equal(t, want, scrape(t, m))

	m.Record(acme, fullReport())
	m.Record(acme, metrics.Report{Resources: []metrics.Readiness{team}})
	want["resource_ready[kind=QuayTeam name=devs namespace=shop reason=Conflict]"] = 0
	require.Equal(t, want, scrape(t, m), "an attachment outlives its organization")

	m.Record(acme, metrics.Report{Resources: []metrics.Readiness{org}, Organization: true})
	successor := scrape(t, m)
	require.Zero(t, successor["changes_total[name=acme namespace=shop]"])
	require.NotContains(t, successor, "last_sync_timestamp_seconds[name=acme namespace=shop]")
}

func TestAResourceInTwoReportsDoesNotFailTheScrape(t *testing.T) {
	m := newMetrics()
	m.Record(acme, metrics.Report{Resources: []metrics.Readiness{team}})
	m.Record(types.NamespacedName{Namespace: "shop", Name: "other"}, metrics.Report{Resources: []metrics.Readiness{team}})
	require.Len(t, scrape(t, m), len(scrape(t, newMetrics()))+1)
}
