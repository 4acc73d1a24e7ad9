# A world for each key, at a size that its start may choose.
apiVersion: spawnery.cloud/v1alpha1
kind: ServerGroup
metadata:
  name: private-servers
  namespace: minecraft
spec:
  networkRef:
    name: production
  type: OnDemand
  image: ghcr.io/spawnery/purpur:26.3-0.34.0
  maxPlayers: 10
  maxInstances: 200
  storage:
    size: 2Gi
  # For a start that chooses no size.
  resources:
    requests:
      memory: 2Gi
    limits:
      memory: 4Gi
  memberResources:
    max:
      memory: 16Gi
      cpu: "8"
    # A start's heap is its memory limit less this.
    nonHeap: 2Gi
