# Each file holds one object, so that it can also be copied into the OpenShift installer's manifests/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - quay-config-operator-0-namespace.yaml
  - quay-config-operator-1-catalogsource.yaml
  - quay-config-operator-2-operatorgroup.yaml
  - quay-config-operator-3-subscription.yaml
