apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayRobot
metadata:
  name: deployer
spec:
  organizationRef:
    name: payments
  description: Pulls images for this namespace
  access: [{role: read}]
  secret:
    name: payments-pull
    # A pod that is applied together with this must name payments-pull in its own imagePullSecrets, or come in a later sync wave.
    serviceAccounts: [default]
