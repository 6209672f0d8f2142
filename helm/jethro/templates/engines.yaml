{{- range $pool := include "jethro.pools" . | fromJsonArray }}
{{- $self := dict "root" $ "component" "engine" "pool" $pool }}
{{- $isMoses := eq .kind "moses" }}
{{- $tls := ternary "" $.Values.access.serviceTlsSecret $isMoses }}
{{- /* Balancers learn all that they know of a pool from its Service's labels, and its port's name. */}}
{{- $labels := dict "jethro/pair" .pair }}
{{- if or .slots $isMoses }}
{{- $_ := set $labels "jethro/slots" (.slots | default (add1 .threads) | int | toString) }}
{{- end }}
{{- if eq (len .nodeTypes) 1 }}
{{- $_ := set $labels "jethro/node-type" (first .nodeTypes) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "jethro.metadata" $self | nindent 2 }}
spec:
  {{- if eq .scaling.mode "none" }}
  replicas: {{ .scaling.minReplicas }}
  {{- end }}
  progressDeadlineSeconds: {{ add .startupSeconds 600 }}
  {{- include "jethro.deployment" $self | nindent 2 }}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ add .drainSeconds 25 }}
      containers:
        - {{ include "jethro.engine" (dict "root" $ "pool" $pool "host" "0.0.0.0" "tls" $tls) | indent 10 | trim }}
          ports:
            - {name: xmlrpc, containerPort: 8080}
          # Both kinds open their port only once the model is loaded. Balancers find one that hangs.
          startupProbe: {tcpSocket: {port: xmlrpc}, periodSeconds: 1, failureThreshold: {{ int .startupSeconds }}}
          readinessProbe: {tcpSocket: {port: xmlrpc}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 3}
          livenessProbe: {tcpSocket: {port: xmlrpc}, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
          lifecycle:
            preStop: {sleep: {seconds: {{ int .drainSeconds }}}}
      {{- include "jethro.enginePod" (dict "root" $ "pool" $pool "nodeTypes" .nodeTypes "tls" $tls) | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "jethro.metadata" (merge (dict "labels" $labels) $self) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "jethro.selector" $self | nindent 4 }}
  ports:
    - {name: {{ if $tls }}https{{ else }}http{{ end }}, port: 8080}
---
{{ include "jethro.disruptionBudget" $self }}
{{- end }}
