// Package metrics exports what the operator knows. A resource's series go when the resource does.
package metrics

import (
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/types"
)

const (
	prefix = "quay_operator_"

	quietRead, fullRead = "quiet", "full"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, labels, nil)
}

var (
	readyDesc       = describe("resource_ready", "Whether a resource is Ready, with the reason.", "kind", "namespace", "name", "reason")
	lastSyncDesc    = describe("last_sync_timestamp_seconds", "When an organization was last found or made to match its spec.", "namespace", "name")
	changesDesc     = describe("changes_total", "Changes made in Quay.", "namespace", "name")
	driftDesc       = describe("drift_repairs_total", "Changes that undid an edit made outside the spec.", "namespace", "name")
	unmanagedDesc   = describe("unmanaged_items", "Things in an organization that its spec does not declare.", "namespace", "name")
	oldestTokenDesc = describe("oldest_token_timestamp_seconds", "When the oldest token of an organization's declared robots was first seen.", "namespace", "name")
	waitingDesc     = describe("waiting_removals", "Changes that wait for approval: removals, and those that would make Quay delete images.", "namespace", "name")
	keptDesc        = describe("kept_robots", "Removed robots that are kept without access.", "namespace", "name")
	fleetDesc       = describe("connection_organizations", "Organizations that use a connection.", "name")
	lackingDesc     = describe("connection_organizations_lacking_policy", "Organizations that lack their connection's baseline or a denial, or may.", "name")
	delayDesc       = describe("resync_delay_seconds", "The longest that a due resync has now been waiting for its Quay.")
	periodDesc      = describe("resync_period_seconds", "The configured time between resyncs.")
)

// Readiness is one resource's Ready condition.
type Readiness struct {
	Kind, Namespace, Name, Reason string
	Ready                         bool
}

// Report is what one reconcile learnt about an organization or a connection.
type Report struct {
	// Resources replaces the resource's own readiness and that of its attachments.
	Resources []Readiness
	// Organization is set when a QuayOrganization exists; the fields below are about it.
	Organization bool
	// Synced is the zero time unless it now matches its spec.
	Synced time.Time
	// Changes and DriftRepairs add to those of earlier reports.
	Changes, DriftRepairs       int
	Unmanaged                   int
	WaitingRemovals, KeptRobots int
	OldestToken                 time.Time
	// Connection is set for a QuayConnection; the fields below are about it.
	Connection                   bool
	Organizations, LackingPolicy int
}

// Metrics is a prometheus.Collector of all the operator's own metrics.
type Metrics struct {
	// ForcedOrphans counts what was left in Quay so that a namespace could go.
	ForcedOrphans prometheus.Counter
	// HiddenDrift counts the full reads that found drift which a quiet resync would have passed.
	HiddenDrift prometheus.Counter

	resyncs     *prometheus.CounterVec
	requests    *prometheus.CounterVec
	durations   prometheus.Histogram
	period      time.Duration
	resyncDelay func() time.Duration

	mu      sync.Mutex
	reports map[types.NamespacedName]Report
}

// New returns metrics that are not yet registered.
func New(period time.Duration, resyncDelay func() time.Duration) *Metrics {
	resyncs := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: prefix + "resyncs_total", Help: "Periodic resyncs: quiet if Quay's log showed no change, and otherwise full.",
	}, []string{"read"})
	// Both start at zero, so that a share of them can be taken.
	resyncs.WithLabelValues(quietRead)
	resyncs.WithLabelValues(fullRead)
	return &Metrics{
		resyncs: resyncs,
		HiddenDrift: prometheus.NewCounter(prometheus.CounterOpts{
			Name: prefix + "hidden_drift_total", Help: "Full reads that found drift which Quay's log had not shown.",
		}),
		ForcedOrphans: prometheus.NewCounter(prometheus.CounterOpts{
			Name: prefix + "forced_orphans_total", Help: "Organizations and items left in Quay because their namespace was being deleted.",
		}),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "quay_requests_total", Help: "Requests sent to Quay; the code is 0 when no reply came.",
		}, []string{"method", "route", "code"}),
		durations: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: prefix + "quay_request_duration_seconds", Help: "The time that Quay took to answer.", Buckets: prometheus.ExponentialBuckets(0.01, 2, 12),
		}),
		period: period, resyncDelay: resyncDelay, reports: map[types.NamespacedName]Report{},
	}
}

// ObserveRequest counts a request to Quay.
func (m *Metrics) ObserveRequest(method, route string, status int, duration time.Duration) {
	m.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	m.durations.Observe(duration.Seconds())
}

