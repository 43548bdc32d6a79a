# Bind this to whoever scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quay-config-operator-metrics-reader
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
