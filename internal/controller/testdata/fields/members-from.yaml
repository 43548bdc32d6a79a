apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  quaySecret: {name: quay}
  quayTeams: [{name: devs, members: [carol], membersFrom: [{role: push}, {group: leads}]}]
