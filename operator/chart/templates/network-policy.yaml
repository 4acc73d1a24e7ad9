{{- define "spawngate.operatorPeer" -}}
namespaceSelector:
  matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}
podSelector:
  matchLabels: {{- include "spawngate.selector" . | nindent 4 }}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- $private := dict "0.0.0.0/0" list "::/0" list }}
{{- range $policy.privateRanges }}
{{- $all := contains ":" . | ternary "::/0" "0.0.0.0/0" }}
{{- $_ := append (get $private $all) . | set $private $all }}
{{- end }}
{{- range .Values.gameNamespaces }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: spawngate-games
  namespace: {{ quote . }}
spec:
  podSelector:
    matchLabels: {spawnery.cloud/managed-by: spawnery-operator, spawnery.cloud/role: server}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 25565}]
      from:
        - podSelector:
            matchLabels: {spawnery.cloud/role: proxy}
        {{- range $policy.proxies }}
        - {{ toJson . }}
        {{- end }}
    # The operator's ping, and the status of the worlds sidecar.
    - ports: [{port: 25565}, {port: 25580}]
      from:
        - {{ include "spawngate.operatorPeer" $ | indent 10 | trim }}
  egress:
    # To any address, because a node's own DNS cache is no pod.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # The pod's port, which both ports of the Service lead to.
    - ports: [{port: 8443}]
      to:
        - {{ include "spawngate.operatorPeer" $ | indent 10 | trim }}
    {{- if $policy.internet }}
    - to:
        {{- range $all, $except := $private }}
        - ipBlock: {cidr: {{ quote $all }}, except: {{ toJson $except }}}
        {{- end }}
    {{- end }}
    {{- range $policy.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
