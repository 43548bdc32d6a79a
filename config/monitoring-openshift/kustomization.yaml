# OpenShift signs the metrics certificate and puts its CA in every namespace, so the scrape can verify it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../monitoring
patches:
  - target: {kind: ServiceMonitor}
    patch: |-
      - op: replace
        path: /spec/endpoints/0/tlsConfig
        value:
          serverName: quay-config-operator-metrics.quay-config-operator.svc
          ca:
            configMap: {name: openshift-service-ca.crt, key: service-ca.crt}
