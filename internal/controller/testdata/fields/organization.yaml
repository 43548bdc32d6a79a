apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: acme}
spec:
  quaySecret: {name: quay}
  quayOrgName: acme
  quayOrgEmail: acme@example.test
  quayTagExpiration: 1d
  quayUsers:
    - {username: dana, email: dana@example.test, password: first-hush}
    - {username: erin, passwordSecretRef: {name: first, key: password}}
  quayPrune:
    - {method: tags, value: 5, tagPattern: ^v, tagPatternMatches: false}
    - {method: tags, value: 6, tag_pattern: ^w, tag_pattern_matches: false}
  quayImmutability:
    - {tagPattern: v1, tagPatternMatches: false}
    - {tag_pattern: v2, behavior: not_matching_immutable}
  quayQuota: {limit: 1Gi, warningPercent: 80, rejectPercent: 90}
  quayQuotaNotifications:
    - {title: hook, event: quota_warning, method: webhook, url: "https://hooks.example.test/", template: "{}"}
    - {title: chat, event: quota_error, method: slack, urlSecretRef: {name: first, key: url}}
    - {title: mail, event: quota_error, method: email, email: ops@example.test}
    - {title: bell, event: quota_error, method: quay_notification, target: {kind: user, name: alice}}
