groups:
  - name: jethro
    rules:
      - alert: JethroNoBalancer
        expr: absent(jethro_peers{RELEASE})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Jethro balancer is being scraped.
      - alert: JethroNoEngine
        expr: min by (namespace, pair) (jethro_ready_engines{RELEASE}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A balancer has no ready engine for {{ $labels.pair }}. `jethro status` says why.
      - alert: JethroEnginesFailing
        expr: max by (namespace, pair) (increase(jethro_ejections_total{RELEASE}[10m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Engines for {{ $labels.pair }} keep dying or freezing. Look for memory limits and restarts.
      - alert: JethroUntranslatedSentences
        expr: >-
          sum by (namespace, pair) (rate(jethro_sentences_total{RELEASE,outcome="untranslated"}[10m]))
          / sum by (namespace, pair) (rate(jethro_sentences_total{RELEASE}[10m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of {{ $labels.pair }} sentences keep their source text.
      - alert: JethroJobsRefused
        expr: sum by (namespace, pair) (rate(jethro_ended_jobs_total{RELEASE,code=~"RESOURCE_EXHAUSTED|UNAVAILABLE"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Jobs for {{ $labels.pair }} are refused or fail. Add engines, or raise the limits.
      - alert: JethroBacklog
        expr: sum by (namespace, pair) (jethro_queued_sentences{RELEASE}) > 4 * sum by (namespace, pair) (jethro_slots{RELEASE})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Sentences for {{ $labels.pair }} have queued for half an hour. The pool may be at maxReplicas.
