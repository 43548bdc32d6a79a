{{- $grants := list
  (dict "name" "developers" "type" "team" "role" "write")
  (dict "name" "push" "type" "robot" "role" "write")
  (dict "name" "pull" "type" "robot" "role" "read") -}}
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: {{ quote .Values.team }}
  namespace: {{ quote .Values.team }}
spec:
  {{- if .Values.quaySecret }}
  quaySecret:
    name: {{ quote .Values.quaySecret }}
  {{- else }}
  connectionRef:
    name: {{ required "set connection or quaySecret" .Values.connection | quote }}
  {{- end }}
  {{- with .Values.deletionPolicy }}
  deletionPolicy: {{ . }}
  {{- end }}
  {{- with .Values.email }}
  quayOrgEmail: {{ quote . }}
  {{- end }}
  quayRobots:
    - name: push
      description: Pushes from the team's pipelines
      secret:
        name: quay-push
    - name: pull
      description: Pulls for the team's pods
      secret:
        name: quay-pull
        serviceAccounts: [default]
  quayTeams:
    - name: developers
      members: {{ .Values.members | default list | toJson }}
  # For repositories that the team adds later as QuayRepository resources.
  quayDefaultPerms:
    {{- toYaml $grants | nindent 4 }}
  {{- with .Values.repositories }}
  quayRepositories:
    {{- range . }}
    {{- $repository := kindIs "string" . | ternary (dict "name" .) . }}
    - name: {{ quote $repository.name }}
      visibility: {{ $repository.visibility | default "private" }}
      {{- with $repository.description }}
      description: {{ toJson . }}
      {{- end }}
      perms:
        {{- toYaml $grants | nindent 8 }}
    {{- end }}
  {{- end }}
