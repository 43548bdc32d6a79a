apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: payments
spec:
  quaySecret: {name: quay-secret}
  safeguards: {maxRemovals: 2, keepRobotsFor: 7d}
  quayTeams:
    - {name: developers, description: Builds the payments services}
  quayRobots:
    - {name: ci, description: Pushes images from the pipeline, secret: {name: ci-push}}
    - {name: deploy, description: Pulls images in production, secret: {name: deploy-pull}}
  quayRepositories:
    - name: api
      visibility: private
      description: Payments API
      perms:
        - {name: developers, type: team, role: write}
        - {name: ci, type: robot, role: write}
        - {name: deploy, type: robot, role: read}
