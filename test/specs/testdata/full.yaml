quayOrgEmail: $org@example.test
quayTagExpiration: 1w
quayUsers:
  - {username: $org-dana, email: $org-dana@example.test, passwordSecretRef: {name: first, key: password}}
quayRobots:
  - name: ci
    description: Builds
    secret: {name: $org-ci}
    federations: [{issuer: "https://issuer.example.test", subject: main}]
  - {name: old}
  - {name: sync}
quayTeams:
  - {name: devs, role: creator, description: Developers, members: [alice, $org-dana, $org+ci]}
  - {name: temps, members: [bob]}
quayDefaultPerms:
  - {name: devs, type: team, role: write}
  - {name: ci, type: robot, creator: alice}
quayApplications:
  - {name: portal, description: Portal, applicationUri: "https://portal.example.test", avatarEmail: portal@example.test, secret: {name: $org-portal}}
  - {name: legacy}
quayPrune: [{method: tags, value: 5}]
quayImmutability: [{tagPattern: "v[0-9].*"}]
quayQuota: {limit: 50Gi, warningPercent: 80, rejectPercent: 100}
quayQuotaNotifications: [{title: full, event: quota_error, method: webhook, urlSecretRef: {name: first, key: url}}]
quayProxyCache: {registry: registry.example.test, expiration: 1d, credentialsSecretRef: {name: first}}
quayRepositories:
  - name: web
    visibility: public
    description: Front end
    repoState: READ_ONLY
    perms: [{name: devs, type: team, role: admin}, {name: old, type: robot}, {name: carol, role: write}]
    prune: [{method: date, value: 2w, tagPattern: ^pr-}]
    immutability: [{tagPattern: stable}]
    notifications:
      - {title: pushes, event: repo_push, method: webhook, urlSecretRef: {name: first, key: url}}
      - {title: flaws, event: vulnerability_found, level: 0, method: quay_notification, target: {kind: team, name: devs}}
  - name: base/ubi
    mirror: {source: registry.example.test/ubi, tags: ["9.*", latest], robot: sync, interval: 12h, credentialsSecretRef: {name: first}}
  - {name: scratch, perms: [{name: temps, type: team}]}
---
quayOrgEmail: $org-new@example.test
quayTagExpiration: 4w
quayUsers:
  - {username: $org-dana, email: $org-dana-new@example.test, passwordSecretRef: {name: second, key: password}}
quayRobots:
  - name: ci
    description: Builds
    secret: {name: $org-ci}
    federations: [{issuer: "https://issuer.example.test", subject: release}]
  - {name: copier}
quayTeams:
  - {name: devs, role: member, description: All developers, members: [bob, $org-dana, $org+ci]}
  - {name: leads, role: admin, members: [alice]}
quayDefaultPerms:
  - {name: devs, type: team, role: read}
  - {name: leads, type: team, role: admin, creator: bob}
quayApplications:
  - {name: portal, description: New portal, redirectUri: "https://portal.example.test/back", avatarEmail: "", secret: {name: $org-portal}}
  - {name: reports}
quayPrune: [{method: tags, value: 50}]
quayImmutability: [{tagPattern: "v[0-9].*", tagPatternMatches: false}]
quayQuota: {limit: 1.5 TiB, rejectPercent: 95}
quayQuotaNotifications: [{title: nearly full, event: quota_warning, method: email}]
quayProxyCache: {registry: registry.example.test/library, insecure: true, expiration: 2d, credentialsSecretRef: {name: second}}
quayRepositories:
  - name: web
    visibility: private
    description: Shop front
    repoState: NORMAL
    perms: [{name: devs, type: team, role: write}, {name: ci, type: robot, role: write}, {name: bob}]
    prune: [{method: date, value: 3w, tagPattern: ^v, tagPatternMatches: false}]
    immutability: [{tagPattern: release-.*}]
    notifications:
      - {title: pushes, event: repo_push, method: slack, urlSecretRef: {name: second, key: url}}
      - {title: expiry, event: repo_image_expiry, days: 7, method: quay_notification, target: {kind: user, name: alice}}
  - name: base/ubi
    mirror:
      source: registry.example.test/ubi10
      tags: ["10.*"]
      robot: copier
      interval: 1d
      verifyTLS: false
      unsignedImages: true
      proxy: {httpsProxy: "http://user:hush@registry.example.test:3128"}
      credentialsSecretRef: {name: second}
  - {name: api, perms: [{name: leads, type: team, role: admin}]}
---
quayRobots: [{name: copier}]
# It stays, although Quay deletes it with the quota.
quayQuotaNotifications: [{title: nearly full, event: quota_warning, method: email}]
quayRepositories: [{name: web}, {name: base/ubi}]
