# Admits only metrics scrapes, and only from monitoring namespaces. Egress stays open, because the
# addresses of Quay, the API server and a proxy differ from cluster to cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: quay-config-operator
  namespace: quay-config-operator
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: quay-config-operator
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              metrics: enabled
        - namespaceSelector:
            matchLabels:
              network.openshift.io/policy-group: monitoring
      ports:
        - port: metrics
          protocol: TCP
