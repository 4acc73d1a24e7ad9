# A server for each round that a queue asks for.
apiVersion: spawnery.cloud/v1alpha1
kind: ServerGroup
metadata:
  name: spleef
  namespace: minecraft
spec:
  networkRef:
    name: production
  type: Minigame
  # Your own image, with the game's plugin and its map.
  image: example/spleef:1
  maxPlayers: 16
  resources:
    requests:
      cpu: "1"
    limits:
      memory: 2Gi
  minigame:
    minPlayers: 2
    maxRoundSeconds: 1800
