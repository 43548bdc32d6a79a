{{- define "quay-team.rotation" }}
      {{- with .Values.rotateEvery }}
      rotateEvery: {{ quote . }}
      {{- end }}
      {{- with .Values.rotateOverlap }}
      rotateOverlap: {{ quote . }}
      {{- end }}
{{- end }}
{{- define "quay-team.membersFrom" }}
      {{- with .Values.membersFrom }}
      membersFrom: {{ toJson . }}
      {{- end }}
{{- end -}}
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
      access: [{role: write}]
      {{- template "quay-team.rotation" . }}
      secret:
        name: quay-push
    - name: pull
      description: Pulls for the team's pods
      access: [{role: read}]
      {{- template "quay-team.rotation" . }}
      {{- with .Values.pullNamespaces }}
      shareWith:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
      {{- end }}
      secret:
        # A pod that is applied together with this resource must name quay-pull in its own imagePullSecrets.
        name: quay-pull
        serviceAccounts: [default]
  quayTeams:
    - name: developers
      members: {{ .Values.members | default list | toJson }}
      {{- template "quay-team.membersFrom" . }}
      access: [{role: write}]
    {{- if .Values.createByPush }}
    # A team of its own, so that turning the value off takes the right away again.
    - name: creators
      role: creator
      members: {{ append (.Values.members | default list) (printf "%s+push" .Values.team) | toJson }}
      {{- template "quay-team.membersFrom" . }}
    {{- end }}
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
    {{- end }}
  {{- end }}
