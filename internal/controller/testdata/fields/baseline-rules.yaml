apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  connectionRef: {name: central}
  quayRepositories: [{name: web}]
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayConnection
metadata: {name: central}
spec:
  secretRef: {namespace: shop, name: quay}
  namespaceSelector: {}
  organizationNames: Any
  firstUser: {email: admin@example.test}
  baseline: {quayRepositoryPerms: [{name: bob}]}
