apiVersion: apps/v1
kind: Deployment
metadata:
  name: quay-config-operator
  namespace: quay-config-operator
  labels:
    app.kubernetes.io/name: quay-config-operator
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: quay-config-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: quay-config-operator
      annotations:
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: quay-config-operator
      nodeSelector:
        kubernetes.io/os: linux
      # No runAsUser: OpenShift assigns one, and elsewhere the image's applies.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          image: quay.io/conclusionxforce/quay-config-operator:v0.3.0
          args:
            - --leader-elect
            - --leader-election-namespace=$(POD_NAMESPACE)
            - --health-probe-bind-address=:8081
            - --metrics-bind-address=:8443
            - --metrics-secure
            - --metrics-cert-dir=/etc/quay-config-operator/metrics-tls
            - --ca-bundle=/etc/quay-config-operator/trusted-ca/ca-bundle.crt
            - --ca-bundle=/etc/quay-config-operator/injected-ca/ca-bundle.crt
          # The manager reads its settings from these variables. One that is removed or empty has its default.
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            # Empty means the UID of kube-system. No value is given, so that applying a new version keeps the one that was set.
            - name: OWNER_ID
            - name: RESYNC_PERIOD
              value: 5m
            - name: FULL_READ_PERIOD # 0: read in full at each resync
              value: 1h
            - name: QUAY_CONCURRENCY
              value: "8"
            - name: QUAY_QPS # 0: no limit
              value: "0"
            - name: QUAY_MEMORY_MIB # raise the memory limit with it
              value: "64"
          # HTTPS_PROXY, HTTP_PROXY and NO_PROXY, where OLM does not inject them.
          envFrom:
            - configMapRef:
                name: quay-config-operator-proxy
                optional: true
          ports:
            - name: metrics
              containerPort: 8443
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
            periodSeconds: 20
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 10
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: metrics-tls
              mountPath: /etc/quay-config-operator/metrics-tls
              readOnly: true
            - name: trusted-ca
              mountPath: /etc/quay-config-operator/trusted-ca
              readOnly: true
            - name: injected-ca
              mountPath: /etc/quay-config-operator/injected-ca
              readOnly: true
      volumes:
        # Without this Secret the metrics server signs its own certificate.
        - name: metrics-tls
          secret:
            secretName: quay-config-operator-metrics-tls
            optional: true
        - name: trusted-ca
          configMap:
            name: quay-config-operator-trusted-ca
            optional: true
        # Only the OLM bundle has this ConfigMap.
        - name: injected-ca
          configMap:
            name: quay-config-operator-injected-ca
            optional: true
