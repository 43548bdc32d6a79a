---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: acme
spec:
  quaySecret: {name: quay-secret}
  adoptionPolicy: Adopt
  safeguards: {maxRemovals: 5}
  quayOrgEmail: acme@example.test
  quayTagExpiration: 0s
  quayRobots:
    - name: ci
      description: Builds
      federations:
        - issuer: https://ci.example.test
          subject: project:acme
  quayTeams:
    - name: devs
      role: creator
      description: |-
        Développeurs

        * and *friends*
      members:
        - acme+ci
        - alice
    - name: 'no'
    - name: owners
      role: admin
      members:
        - admin
        - bob
    - name: qa
      sync:
        groupDN: cn=qa
  quayDefaultPerms:
    - {name: devs, type: team, role: write, creator: alice}
  quayApplications:
    - name: My portal
      description: Sign-in
      applicationUri: https://portal.example.test
      redirectUri: https://portal.example.test/callback
      avatarEmail: portal@example.test
  quayPrune:
    - {method: tags, value: 20}
    - {method: date, value: 2w, tagPattern: '^v[0-9]', tagPatternMatches: false}
  quayQuota:
    limit: 50Gi
    warningPercent: 80
    rejectPercent: 100
  quayProxyCache:
    registry: docker.io
    insecure: true
    expiration: 12h
  quayRepositories:
    - name: upstream
      repoState: MIRROR
      perms:
        - {name: ci, type: robot, role: write}
      mirror:
        source: quay.io/up/web
        tags:
          - '1.0'
          - v*
        unsignedImages: true
        robot: ci
        interval: 6h
        enabled: false
        verifyTLS: false
        timeout: 15m
        proxy:
          httpsProxy: http://proxy.example.test:3128
    - name: web
      visibility: public
      description: Front end
      perms:
        - {name: devs, type: team, role: admin}
        - {name: carol}
      prune:
        - {method: tags, value: 5, tagPattern: ^pr-}
      immutability:
        - {tagPattern: v.*}
      notifications:
        - title: Critical
          event: vulnerability_found
          method: quay_notification
          target: {kind: team, name: devs}
          level: 0
