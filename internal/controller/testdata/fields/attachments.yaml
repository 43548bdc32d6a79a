apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  quaySecret: {name: quay}
  deletionPolicy: Delete
  adoptionPolicy: Adopt
  takeOverFrom: east/shop/acme
  unmanagedAccess: Remove
  safeguards: {maxRemovals: 50, keepRobotsFor: 1d}
  allowAttachments: {namespaceSelector: {}, adoptionPolicy: Adopt}
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayTeam
metadata: {name: devs, namespace: dev}
spec:
  organizationRef: {name: acme, namespace: shop}
  name: devs
  role: creator
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayRobot
metadata: {name: ci, namespace: dev}
spec:
  organizationRef: {name: acme, namespace: shop}
  name: ci
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayRepository
metadata: {name: web, namespace: dev}
spec:
  organizationRef: {name: acme, namespace: shop}
  name: web
  deletionPolicy: Delete
  visibility: public
