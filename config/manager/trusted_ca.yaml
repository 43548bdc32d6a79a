# OpenShift puts the cluster's trusted CAs under the key ca-bundle.crt. Elsewhere, add that key yourself or leave it out.
apiVersion: v1
kind: ConfigMap
metadata:
  name: quay-config-operator-trusted-ca
  namespace: quay-config-operator
  labels:
    config.openshift.io/inject-trusted-cabundle: "true"
