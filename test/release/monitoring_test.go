package release

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

var metricName = regexp.MustCompile(`quay_operator_\w+`)

func scrape(t require.TestingT, token string) (status int, page string) {
	request, err := http.NewRequest(http.MethodGet, "https://"+stack.Manager.MetricsAddress+"/metrics", nil)
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// As in the ServiceMonitor: the certificate is self-signed.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

func token(t *testing.T, account string) string {
	t.Helper()
	token, err := stack.Cluster.ServiceAccountToken(t.Context(), rig.OperatorNamespace, account)
	require.NoError(t, err)
	return token
}

// queries returns the PromQL of the alerts and the dashboard.
func queries(t *testing.T) []string {
	t.Helper()
	type query struct {
		Expr string `json:"expr"`
	}
	type rules struct {
		Spec struct {
			Groups []struct {
				Rules []query `json:"rules"`
			} `json:"groups"`
		} `json:"spec"`
	}
	var dashboard struct{ Panels []struct{ Targets []query } }
	manifests := kustomize(t, "monitoring")
	require.NoError(t, json.Unmarshal([]byte(only[corev1.ConfigMap](t, manifests, "ConfigMap").Data["dashboard.json"]), &dashboard))
	found := only[rules](t, manifests, "PrometheusRule").Spec.Groups[0].Rules
	require.NotEmpty(t, found)
	for _, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets)
		found = append(found, panel.Targets...)
	}
	var expressions []string
	for _, q := range found {
		expressions = append(expressions, strings.ReplaceAll(q.Expr, "$namespace_label", "namespace"))
	}
	return expressions
}

// labelsIn returns the labels that an expression groups or selects by, less those that Prometheus adds.
func labelsIn(expression string) []string {
	var labels []string
	for _, match := range regexp.MustCompile(`by \(([^)]*)\)|[{,](\w+)[=!]`).FindAllStringSubmatch(expression, -1) {
		for label := range strings.SplitSeq(match[1]+match[2], ", ") {
			if label != "exported_namespace" {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

func TestMetricsAsPrometheusSeesThem(t *testing.T) {
	needOperator(t)
	t.Parallel()
	apply(t, read(t, "config/monitoring/scraper.yaml"))
	scraper := token(t, "quay-config-operator-scraper")
	name, _ := convergeSamples(t)
	require.NoError(t, stack.Quay.Client.SetRepositoryVisibility(t.Context(), name, "api", true))
	kubectl(t, "annotate", "quayorganization/payments", "--namespace="+name, v1alpha1.ReconcileAnnotation+"=now")
	var page string
	eventually(t, func(c *assert.CollectT) {
		_, page = scrape(c, scraper)
		assert.Regexp(c, `drift_repairs_total\{name="payments",namespace="`+name+`"\} [1-9]`, page)
	})

	t.Run("need a token with the reader role", func(t *testing.T) {
		status, _ := scrape(t, "")
		assert.Equal(t, http.StatusUnauthorized, status)
		status, _ = scrape(t, token(t, rig.OperatorServiceAccount))
		assert.Equal(t, http.StatusForbidden, status)
	})
	t.Run("include each metric and label that an alert or a panel names", func(t *testing.T) {
		for _, expression := range queries(t) {
			for _, metric := range metricName.FindAllString(expression, -1) {
				series := regexp.MustCompile(`(?m)^` + metric + `[{ ].*`).FindString(page)
				require.NotEmpty(t, series, "%s is not exported", metric)
				for _, label := range labelsIn(expression) {
					assert.Regexp(t, `[{,]`+label+`="`, series, expression)
				}
			}
		}
	})
	t.Run("are the ones in the manual", func(t *testing.T) {
		manual := read(t, "docs/operating.md")
		for _, metric := range metricName.FindAllString(manual, -1) {
			assert.Contains(t, page, "# TYPE "+metric+" ")
		}
		for _, match := range regexp.MustCompile(`# TYPE (quay_operator_\w+)`).FindAllStringSubmatch(page, -1) {
			assert.Contains(t, manual, "`"+match[1]+"`")
		}
	})
	t.Run("cover every kind", func(t *testing.T) {
		for _, kind := range kinds {
			assert.Contains(t, page, `quay_operator_resource_ready{kind="`+kind+`"`)
		}
	})
	t.Run("go with their resource", func(t *testing.T) {
		kubectl(t, "delete", "quayorganization,quayteam,quayrobot,quayrepository,quaypullsecret", "--all", "--namespace="+name, "--timeout=2m")
		eventually(t, func(c *assert.CollectT) {
			status, page := scrape(c, scraper)
			assert.Equal(c, http.StatusOK, status)
			assert.Empty(c, regexp.MustCompile(`.*`+name+`.*`).FindAllString(page, -1))
		})
	})
}

func TestServiceMonitorFindsTheServiceAndKeepsTheNamespaceLabel(t *testing.T) {
	t.Parallel()
	type serviceMonitor struct {
		Spec struct {
			Selector  metav1.LabelSelector `json:"selector"`
			Endpoints []struct {
				Port        string `json:"port"`
				HonorLabels bool   `json:"honorLabels"`
			} `json:"endpoints"`
		} `json:"spec"`
	}
	service := only[corev1.Service](t, read(t, "install.yaml"), "Service")
	for _, directory := range []string{"monitoring", "monitoring-openshift"} {
		monitor := only[serviceMonitor](t, kustomize(t, directory), "ServiceMonitor").Spec
		assert.Equal(t, service.Labels, monitor.Selector.MatchLabels)
		assert.Equal(t, service.Spec.Ports[0].Name, monitor.Endpoints[0].Port)
		assert.True(t, monitor.Endpoints[0].HonorLabels)
	}
	assert.Contains(t, queries(t), `absent(up{job="`+service.Name+`"} == 1)`, "the job is named after the Service")
}
