{{/* Takes root, pool, nodeType and configMap. */}}
{{- define "jethro.tunerJob" -}}
{{- $self := dict "root" .root "component" "tuner" "pool" .pool }}
{{- $tuning := .pool.tuning -}}
backoffLimit: 3
template:
  metadata:
    labels:
      {{- include "jethro.selector" $self | nindent 6 }}
    annotations:
      # An eviction would throw away the measurements so far.
      cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
      karpenter.sh/do-not-disrupt: "true"
  spec:
    {{- include "jethro.pod" .root | nindent 4 }}
    restartPolicy: Never
    # On the pod, so that the wait for a node of the right type does not count.
    activeDeadlineSeconds: {{ add .pool.startupSeconds $tuning.budgetSeconds 300 }}
    serviceAccountName: {{ include "jethro.fullname" .root }}-tuner
    initContainers:
      # An engine of its own, which no Service selects. As a sidecar it stops when the tuner has finished.
      - {{ include "jethro.engine" (dict "root" .root "pool" .pool "host" "127.0.0.1") | indent 8 | trim }}
        restartPolicy: Always
    containers:
      - name: tuner
        image: {{ include "jethro.image" .root }}
        {{- include "jethro.container" .root | nindent 8 }}
        command: [jethro-tuner]
        args:
          - --engine={{ .pool.pair }}=http://127.0.0.1:8080/RPC2
          - --config-map={{ .configMap }}
          - --node-type={{ .nodeType | default "default" }}
          - --budget={{ int $tuning.budgetSeconds }}
          - --log-level={{ .root.Values.logLevel }}
          {{- if eq .pool.kind "moses" }}
          - --max-slots={{ include "jethro.mosesMaxSlots" .pool }}
          {{- end }}
          {{- if .pool.moses.cased }}
          - --cased={{ .pool.pair }}
          {{- end }}
          {{- if $tuning.testbedConfigMap }}
          - --testbed=/testbed
          {{- end }}
          {{- range $tuning.args }}
          - {{ quote . }}
          {{- end }}
        resources:
          {{- toYaml .root.Values.tuner.resources | nindent 10 }}
        volumeMounts:
          - {name: tmp, mountPath: /tmp}
          {{- if $tuning.testbedConfigMap }}
          - {name: testbed, mountPath: /testbed, readOnly: true}
          {{- end }}
    {{- include "jethro.enginePod" (dict "root" .root "pool" .pool "nodeTypes" (compact (list .nodeType))) | nindent 4 }}
      {{- with $tuning.testbedConfigMap }}
      - {name: testbed, configMap: {name: {{ quote . }}}}
      {{- end }}
{{- end }}

{{- $configMaps := list }}
{{- range $pool := include "jethro.pools" . | fromJsonArray }}
{{- range $nodeType := ternary (.nodeTypes | default (list "")) list .isTuned }}
{{- $self := dict "root" $ "component" "tuner" "pool" $pool "labels" (dict "jethro/node-type" ($nodeType | default "default")) }}
{{- /* The name holds all that the levels depend on, so an upgrade that changes none of it keeps them. */}}
{{- $measured := list (pick $pool "pair" "kind" "image" "model" "moses" "args" "env" "resources") $nodeType (pick $pool.tuning "run" "args" "testbedConfigMap") }}
{{- $configMap := printf "%s-levels-%s-%s" (include "jethro.fullname" $) $pool.name (toJson $measured | sha256sum | trunc 8) }}
{{- $configMaps = append $configMaps $configMap }}
{{- $job := include "jethro.tunerJob" (dict "root" $ "pool" $pool "nodeType" $nodeType "configMap" $configMap) }}
---
# Empty until its tuner has run. The release owns it, so it goes with the release.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "jethro.metadata" (merge (dict "name" $configMap) $self) | nindent 2 }}
---
# A Job cannot be changed, so a changed one gets a new name. It ends at once if the levels are there.
apiVersion: batch/v1
kind: Job
metadata:
  {{- $name := printf "%s-%s" (include "jethro.name" $self) (sha256sum $job | trunc 8) }}
  {{- include "jethro.metadata" (merge (dict "name" $name) $self) | nindent 2 }}
spec:
  {{- $job | nindent 2 }}
{{- end }}
{{- end }}

{{- if $configMaps }}
{{- $self := dict "root" . "component" "tuner" }}
{{- $name := include "jethro.name" $self }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "jethro.metadata" $self | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "jethro.metadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, patch], resourceNames: {{ toJson $configMaps }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "jethro.metadata" $self | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
