apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  quaySecret: {name: quay}
  quayProxyCache: {registry: registry.example.test, insecure: true, expiration: 1h, credentialsSecretRef: {name: first}}
