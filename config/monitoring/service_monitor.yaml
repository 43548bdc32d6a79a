apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: quay-config-operator
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: quay-config-operator
  endpoints:
    - port: metrics
      scheme: https
      interval: 30s
      # The namespace label names the resource's namespace. Without this, Prometheus overwrites it with the operator's.
      honorLabels: true
      authorization:
        credentials:
          name: quay-config-operator-scraper
          key: token
      # The certificate is self-signed unless the Secret quay-config-operator-metrics-tls exists.
      tlsConfig:
        insecureSkipVerify: true
