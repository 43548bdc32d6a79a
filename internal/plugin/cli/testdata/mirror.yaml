---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: acme
spec:
  quaySecret: {name: quay-secret}
  adoptionPolicy: Adopt
  safeguards: {maxRemovals: 5}
  quayRobots:
    - name: ci
  quayMirror:
    type: quay
    url: https://quay.io
    namespace: up
    repositories:
      - web-*
    visibility: public
    robot: ci
