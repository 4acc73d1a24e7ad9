---
# Source: network/templates/disabled.yaml
---
# Source: network/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata:
  name: velocity-forwarding-secret
  labels:
    app: network
    app: network
stringData:
  secret: |
    --- not a document
---
# Source: network/templates/mesh.yaml
apiVersion: policy.linkerd.io/v1beta3
kind: Server
metadata:
  name: private-servers-steve
spec:
  port: 25565
---
# Source: network/templates/group.yaml
apiVersion: spawnery.cloud/v1alpha1
kind: ServerGroup
metadata:
  name: "private-servers"
  annotations:

spec:
  networkRef:
    name: production
  type: OnDemand
  image: "ghcr.io/spawnery/purpur:26.3-0.34.0"
  maxPlayers: 10
  maxInstances: 200
  env:
  storage:
    size: 2Gi
  resources:
    limits:
      memory: 4Gi
    requests:
      memory: 2Gi
  memberResources:
    max:
      cpu: 8
      memory: 16Gi
---
# Source: network/templates/network.yaml
apiVersion: spawnery.cloud/v1alpha1
kind: Network
metadata:
  name: production
  namespace: minecraft
spec:
  forwardingSecretRef:
    name: velocity-forwarding-secret
...
