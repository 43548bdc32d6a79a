package status

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
)

// Metrics returns a report with the series of these resources, as they are now stored.
func Metrics(report metrics.Report, resources ...api.Resource) metrics.Report {
	for _, resource := range resources {
		ready := resource.Progress().Condition(api.ConditionReady)
		report.Resources = append(report.Resources, metrics.Readiness{
			Kind: reflect.TypeOf(resource).Elem().Name(), Namespace: resource.GetNamespace(), Name: resource.GetName(),
			Reason: ready.Reason, Ready: ready.Status == metav1.ConditionTrue,
		})
		if org, isOrg := resource.(*api.QuayOrganization); isOrg {
			report.Organization, report.Unmanaged = true, int(org.Status.UnmanagedCount)
			for _, robot := range org.Status.Robots {
				if report.OldestToken.IsZero() || robot.TokenIssuedAt.Time.Before(report.OldestToken) {
					report.OldestToken = robot.TokenIssuedAt.Time
				}
			}
		}
	}
	return report
}
