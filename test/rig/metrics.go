package rig

import (
	"context"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/labels"
)

// Metrics is one scrape of a manager.
type Metrics struct {
	// Text is the page as Prometheus gets it.
	Text string
	// Families holds the same, by metric name.
	Families map[string]*dto.MetricFamily
}

// Metrics scrapes the manager over plain HTTP.
func (m *Manager) Metrics(ctx context.Context) (Metrics, error) {
	page, err := get(ctx, "http://"+m.MetricsAddress+"/metrics")
	if err != nil {
		return Metrics{}, err
	}
	return ParseMetrics(string(page))
}

// ParseMetrics reads a page in Prometheus's text format.
func ParseMetrics(page string) (Metrics, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	return Metrics{Text: page, Families: families}, err
}

// Sum adds up the series of a counter or gauge that carry the given labels, and reports whether there is any.
func (m Metrics) Sum(name string, with map[string]string) (sum float64, found bool) {
	selector := labels.SelectorFromValidatedSet(with)
	for _, series := range m.Families[name].GetMetric() {
		have := labels.Set{}
		for _, label := range series.GetLabel() {
			have[label.GetName()] = label.GetValue()
		}
		if selector.Matches(have) {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			found = true
		}
	}
	return sum, found
}
