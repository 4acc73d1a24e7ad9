{{- if .Values.monitoring.serviceMonitor }}
# Apart from the API's Service, which may be public: metrics take no token.
apiVersion: v1
kind: Service
metadata:
  name: spawngate-metrics
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "spawngate.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "spawngate.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: spawngate
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson .Values.monitoring.labels }}
spec:
  selector:
    matchLabels: {{- include "spawngate.selector" . | nindent 6 }}
  endpoints:
    # A metric's `namespace` is the game's, not the operator's.
    - {port: metrics, honorLabels: true}
{{- end }}
