apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayRobot
metadata:
  name: deployer
spec:
  organizationRef:
    name: payments
  description: Pulls images for this namespace
  secret:
    name: payments-pull
    serviceAccounts: [default]
