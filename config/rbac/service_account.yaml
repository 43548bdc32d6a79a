apiVersion: v1
kind: ServiceAccount
metadata:
  name: quay-config-operator
  namespace: quay-config-operator
