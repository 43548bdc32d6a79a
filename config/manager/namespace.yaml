apiVersion: v1
kind: Namespace
metadata:
  name: quay-config-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
