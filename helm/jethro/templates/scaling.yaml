{{- define "jethro.scalingBehavior" -}}
scaleDown:
  stabilizationWindowSeconds: {{ int .scaleDownSeconds }}
  # By default every surplus pod would go at once, and models are slow to load again.
  policies:
    - {type: Percent, value: 50, periodSeconds: 60}
{{- end }}

{{- range $pool := include "jethro.pools" . | fromJsonArray }}
{{- $self := dict "root" $ "component" "engine" "pool" $pool }}
{{- $name := include "jethro.name" $self }}
{{- if eq .scaling.mode "keda" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "jethro.metadata" $self | nindent 2 }}
  annotations:
    # Or KEDA refuses an upgrade from another mode, whose HPA is still there.
    scaledobject.keda.sh/transfer-hpa-ownership: "true"
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ .scaling.minReplicas }}
  maxReplicaCount: {{ .scaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      name: {{ $name }}
      behavior:
        {{- include "jethro.scalingBehavior" .scaling | nindent 8 }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ $.Values.monitoring.prometheusUrl | quote }}
        query: sum(jethro_backlog_words{ {{- include "jethro.series" $ }},pair="{{ .pair }}"})
        threshold: "{{ int .scaling.backlogWords }}"
        # A lost scrape target is an error, not an empty backlog.
        ignoreNullValues: "false"
{{- else if ne .scaling.mode "none" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "jethro.metadata" $self | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ .scaling.minReplicas }}
  maxReplicas: {{ .scaling.maxReplicas }}
  behavior:
    {{- include "jethro.scalingBehavior" .scaling | nindent 4 }}
  metrics:
    {{- if eq .scaling.mode "cpu" }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .scaling.cpuPercent }}}
    {{- else }}
    - type: External
      external:
        metric:
          name: jethro_backlog_words
          selector:
            matchLabels: {pair: {{ .pair }}, service: {{ include "jethro.fullname" $ }}-balancer}
        target: {type: AverageValue, averageValue: "{{ int .scaling.backlogWords }}"}
    {{- end }}
{{- end }}
{{- end }}
