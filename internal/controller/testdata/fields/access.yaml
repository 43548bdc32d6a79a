apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  quaySecret: {name: quay}
  quayRobots:
    - name: ci
      description: Builds
      federations: [{issuer: "https://id.example.test", subject: main}]
      secret: {name: push, serviceAccounts: [builder], scoped: true}
      shareWith: {}
      rotateEvery: 30d
      rotateOverlap: 1d
  quayTeams: [{name: devs, role: admin, description: Developers, members: [alice]}]
  quayDefaultPerms: [{name: bob, role: write, creator: alice}]
  quayApplications:
    - {name: portal, description: Portal, applicationUri: "https://a.example.test", redirectUri: "https://a.example.test/in", avatarEmail: a@example.test, secret: {name: portal}}
    - {name: legacy, application_uri: "https://b.example.test", redirect_uri: "https://b.example.test/in", avatar_email: b@example.test}
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayPullSecret
metadata: {name: pull, namespace: dev}
spec:
  organizationRef: {name: acme, namespace: shop}
  robot: ci
  serviceAccounts: [default]
  scoped: true
