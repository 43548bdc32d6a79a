apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayTeam
metadata:
  name: auditors
spec:
  organizationRef:
    name: payments
  description: Reviews the payments images
  access: [{role: read}]
