# Private servers whose worlds are in the operator's bucket, with generations to go back to.
apiVersion: spawnery.cloud/v1alpha1
kind: ServerGroup
metadata:
  name: history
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
    backend: ObjectStore
    # Nothing else outlasts a stop.
    keep: ["world*"]
    retention:
      last: 5
      daily: 7
