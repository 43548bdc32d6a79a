package controller_test

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// seriesByName returns the value of each series that is about a resource, by the resource's name and the metric's.
func (w *world) seriesByName() map[string]float64 {
	registry := prometheus.NewRegistry()
	require.NoError(w, registry.Register(w.operator.Metrics))
	families, err := registry.Gather()
	require.NoError(w, err)
	series := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				if label.GetName() == "name" {
					series[label.GetValue()+" "+family.GetName()] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
				}
			}
		}
	}
	return series
}

func TestMetricsFollowTheResources(t *testing.T) {
	run(t, "from creation to deletion", func(w *world) {
		w.declare("quayTeams: [{name: devs}]").attach("quayRobots: [{name: ci}]").converge()
		w.byHand("DELETE /organization/acme/team/devs", "PUT /organization/acme/robots/stray {}").converge()
		require.Subset(w, w.seriesByName(), map[string]float64{
			"acme quay_operator_resource_ready":                 1,
			"acme-ci quay_operator_resource_ready":              1,
			"acme quay_operator_changes_total":                  5,
			"acme quay_operator_drift_repairs_total":            1,
			"acme quay_operator_unmanaged_items":                1,
			"acme quay_operator_oldest_token_timestamp_seconds": float64(w.org().CreationTimestamp.Unix()),
		})
		w.byHand("DELETE /organization/acme/robots/stray").remove(w.org())
		require.Equal(w, map[string]float64{"acme-ci quay_operator_resource_ready": 0}, w.settle().seriesByName())
		w.remove(find[*api.QuayRobot](w, "acme-ci"))
		require.Empty(w, w.settle().seriesByName())
	})
}

func TestTheCacheKeepsNoCopyOfASecretsData(t *testing.T) {
	secret := &corev1.Secret{}
	secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData":{"quayToken":"hush"}}`, api.ReconcileAnnotation: "kept"}
	_, err := toCacheForm(secret)
	require.NoError(t, err)
	require.Equal(t, map[string]string{api.ReconcileAnnotation: "kept"}, secret.Annotations)
}

func (w *world) forcedOrphans() float64 {
	registry := prometheus.NewRegistry()
	require.NoError(w, registry.Register(w.operator.Metrics.ForcedOrphans))
	families, err := registry.Gather()
	require.NoError(w, err)
	return families[0].GetMetric()[0].GetCounter().GetValue()
}
