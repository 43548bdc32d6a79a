apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: payments
spec:
  quaySecret: {name: quay-secret}
  quayTeams:
    - {name: developers, description: Builds the payments services}
  quayPrune:                      # deletes old tags, except those of releases
    - method: date
      value: 2w
      tagPattern: "^v"
      tagPatternMatches: false
  quayApplications:
    - {name: portal}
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
