{{/* Short enough to leave room for a pool's name and a hash. */}}
{{- define "jethro.fullname" -}}
{{- ternary .Release.Name (printf "%s-jethro" .Release.Name) (contains "jethro" .Release.Name) | trunc 28 | trimSuffix "-" -}}
{{- end }}

{{/* These take a dict of root, component and optionally pool. */}}
{{- define "jethro.name" -}}
{{ include "jethro.fullname" .root }}-{{ .component }}{{ with .pool }}-{{ .name }}{{ end }}
{{- end }}

{{- define "jethro.selector" -}}
app.kubernetes.io/name: jethro
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- with .pool }}
jethro/pool: {{ .name | quote }}
{{- end }}
{{- end }}

{{- define "jethro.labels" -}}
{{ include "jethro.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "jethro.metadata" -}}
name: {{ .name | default (include "jethro.name" .) }}
namespace: {{ .root.Release.Namespace }}
labels:
  {{- include "jethro.labels" . | nindent 2 }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "jethro.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* The PromQL matchers of this release's balancers. */}}
{{- define "jethro.series" -}}
namespace="{{ .Release.Namespace }}",service="{{ include "jethro.fullname" . }}-balancer"
{{- end }}
