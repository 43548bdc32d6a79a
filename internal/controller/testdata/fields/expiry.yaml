apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  quaySecret: {name: quay}
  quayRobots: [{name: ci, access: [{role: write, repositories: "w*"}]}]
  quayTeams:
    - {name: guests, expiresAt: "1999-12-31"}
    - {name: devs, access: [{}]}
  quayRepositories: [{name: web}, {name: docs}]
