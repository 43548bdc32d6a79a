apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  connectionRef: {name: central}
  quayTeams: [{name: leads, role: admin}]
  quayRobots:
    - name: ci
      shareWith: {}
      secret: {name: push, labels: {type: repository}, annotations: {note: charts}, data: {username: "$(username)"}}
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayPullSecret
metadata: {name: pull, namespace: dev}
spec:
  organizationRef: {name: acme, namespace: shop}
  robot: ci
  labels: {type: repository}
  annotations: {note: charts}
  data: {url: "$(registry)/acme"}
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayConnection
metadata: {name: central}
spec:
  secretRef: {namespace: shop, name: quay}
  namespaceSelector: {}
  assignments: [{organization: acme, namespace: shop, allow: [AdminAccess]}]
