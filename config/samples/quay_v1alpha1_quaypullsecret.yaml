apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayPullSecret
metadata:
  name: payments-images
spec:
  organizationRef:
    name: payments
  robot: deployer
  # A pod that is applied together with this must name payments-images in its own imagePullSecrets, or come in a later sync wave.
  serviceAccounts: ["*"]
  scoped: true
