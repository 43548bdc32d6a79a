apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote .Values.team }}
  {{- with .Values.namespaceLabels }}
  labels: {{ toJson . }}
  {{- end }}
  annotations:
    # Argo CD deletes in reverse order, so the organization goes while its namespace is whole.
    argocd.argoproj.io/sync-wave: "-1"
