nameReference:
  - kind: Secret
    version: v1
    fieldSpecs:
      - {group: quay.conclusionxforce.cloud, kind: QuayConnection, path: spec/secretRef}
      - {group: quay.conclusionxforce.cloud, kind: QuayOrganization, path: spec/quaySecret/name}
      - {group: quay.conclusionxforce.cloud, kind: QuayOrganization, path: spec/quayMirror/credentialsSecretRef/name}
      - {group: quay.conclusionxforce.cloud, kind: QuayOrganization, path: spec/quayProxyCache/credentialsSecretRef/name}
      - {group: quay.conclusionxforce.cloud, kind: QuayOrganization, path: spec/quayQuotaNotifications/urlSecretRef/name}
      - {group: quay.conclusionxforce.cloud, kind: QuayOrganization, path: spec/quayRepositories/mirror/credentialsSecretRef/name}
      - {group: quay.conclusionxforce.cloud, kind: QuayOrganization, path: spec/quayRepositories/notifications/urlSecretRef/name}
      - {group: quay.conclusionxforce.cloud, kind: QuayOrganization, path: spec/quayUsers/passwordSecretRef/name}
      - {group: quay.conclusionxforce.cloud, kind: QuayRepository, path: spec/mirror/credentialsSecretRef/name}
      - {group: quay.conclusionxforce.cloud, kind: QuayRepository, path: spec/notifications/urlSecretRef/name}
