# Reads the same as examples/, by way of anchors, merges and unquoted numbers.
apiVersion: v1
kind: List
items:
  - &ours
    apiVersion: spawnery.cloud/v1alpha1
    kind: Network
    metadata: &metadata
      name: &network production
      namespace: minecraft
    spec:
      forwardingSecretRef: {name: velocity-forwarding-secret}
      defaults:
        resources:
          requests: &small {memory: 2Gi}
          limits: *small
  - kind: ServerGroup
    <<: *ours
    metadata:
      <<: [{name: private-servers}, *metadata]
    spec:
      networkRef: {name: *network}
      type: OnDemand
      image: ghcr.io/spawnery/purpur:26.3-0.34.0
      maxPlayers: 10
      maxInstances: 2_00
      storage: {size: 2147483648}
      resources:
        requests:
          <<: *small
        limits:
          memory: 4Gi
          <<: *small
      memberResources:
        max: {memory: 16Gi, cpu: 8}
