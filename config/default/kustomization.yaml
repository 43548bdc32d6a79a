# What install.yaml holds. ../monitoring and ../network-policy are optional additions.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crd
  - ../rbac
  - ../manager
labels:
  - pairs:
      app.kubernetes.io/name: quay-config-operator
