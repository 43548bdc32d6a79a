# The input of "make bundle".
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/quay-config-operator.clusterserviceversion.yaml
  - ../default
  - ../samples
