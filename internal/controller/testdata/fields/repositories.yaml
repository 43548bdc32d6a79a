apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  quaySecret: {name: quay}
  quayRepositoryPerms: [{name: bob, role: write, repositories: web}]
  quayRepositories:
    - name: web
      visibility: public
      description: Front end
      repoState: READ_ONLY
      perms: [{name: alice, role: admin}]
      prune: [{method: tags, value: 5}]
      immutability: [{tagPattern: v1}]
      notifications:
        - {title: hook, event: repo_image_expiry, days: 7, method: webhook, url: "https://hooks.example.test/", template: "{}"}
        - {title: chat, event: vulnerability_found, level: 1, method: slack, urlSecretRef: {name: first, key: url}}
        - {title: mail, event: repo_push, method: email, email: ops@example.test}
        - {title: bell, event: build_start, refRegex: main, method: quay_notification, target: {kind: user, name: alice}}
    - {name: older, autoPruneMethod: tags, autoPruneValue: 5}
    - {name: oldest, repo_state: READ_ONLY, auto_prune_method: tags, auto_prune_value: 5}
