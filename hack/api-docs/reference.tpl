{{- /* The page: each kind, followed by the types that it is the first to use. */ -}}
{{- define "gvList" -}}
{{- $api := first . -}}
{{- $seen := dict -}}
# API reference

This page is generated from the comments in `api/v1alpha1`. Every kind has `apiVersion: {{ $api.GroupVersionString }}`.

A field is optional unless it is marked as required. A number before a type, as in "50 × string", means a list of at most that many.
`kubectl apply` refuses a value that is too long, and names the field. `kubectl explain` also shows the status fields that only the operator needs.
{{ range list "QuayOrganization" "QuayTeam" "QuayRobot" "QuayRepository" "QuayPullSecret" "QuayConnection" -}}
{{ template "type" dict "type" ($api.TypeForKind .) "seen" $seen }}
{{- end -}}
{{- end -}}

{{- /* One type. An optional field that it shares with an earlier type is only named. */ -}}
{{- define "type" -}}
{{- $type := .type -}}
{{- $seen := .seen -}}
{{- $_ := set $seen $type.Name true }}
{{ if $type.GVK }}##{{ else }}###{{ end }} {{ $type.Name }}
{{ if not (regexMatch "(Spec|Status)$" $type.Name) }}
{{ template "text" $type.Doc }}
{{ end -}}
{{- $own := list -}}
{{- $shared := dict -}}
{{- range $field := $type.Members -}}
  {{- $address := printf "%p" $field -}}
  {{- with and (index $field.Markers "optional") (get $seen $address) -}}
    {{- $_ := set $shared . (append (get $shared . | default list) $field.Name) -}}
  {{- else -}}
    {{- $own = append $own $field -}}
    {{- $_ := set $seen $address $type.Name -}}
  {{- end -}}
{{- end -}}
{{- if and (not $type.GVK) $type.Members }}
{{ range $own }}{{ template "field" . }}
{{ end -}}
{{- range $owner, $names := $shared -}}
- `{{ join "`, `" $names }}`: as in {{ markdownRenderLocalLink $owner }}.
{{ end -}}
{{- end -}}
{{- range $own -}}
  {{- $inner := .Type -}}
  {{- if and $inner.UnderlyingType (not $inner.IsAlias) }}{{ $inner = $inner.UnderlyingType }}{{ end -}}
  {{- if and (eq $inner.Package $type.Package) (not (or $inner.IsBasic $inner.KeyType $inner.EnumValues (hasKey $seen $inner.Name))) -}}
    {{- template "type" dict "type" $inner "seen" $seen -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{- /* One field: its name, its type or values, and its comment. */ -}}
{{- define "field" -}}
{{- $inner := .Type -}}
{{- if and $inner.UnderlyingType (not $inner.IsAlias) }}{{ $inner = $inner.UnderlyingType }}{{ end -}}
{{- $values := or (index .Markers "kubebuilder:validation:Enum") (index $inner.Markers "kubebuilder:validation:Enum") -}}
- `{{ .Name }}` (
{{- with index .Markers "kubebuilder:validation:MaxItems" }}{{ last . }} × {{ end -}}
{{- if $values }}`{{ join "`, `" (last $values) }}`
{{- else if $inner.KeyType }}map
{{- else if $inner.IsBasic }}{{ regexReplaceAll "^int.*" $inner.Name "number" }}
{{- else }}{{ markdownRenderTypeLink $inner }}{{ end -}}
{{- if not (index .Markers "optional") }}; required{{ end -}}
): {{ template "text" .Doc }}
{{- end -}}

{{- /* A comment on one line. Markdown would hide <name>, and take * for emphasis. */ -}}
{{- define "text" }}{{ . | trim | replace "\n" " " | replace "<" "\\<" | replace "*" "\\*" }}{{ end -}}
