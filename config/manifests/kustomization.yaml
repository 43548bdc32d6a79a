# The input of "make bundle".
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/quay-config-operator.clusterserviceversion.yaml
  - ../default
  - ../samples
  - injected_ca.yaml
patches:
  # OLM replaces each object of a bundle at each upgrade, so the ConfigMap that an administrator fills must not be in it.
  - patch: |-
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: quay-config-operator-trusted-ca, namespace: quay-config-operator}
      $patch: delete
