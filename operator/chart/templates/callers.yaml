{{- /* Rights on the operator's API. There is no resource `members`, so they open nothing in Kubernetes. */}}
{{- $verbs := dict
  "shop" (list "check" "start" "stop")
  "proxy" (list "check" "list" "start" "stop")
  "admin" (list "check" "list" "start" "stop" "delete" "restore") }}
{{- range $caller, $granted := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: spawngate-{{ $caller }}
rules:
  - {apiGroups: [spawnery.cloud], resources: [members], verbs: {{ toJson $granted }}}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: spawngate-admin
  namespace: {{ quote .Release.Namespace }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: spawngate-admin
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: spawngate-admin}
subjects:
  - {kind: ServiceAccount, name: spawngate-admin, namespace: {{ quote .Release.Namespace }}}
{{- range $namespace := .Values.gameNamespaces }}
{{- range list "spawngate-shop" "spawngate-proxy" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ . }}
  namespace: {{ quote $namespace }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ . }}
  namespace: {{ quote $namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ . }}}
subjects:
  - {kind: ServiceAccount, name: {{ . }}, namespace: {{ quote $namespace }}}
{{- end }}
{{- end }}
