apiVersion: v1
kind: Service
metadata:
  name: spawngate
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "spawngate.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.api.serviceAnnotations }}
spec:
  type: {{ .Values.api.serviceType }}
  selector: {{- include "spawngate.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 8443, targetPort: api, appProtocol: https}
    # Where agents dial. The operator serves gRPC on the same port as HTTPS.
    - {name: agents, port: 9443, targetPort: api}
