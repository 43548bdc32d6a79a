apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  connectionRef: {name: central}
  quayOrgName: acme
  quayTeams: [{name: devs, role: creator, members: [alice, carol]}]
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayConnection
metadata: {name: central}
spec:
  secretRef: {namespace: shop, name: quay}
  namespaceSelector: {}
  organizationNames: Any
  allow: [CreateRepositories]
  defaultQuota: {limit: 1Gi, rejectPercent: 90}
  safeguards: {maxRemovals: 50}
  deniedUsers: [carol]
  baseline:
    quayTeams: [{name: security, role: admin, members: [bob]}]
    quayDefaultPerms: [{name: security, type: team}]
    quayPrune: [{method: tags, value: 5}]
