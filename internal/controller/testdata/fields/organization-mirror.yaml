apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  quaySecret: {name: quay}
  quayMirror:
    type: quay
    url: https://registry.example.test
    namespace: base
    repositories: [app-*]
    visibility: public
    robot: sync
    interval: 2h
    startAt: "2100-01-01T00:00:00Z"
    enabled: false
    verifyTLS: false
    timeout: 10m
    proxy: {httpProxy: "http://proxy.example.test", httpsProxy: "http://proxy.example.test", noProxy: example.test}
    credentialsSecretRef: {name: first}
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayRobot
metadata: {name: sync}
spec:
  organizationRef: {name: acme}
