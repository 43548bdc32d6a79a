apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - quay_v1alpha1_quayorganization.yaml
