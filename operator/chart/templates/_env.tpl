{{/* The operator's environment. */}}
{{- define "spawngate.env" -}}
{{- $texts := dict "SPAWNGATE_NAMESPACE" .Release.Namespace "SPAWNGATE_TLS_NAMES" (join "," .Values.api.tlsNames) -}}
- name: SPAWNGATE_ADVERTISE
  valueFrom: {fieldRef: {fieldPath: status.podIP}}
{{- with .Values.redis.urlSecret }}
- name: SPAWNGATE_REDIS_URL
  valueFrom: {secretKeyRef: {name: {{ quote . }}, key: url}}
{{- end }}
{{- if .Values.redis.caSecret }}
{{- $_ := set $texts "SPAWNGATE_REDIS_CA" "/etc/spawngate/redis/ca.crt" }}
{{- end }}
{{- with .Values.worlds }}
{{- if .store }}
{{- $_ := set $texts "SPAWNGATE_STORE" .store }}
{{- $_ := set $texts "SPAWNGATE_WORLDS_IMAGE" (include "spawngate.image" $) }}
{{- $_ := set $texts "SPAWNGATE_WORLDS_SECRET" .secret }}
{{- $_ := set $texts "AWS_ENDPOINT_URL" .endpoint }}
{{- $_ := set $texts "AWS_REGION" .region }}
{{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
- name: {{ . }}
  valueFrom: {secretKeyRef: {name: {{ quote $.Values.worlds.secret }}, key: {{ . }}}}
{{- end }}
{{- end }}
{{- end }}
{{- range $name, $value := .Values.env }}
{{- /* As JSON, a large number gets no exponent. */}}
{{- $_ := set $texts $name (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- range $name, $value := $texts }}
{{- if $value }}
- name: {{ quote $name }}
  {{- /* Kubernetes would read $(NAME) as a reference. */}}
  value: {{ replace "$" "$$" $value | quote }}
{{- end }}
{{- end }}
{{- end }}
