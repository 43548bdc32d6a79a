apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayPullSecret
metadata:
  name: payments-images
spec:
  organizationRef:
    name: payments
  robot: deployer
  serviceAccounts: ["*"]
  scoped: true
