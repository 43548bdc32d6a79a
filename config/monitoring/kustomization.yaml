# Needs the Prometheus Operator's CRDs. On OpenShift, use ../monitoring-openshift.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quay-config-operator
resources:
  - scraper.yaml
  - service_monitor.yaml
  - alerts.yaml
# Grafana's sidecar loads ConfigMaps with this label.
configMapGenerator:
  - name: quay-config-operator-dashboard
    files: [dashboard.json]
    options:
      disableNameSuffixHash: true
      labels:
        grafana_dashboard: "1"
