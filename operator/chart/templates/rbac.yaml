# All that the operator may do. It reads no Secret but its own CA.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: spawngate-operator
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: spawngate-operator
rules:
  - apiGroups: [spawnery.cloud]
    resources: [networks, servergroups]
    verbs: [get, list, watch]
  - apiGroups: [spawnery.cloud]
    resources: [servers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [spawnery.cloud]
    resources: [networks/status, servergroups/status, servers/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  # The policy spawnery-world-deletion narrows delete and patch.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events, serviceaccounts]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [spawnery-ca]
    verbs: [create, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: spawngate-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: spawngate-operator}
subjects:
  - {kind: ServiceAccount, name: spawngate-operator, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: spawngate-operator
  namespace: {{ quote .Release.Namespace }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [spawngate-ca]
    verbs: [get, patch]
  # RBAC cannot narrow a create by name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: spawngate-operator
  namespace: {{ quote .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: spawngate-operator}
subjects:
  - {kind: ServiceAccount, name: spawngate-operator, namespace: {{ quote .Release.Namespace }}}
