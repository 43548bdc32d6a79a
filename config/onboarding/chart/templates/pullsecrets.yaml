{{- range .Values.pullNamespaces }}
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayPullSecret
metadata:
  name: quay-pull-{{ $.Values.team }}
  namespace: {{ quote . }}
  annotations:
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
spec:
  organizationRef:
    name: {{ quote $.Values.team }}
    namespace: {{ quote $.Values.team }}
  robot: pull
  serviceAccounts: [default]
  # The namespace may pull from several teams.
  scoped: true
{{- end }}
