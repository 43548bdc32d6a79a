apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - trusted_ca.yaml
  - metrics_service.yaml
  - manager.yaml
