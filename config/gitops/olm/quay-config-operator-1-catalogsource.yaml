apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: quay-config-operator
  namespace: quay-config-operator
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
spec:
  displayName: Quay Configuration Operator
  sourceType: grpc
  # stable follows the releases. To upgrade by commit, name a version such as v0.3.0.
  image: quay.io/conclusionxforce/quay-config-operator-catalog:stable
  grpcPodConfig:
    securityContextConfig: restricted
  updateStrategy:
    registryPoll:
      interval: 1h
