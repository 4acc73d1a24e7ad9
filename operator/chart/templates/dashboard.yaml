{{- if .Values.monitoring.dashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: spawngate-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (dict) .Values.monitoring.labels (dict "grafana_dashboard" "1") | toJson }}
data:
  spawngate.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
