# OpenShift puts the cluster's trusted CAs under the key ca-bundle.crt.
# OLM empties this ConfigMap at each upgrade, so put your own CAs into quay-config-operator-trusted-ca.
apiVersion: v1
kind: ConfigMap
metadata:
  name: quay-config-operator-injected-ca
  namespace: quay-config-operator
  labels:
    app.kubernetes.io/name: quay-config-operator
    config.openshift.io/inject-trusted-cabundle: "true"
