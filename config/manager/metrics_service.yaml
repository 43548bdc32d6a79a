apiVersion: v1
kind: Service
metadata:
  name: quay-config-operator-metrics
  namespace: quay-config-operator
  labels:
    app.kubernetes.io/name: quay-config-operator
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: quay-config-operator-metrics-tls
spec:
  selector:
    app.kubernetes.io/name: quay-config-operator
  ports:
    - name: metrics
      port: 8443
      targetPort: metrics
