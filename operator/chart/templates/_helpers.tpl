{{- define "spawngate.selector" -}}
app.kubernetes.io/name: spawngate
app.kubernetes.io/component: operator
{{- end }}

{{- define "spawngate.labels" -}}
{{ include "spawngate.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "spawngate.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* Annotations for what must outlive the release, because worlds or Servers would go with it. */}}
{{- define "spawngate.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Delete=false,Prune=false
{{- end }}
