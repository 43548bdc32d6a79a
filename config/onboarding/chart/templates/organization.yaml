{{- $grants := list
  (dict "name" "developers" "type" "team" "role" "write")
  (dict "name" "push" "type" "robot" "role" "write")
  (dict "name" "pull" "type" "robot" "role" "read") -}}
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata:
  name: {{ quote .Values.team }}
  namespace: {{ quote .Values.team }}
  annotations:
    # On a new cluster the CRD may come later than the teams. Before Argo CD 3.1, this option works only as an annotation.
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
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
        # A pod that is applied together with this resource must name quay-pull in its own imagePullSecrets.
        name: quay-pull
        serviceAccounts: [default]
  quayTeams:
    - name: developers
      members: {{ .Values.members | default list | toJson }}
    {{- if .Values.createByPush }}
    # A team of its own, so that turning the value off takes the right away again.
    - name: creators
      role: creator
      members: {{ append (.Values.members | default list) (printf "%s+push" .Values.team) | toJson }}
    {{- end }}
  # Quay gives these to a new repository at once, however it is created.
  quayDefaultPerms:
    {{- toYaml $grants | nindent 4 }}
  # The operator keeps these on every repository. A rule only raises a role, so the listed ones also have perms, which are exact.
  quayRepositoryPerms:
    {{- toYaml $grants | nindent 4 }}
  {{- with .Values.repositories }}
  quayRepositories:
    {{- $listed := dict }}
    {{- range . }}
    {{- $repository := kindIs "string" . | ternary (dict "name" .) . }}
    {{- if hasKey $listed $repository.name }}{{ fail (printf "/repositories: %s is listed twice" $repository.name) }}{{ end }}
    {{- $_ := set $listed $repository.name true }}
    - name: {{ quote $repository.name }}
      visibility: {{ $repository.visibility | default "private" }}
      {{- with $repository.description }}
      description: {{ toJson . }}
      {{- end }}
      perms:
        {{- toYaml $grants | nindent 8 }}
    {{- end }}
  {{- end }}
