# An identity that can read /metrics and nothing else. Prometheus's own token is worth far more,
# and OpenShift's user workload monitoring does not let a ServiceMonitor send it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: quay-config-operator-scraper
  namespace: quay-config-operator
---
apiVersion: v1
kind: Secret
metadata:
  name: quay-config-operator-scraper
  namespace: quay-config-operator
  annotations:
    kubernetes.io/service-account.name: quay-config-operator-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quay-config-operator-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: quay-config-operator-metrics-reader
subjects:
  - kind: ServiceAccount
    name: quay-config-operator-scraper
    namespace: quay-config-operator
