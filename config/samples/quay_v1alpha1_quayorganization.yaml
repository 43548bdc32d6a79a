# Needs a Secret in the same namespace:
#   kubectl create secret generic quay-secret --from-literal=quayHost=quay.example.com --from-literal=quayToken=...
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: payments
spec:
  quaySecret:
    name: quay-secret
  quayRobots:
    - name: ci
      description: Pushes images from the pipeline
      access: [{role: write}]
  quayTeams:
    - name: developers
      description: Builds the payments services
      access: [{role: write}]
  quayRepositories:
    - name: api
      visibility: private
      description: Payments API