// FullResync counts a periodic resync that reads an organization in full.
func (m *Metrics) FullResync() { m.resyncs.WithLabelValues(fullRead).Inc() }

// QuietResync counts one that has found an organization as its last report left it, and so still in sync.
func (m *Metrics) QuietResync(key types.NamespacedName) {
	m.resyncs.WithLabelValues(quietRead).Inc()
	m.mu.Lock()
	defer m.mu.Unlock()
	if report, known := m.reports[key]; known {
		report.Synced = time.Now()
		m.reports[key] = report
	}
}

// Record takes a report. One without resources removes the series.
func (m *Metrics) Record(key types.NamespacedName, report Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(report.Resources) == 0 && !report.Organization {
		delete(m.reports, key)
		return
	}
	if earlier := m.reports[key]; report.Organization {
		report.Changes += earlier.Changes
		report.DriftRepairs += earlier.DriftRepairs
		if report.Synced.IsZero() {
			report.Synced = earlier.Synced
		}
	}
	m.reports[key] = report
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{readyDesc, lastSyncDesc, changesDesc, driftDesc, unmanagedDesc, oldestTokenDesc, waitingDesc, keptDesc, fleetDesc, lackingDesc, delayDesc, periodDesc} {
		descs <- desc
	}
	m.ForcedOrphans.Describe(descs)
	m.HiddenDrift.Describe(descs)
	m.resyncs.Describe(descs)
	m.requests.Describe(descs)
	m.durations.Describe(descs)
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(samples chan<- prometheus.Metric) {
	m.ForcedOrphans.Collect(samples)
	m.HiddenDrift.Collect(samples)
	m.resyncs.Collect(samples)
	m.requests.Collect(samples)
	m.durations.Collect(samples)
	samples <- prometheus.MustNewConstMetric(delayDesc, prometheus.GaugeValue, m.resyncDelay().Seconds())
	samples <- prometheus.MustNewConstMetric(periodDesc, prometheus.GaugeValue, m.period.Seconds())

	// A large fleet's series take long to collect, and no reconcile may wait for that.
	m.mu.Lock()
	reports := maps.Clone(m.reports)
	m.mu.Unlock()
	// A resource that was made again for another organization is briefly in two reports.
	seen := map[[3]string]bool{}
	for key, report := range reports {
		for _, r := range report.Resources {
			if id := [3]string{r.Kind, r.Namespace, r.Name}; !seen[id] {
				seen[id] = true
				samples <- prometheus.MustNewConstMetric(readyDesc, prometheus.GaugeValue, number(r.Ready), r.Kind, r.Namespace, r.Name, r.Reason)
			}
		}
		if report.Organization {
			report.collect(key, samples)
		}
		if report.Connection {
			samples <- prometheus.MustNewConstMetric(fleetDesc, prometheus.GaugeValue, float64(report.Organizations), key.Name)
			samples <- prometheus.MustNewConstMetric(lackingDesc, prometheus.GaugeValue, float64(report.LackingPolicy), key.Name)
		}
	}
}

func (r Report) collect(key types.NamespacedName, samples chan<- prometheus.Metric) {
	labels := prometheus.MakeLabelPairs(changesDesc, []string{key.Namespace, key.Name})
	emit := func(desc *prometheus.Desc, valueType prometheus.ValueType, value int64) {
		samples <- sample{desc, valueType, float64(value), labels}
	}
	emit(changesDesc, prometheus.CounterValue, int64(r.Changes))
	emit(driftDesc, prometheus.CounterValue, int64(r.DriftRepairs))
	emit(unmanagedDesc, prometheus.GaugeValue, int64(r.Unmanaged))
	emit(waitingDesc, prometheus.GaugeValue, int64(r.WaitingRemovals))
	emit(keptDesc, prometheus.GaugeValue, int64(r.KeptRobots))
	if !r.Synced.IsZero() {
		emit(lastSyncDesc, prometheus.GaugeValue, r.Synced.Unix())
	}
	if !r.OldestToken.IsZero() {
		emit(oldestTokenDesc, prometheus.GaugeValue, r.OldestToken.Unix())
	}
}

// sample is a constant metric that shares its labels with the organization's others. They are most of a scrape's memory.
type sample struct {
	desc      *prometheus.Desc
	valueType prometheus.ValueType
	value     float64
	labels    []*dto.LabelPair
}

func (s sample) Desc() *prometheus.Desc { return s.desc }

func (s sample) Write(out *dto.Metric) error {
	if out.Label = s.labels; s.valueType == prometheus.CounterValue {
		out.Counter = &dto.Counter{Value: new(s.value)}
	} else {
		out.Gauge = &dto.Gauge{Value: new(s.value)}
	}
	return nil
}

func number(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
