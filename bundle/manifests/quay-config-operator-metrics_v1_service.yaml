apiVersion: v1
kind: Service
metadata:
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: quay-config-operator-metrics-tls
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: quay-config-operator
  name: quay-config-operator-metrics
spec:
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
  selector:
    app.kubernetes.io/name: quay-config-operator
status:
  loadBalancer: {}
