{{/* Short enough that an engine's pod name keeps its template's hash, by which balancers tell old models from new. */}}
{{- define "jethro.fullname" -}}
{{- $name := ternary .Release.Name (print "jethro-" .Release.Name) (hasPrefix "jethro" .Release.Name) -}}
{{- if or (gt (len $name) 22) (contains "." $name) -}}
{{- $name = printf "%s-%s" ($name | replace "." "-" | trunc 16 | trimSuffix "-") (sha256sum $name | trunc 5) -}}
{{- end -}}
{{- $name -}}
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
namespace: {{ quote .root.Release.Namespace }}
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
