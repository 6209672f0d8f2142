{{- $name := include "jethro.serviceTokenSecret" . }}
{{- if and $name (not .Values.access.serviceTokenSecret) -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "jethro.metadata" (dict "root" . "component" "balancer" "name" $name) | nindent 2 }}
data:
  # Kept across upgrades, since old and new pods must agree on it.
  token: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "token" (randAlphaNum 40 | b64enc) }}
{{- end }}
