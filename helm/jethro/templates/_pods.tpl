{{/* What every pod has. The security settings meet the restricted profile. */}}
{{- define "jethro.pod" -}}
# Kubernetes would set JETHRO_* variables for each Service, and the commands read such variables as options.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  {{- if get . "writesVolume" }}
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  {{- end }}
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "jethro.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A Deployment's spec, up to its pod's containers. Takes what jethro.selector takes. */}}
{{- define "jethro.deployment" -}}
strategy:
  rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
selector:
  matchLabels:
    {{- include "jethro.selector" . | nindent 4 }}
template:
  metadata:
    labels:
      {{- include "jethro.selector" . | nindent 6 }}
    annotations:
      # Nothing in the emptyDir needs to outlive the pod.
      cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
  spec:
    {{- include "jethro.pod" (dict "Values" .root.Values "writesVolume" .writesVolume) | nindent 4 }}
    topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- include "jethro.selector" $ | nindent 12 }}
      {{- end }}
{{- end }}

{{- define "jethro.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "jethro.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "jethro.selector" . | nindent 6 }}
{{- end }}

{{/* What the parser's and the balancer's containers share. Takes the root. */}}
{{- define "jethro.grpcContainer" -}}
image: {{ include "jethro.image" . }}
{{ include "jethro.container" . }}
startupProbe: {grpc: {port: 50050}, periodSeconds: 1, timeoutSeconds: 3, failureThreshold: 180}
readinessProbe: {grpc: {port: 50050}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 3}
livenessProbe: {grpc: {port: 50050}, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
lifecycle:
  # Callers need a moment to learn that the pod is leaving.
  preStop: {sleep: {seconds: 5}}
env:
  - {name: JETHRO_HEALTH, value: "0.0.0.0:50050"}
  - {name: JETHRO_LOG_LEVEL, value: {{ .Values.logLevel }}}
  {{- if .Values.access.serviceTlsSecret }}
  - {name: JETHRO_SERVICE_TLS, value: /secrets/service-tls}
  {{- end }}
  {{- with include "jethro.serviceTokenSecret" . }}
  - name: JETHRO_SERVICE_TOKEN
    valueFrom:
      secretKeyRef: {name: {{ quote . }}, key: token}
  {{- end }}
  {{- with .Values.tracing.endpoint }}
  - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }}}
  - {name: OTEL_TRACES_SAMPLER, value: parentbased_traceidratio}
  - {name: OTEL_TRACES_SAMPLER_ARG, value: {{ quote $.Values.tracing.sampleRatio }}}
  {{- end }}
{{- end }}

{{- define "jethro.serviceTokenSecret" -}}
{{- with .Values.access }}
{{- if .serviceTokenSecret }}{{ .serviceTokenSecret }}
{{- else if or .tokensSecret .clientCaSecret }}{{ include "jethro.fullname" $ }}-service-token
{{- end }}
{{- end }}
{{- end }}

{{/* These two take a dict from folder to Secret. Folders whose Secret is unset are left out. */}}
{{- define "jethro.mounts" -}}
- {name: tmp, mountPath: /tmp}
{{- range $folder, $secret := . }}
{{- if $secret }}
- {name: {{ $folder }}, mountPath: /secrets/{{ $folder }}, readOnly: true}
{{- end }}
{{- end }}
{{- end }}

{{- define "jethro.volumes" -}}
- {name: tmp, emptyDir: {}}
{{- range $folder, $secret := . }}
{{- if $secret }}
- {name: {{ $folder }}, secret: {secretName: {{ quote $secret }}}}
{{- end }}
{{- end }}
{{- end }}

{{/* A dict in camel case, as a list of flags. Helm would print a large integer as 3e+07. */}}
{{- define "jethro.flags" -}}
{{- range $name, $value := . }}
- --{{ kebabcase $name }}={{ ternary (int64 $value) $value (kindIs "float64" $value) }}
{{- end }}
{{- end }}
