apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: acme
spec:
  quaySecret:
    name: quay
  quayRobots:
    - name: sync
  quayRepositories:
    - name: web
      prune:
        - method: date
          value: 2w
          tagPattern: ^v
          tagPatternMatches: false
    - name: archive
      repoState: READ_ONLY
      prune:
        - method: tags
          value: 1
    - name: paused
      mirror:
        source: quay.io/two/ubi
        robot: sync
        tags: [latest]
        enabled: false
  quayPrune:
    - method: tags
      tagPattern: ^pr-
      value: 20
  quayApplications:
    - name: sso
      secret:
        name: sso
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayRepository
metadata:
  name: ubi
spec:
  organizationRef:
    name: acme
  mirror:
    source: quay.io/one/ubi
    robot: sync
    tags:
      - latest
      - v.*
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayRobot
metadata:
  name: ci
spec:
  organizationRef:
    name: acme
  secret:
    name: ci
    serviceAccounts: [builder]
  shareWith: {}
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayPullSecret
metadata:
  name: ci
  namespace: dev
spec:
  organizationRef:
    name: acme
    namespace: shop
  robot: ci
  serviceAccounts: [default]
