# Makes kustomize rewrite the names of Secrets in Quay resources, as for a secretGenerator's suffix. List this directory in components.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - references.yaml
