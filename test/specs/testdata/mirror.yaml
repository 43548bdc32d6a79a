quayRobots: [{name: sync}]
quayRepositoryPerms: [{name: sync, type: robot, repositories: "app-*"}]
quayMirror:
  type: quay
  url: https://registry.example.test
  namespace: upstream
  robot: sync
  repositories: ["app-*"]
  credentialsSecretRef: {name: first}
---
quayRobots: [{name: copier}]
quayRepositoryPerms: [{name: bob}]
quayMirror:
  type: quay
  url: https://registry.example.test
  namespace: elsewhere
  robot: copier
  repositories: []
  visibility: public
  interval: 2h
  timeout: 10m
  verifyTLS: false
  proxy: {noProxy: example.test}
  credentialsSecretRef: {name: second}
---
{}
