# RBAC cannot tell a world from a database's claim. With this, not even the operator's own token can delete anything
# but a private server's world, or relabel a claim into one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: spawnery-world-deletion
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [persistentvolumeclaims]
        operations: [UPDATE, DELETE]
  matchConditions:
    - name: operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:spawngate-operator'
  variables:
    - name: names
      expression: "['spawnery.cloud/managed-by', 'spawnery.cloud/group', 'spawnery.cloud/key']"
    - name: old
      expression: variables.names.map(name, oldObject.metadata.?labels[?name].orValue(''))
  validations:
    - expression: variables.old[0] == 'spawnery-operator'
      message: the operator may change or delete only the claims that it made
    - expression: >-
        request.operation != 'DELETE' ||
        variables.old[2] != '' && oldObject.metadata.name == variables.old[1] + '-' + variables.old[2] + '-data'
      message: the operator may delete only a claim whose group and key labels spell its name
    - expression: >-
        request.operation != 'UPDATE' ||
        variables.names.map(name, object.metadata.?labels[?name].orValue('')) == variables.old
      message: the operator may not change a claim's managed-by, group or key label
    # An owner's deletion would take the world with it.
    - expression: >-
        request.operation != 'UPDATE' ||
        object.metadata.?ownerReferences.orValue([]) == oldObject.metadata.?ownerReferences.orValue([])
      message: the operator may not give a claim an owner
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: spawnery-world-deletion
spec:
  policyName: spawnery-world-deletion
  validationActions: [Deny]
---
# RBAC lets the operator patch and delete every pod of the cluster. This leaves it its own, and only their metadata.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: spawngate-own-pods
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [UPDATE, DELETE]
  matchConditions:
    - name: operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:spawngate-operator'
  validations:
    - expression: >-
        oldObject.metadata.?labels[?'spawnery.cloud/managed-by'].orValue('') == 'spawnery-operator' &&
        oldObject.metadata.?labels[?'spawnery.cloud/role'].orValue('') == 'server'
      message: the operator may change or delete only the pods of its servers
    - expression: request.operation != 'UPDATE' || object.spec == oldObject.spec
      message: the operator may not change a pod's spec
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: spawngate-own-pods
spec:
  policyName: spawngate-own-pods
  validationActions: [Deny]
