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
  quayTeams:
    - name: developers
      description: Builds the payments services
  quayRepositories:
    - name: api
      visibility: private
      description: Payments API
      perms:
        - {name: developers, type: team, role: write}
        - {name: ci, type: robot, role: write}
