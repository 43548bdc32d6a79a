apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: quay-config-operator
    config.openshift.io/inject-trusted-cabundle: "true"
  name: quay-config-operator-injected-ca
