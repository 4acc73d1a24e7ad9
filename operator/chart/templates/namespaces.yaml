{{- range without .Values.gameNamespaces .Release.Namespace }}
{{- $found := lookup "v1" "Namespace" "" . }}
{{- /* Helm refuses to install over a namespace that somebody else made. */}}
{{- if or (not $found) (eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found) $.Release.Name) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote . }}
  annotations: {{- include "spawngate.keep" $ | nindent 4 }}
{{- end }}
{{- end }}
