{{- if .Values.monitoring.alerts }}
{{- $group := "{{ $labels.namespace }}/{{ $labels.group }}" }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: spawngate
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson .Values.monitoring.labels }}
spec:
  groups:
    - name: spawngate
      rules:
        - alert: SpawngateNoLeader
          expr: absent(spawngate_leader == 1)
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No operator leads, so no server starts or stops.
        - alert: SpawngateWritesUnanswered
          expr: sum(rate(spawngate_writes_total{outcome="uncertain"}[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The API server keeps leaving the operator's writes unanswered.
        - alert: SpawngateServersWaiting
          expr: |
            sum by (namespace, group) (spawngate_servers{phase="Pending"}) > 0
            unless sum by (namespace, group) (spawngate_servers{phase="Ready"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $group }} has Pending servers, and none that is Ready."
        - alert: SpawngateServersNotEnding
          expr: sum by (namespace, group) (spawngate_servers{phase="Terminating"}) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "{{ $group }} has had Terminating servers for 30 minutes."
            description: A world may be waiting for its bucket, or its node may have died. The Server's conditions say which.
        {{- if .Values.redis.urlSecret }}
        - alert: SpawngateRedisDown
          expr: max(spawngate_redis_up) == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: The operator is not subscribed to Redis, so no queue gets an answer.
        {{- end }}
{{- end }}
