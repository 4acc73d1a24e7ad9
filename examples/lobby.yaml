# Where players arrive, and where they are moved when their server stops.
apiVersion: spawnery.cloud/v1alpha1
kind: ServerGroup
metadata:
  name: lobby
  namespace: minecraft
spec:
  networkRef:
    name: production
  type: Ephemeral
  image: ghcr.io/spawnery/purpur:26.3-0.34.0
  maxPlayers: 100
  scaling:
    minReplicas: 1
    maxReplicas: 4
    spareSlots: 20
