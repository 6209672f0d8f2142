{{/* The pools as a JSON list: checked, with their defaults filled in and with threads, source and target added. */}}
{{- define "jethro.pools" -}}
{{- $pools := dict }}
{{- $kinds := dict }}
{{- $list := list }}
{{- range .Values.pools }}
  {{- $pool := mustMergeOverwrite (deepCopy $.Values.poolDefaults) (deepCopy .) }}
  {{- /* Merged, these would give requests above their limits, or a volume with two sources. */}}
  {{- $ownVolume := dig "model" "volume" dict . }}
  {{- $_ := set $pool "resources" (.resources | default $pool.resources) }}
  {{- $_ = set $pool.model "volume" ($ownVolume | default (ternary $pool.model.volume dict (eq $pool.model.source "volume"))) }}
  {{- $cpu := dig "limits" "cpu" (dig "requests" "cpu" "" $pool.resources) $pool.resources | toString }}

  {{- $problem := "" }}
  {{- if hasKey $pools .name }}
    {{- $problem = "another pool has this name" }}
  {{- else if not $cpu }}
    {{- $problem = "`resources` needs a CPU limit or request, which sets the engine's threads" }}
  {{- else if ne (get $kinds .pair | default $pool.kind) $pool.kind }}
    {{- $problem = "Moses and built-in engines cannot share a pair" }}
  {{- else if and (eq $pool.kind "moses") (or (not $pool.image) (eq $pool.model.source "hub")) }}
    {{- $problem = "Moses needs `image`, and a `model.source` of volume or image" }}
  {{- else if ne (eq $pool.model.source "volume") (not (empty $pool.model.volume)) }}
    {{- $problem = "`model.source: volume` and `model.volume` go together" }}
  {{- else if and (eq $pool.model.source "image") (not (and $pool.image (isAbs $pool.model.path))) }}
    {{- $problem = "a model in an image needs `image`, and an absolute `model.path`" }}
  {{- else if and (ne $pool.scaling.mode "none") (gt (int $pool.scaling.minReplicas) (int $pool.scaling.maxReplicas)) }}
    {{- $problem = "`scaling.minReplicas` is above `scaling.maxReplicas`" }}
  {{- else if and (eq $pool.scaling.mode "keda") (not $.Values.monitoring.prometheusUrl) }}
    {{- $problem = "scaling with KEDA needs `monitoring.prometheusUrl`" }}
  {{- end }}
  {{- if $problem }}
    {{- fail (printf "pool %s: %s" .name $problem) }}
  {{- end }}
  {{- $_ = set $pools .name true }}
  {{- $_ = set $kinds .pair $pool.kind }}

  {{- $cores := ternary (divf (trimSuffix "m" $cpu) 1000) (float64 $cpu) (hasSuffix "m" $cpu) }}
  {{- $_ = set $pool "threads" (max 1 (ceil $cores)) }}
  {{- $_ = set $pool "source" (first (splitList "-" .pair)) }}
  {{- $_ = set $pool "target" (last (splitList "-" .pair)) }}
  {{- $hasTestbed := or $pool.tuning.testbedConfigMap (has $pool.source (list "en" "es")) }}
  {{- $_ = set $pool "isTuned" (and $pool.tuning.enabled (not (empty $hasTestbed))) }}
  {{- $list = append $list $pool }}
{{- end }}
{{- toJson $list }}
{{- end }}

{{/* Not empty if the balancer reads nodes. */}}
{{- define "jethro.readsNodes" -}}
{{- range include "jethro.pools" . | fromJsonArray }}
{{- if and $.Values.rbac.readNodes (gt (len .nodeTypes) 1) }}yes{{ end }}
{{- end }}
{{- end }}

{{/* The most slots that the tuner tries on Moses, which has nothing to gain far beyond its threads. */}}
{{- define "jethro.mosesMaxSlots" -}}
{{ max .slots (add 2 (mul 2 .threads)) }}
{{- end }}

{{/* An engine's container, without probes. Takes root, pool, host, and tls: a Secret's name or nothing. */}}
{{- define "jethro.engine" -}}
{{- $pool := .pool }}
{{- $folder := ternary (clean (printf "/model/%s" $pool.model.path)) $pool.model.path (eq $pool.model.source "volume") -}}
name: engine
image: {{ $pool.image | default (include "jethro.image" .root) }}
{{ include "jethro.container" .root }}
{{- if eq $pool.kind "moses" }}
workingDir: {{ quote $folder }}
command: {{ toJson $pool.moses.command }}
args:
  - -f
  - {{ $pool.moses.config | quote }}
  # Otherwise it logs every sentence.
  - -v
  - "0"
  - --server
  - --server-port
  - "8080"
  - --threads
  - "{{ int $pool.threads }}"
  # Idle connections count too, and each balancer may keep one for every slot, the old ones in a rollout included.
  {{- $connections := max 256 (add 16 (mul 2 .root.Values.balancer.replicas (include "jethro.mosesMaxSlots" $pool))) }}
  - --server-maxconn
  - "{{ $connections }}"
  - --server-maxconn-backlog
  - "{{ $connections }}"
  - --server-keepalive-maxconn
  - "1000000"
  - --server-keepalive-timeout
  - "60"
{{- else }}
command: [jethro-engine, serve]
args:
  - --listen={{ .host }}:8080
  - --from={{ $pool.source }}
  - --to={{ $pool.target }}
  - --threads={{ int $pool.threads }}
  - --log-level={{ .root.Values.logLevel }}
  {{- with ternary $pool.model.name $folder (eq $pool.model.source "hub") }}
  - {{ print "--model=" . | quote }}
  {{- end }}
  {{- with $pool.model.revision }}
  - --revision={{ . }}
  {{- end }}
  {{- if .tls }}
  - --service-tls=/secrets/service-tls
  {{- end }}
{{- end }}
  {{- range $pool.args }}
  - {{ quote . }}
  {{- end }}
{{- $env := $pool.env | default list }}
{{- /* A pod's cache starts empty, so it would otherwise take the catalogue's model in place of the hub's. */}}
{{- $usesHub := eq $pool.model.source "hub" }}
{{- range $env }}
  {{- $usesHub = and $usesHub (ne .name "JETHRO_CATALOG") }}
{{- end }}
{{- if $usesHub }}
  {{- $env = prepend $env (dict "name" "JETHRO_CATALOG" "value" "off") }}
{{- end }}
{{- with $env }}
env:
  {{- toYaml . | nindent 2 }}
{{- end }}
resources:
  {{- toYaml $pool.resources | nindent 2 }}
volumeMounts:
  {{- include "jethro.mounts" (dict "service-tls" .tls) | nindent 2 }}
  {{- if $pool.model.volume }}
  - {name: model, mountPath: /model, readOnly: true}
  {{- end }}
{{- end }}

{{/* Where an engine's pod may run, and its volumes. Takes root, pool, nodeTypes and tls. */}}
{{- define "jethro.enginePod" -}}
{{- with .nodeTypes -}}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: {{ $.root.Values.nodeTypeLabel }}, operator: In, values: {{ toJson . }}}
{{ end -}}
{{- with .pool.tolerations -}}
tolerations:
  {{- toYaml . | nindent 2 }}
{{ end -}}
volumes:
  {{- include "jethro.volumes" (dict "service-tls" .tls) | nindent 2 }}
  {{- with .pool.model.volume }}
  - name: model
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
