# Each comment in capitals is the code that lint must give for its line, and it must give no other.
apiVersion: spawnery.cloud/v1alpha1
kind: Network
metadata: {name: production, namespace: minecraft}
spec:
  forwardingSecretRef: {name: forwarding}
  defaults:
    resources:
      limits: {memory: 20Gi}
      requests:
        memory: 400m # MILLIBYTES
---
apiVersion: spawnery.cloud/v1alpha1
kind: Network
metadata: {name: staging, namespace: minecraft} # SECOND_NETWORK
spec: {forwardingSecretRef: {name: forwarding}}
---
apiVersion: spawnery.cloud/v1alpha1
kind: ServerGroup
metadata:
  name: worlds-for-our-paying-players # GROUP_NAME_TOO_LONG NAMES_CAN_COLLIDE
  namespace: minecraft
spec:
  networkRef:
    name: prodution # NETWORK_MISSING
  type: OnDemand
  image: example/paper:1
  maxPlayers: 10
  maxInstances: 200
  replicas: 3 # FIELD_NOT_ALLOWED
  changeoverStage: 0
  storage: {size: 2Gi}
  resources:
    requests:
      cpu: 2.5 # UNQUOTED_FRACTION REQUEST_ABOVE_LIMIT
    limits:
      cpu: 2
      memory: 4Gi # GROUP_ABOVE_MAX
  memberResources:
    max:
      memory: 2Gi # MAX_NOT_ABOVE_NON_HEAP
    nonheap: 1Gi # UNKNOWN_FIELD
  env:
    - name: JAVA_TOOL_OPTIONS
      value: -Xms2G # XMS_FIGHTS_HEAP
    - name: _JAVA_OPTIONS
      value: -Xmx3G # HEAP_OVERRIDDEN
    - name: SPAWNERY_HEAP # FIELD_NOT_ALLOWED
      value: 1024m
---
apiVersion: spawnery.cloud/v1alpha1
kind: ServerGroup
metadata: {name: worlds, namespace: minecraft}
spec: # FIELD_REQUIRED
  networkRef: {name: production}
  type: OnDemand
  image: docker.io/itzg/minecraft-server:java21 # ITZG_NO_EULA ITZG_UNPINNED_VERSION
  maxPlayers: "10" # BAD_VALUE
  storage: {size: 2Gi}
  memberResources:
    max:
      memory: 16Gi # DEFAULT_ABOVE_MAX
  env:
    - name: MEMORY
      value: 4G # ITZG_OWN_MEMORY
    - name: FORCE_WORLD_COPY
      value: "true" # ITZG_RESETS_WORLD
    - name: ONLINE_MODE
      value: FALSE # BAD_VALUE
    - name: JVM_OPTS
      value: -Xmx4Gi # JVM_CANNOT_START
---
apiVersion: spawnery.cloud/v1alpha1
kind: ServerGroup
metadata: {name: worlds, namespace: minecraft} # DEFINED_TWICE
spec:
  networkRef: {name: production}
  type: Ephemeral
  image: example/paper:1
  image: example/paper:2 # REPEATED_FIELD
  maxPlayers: 10
  scaling: {minReplicas: 1, maxReplicas: 2, spareSlots: 5}
  memberResources: # FIELD_NOT_ALLOWED
    max:
      memory: 16GB # BAD_VALUE
---
apiVersion: spawnery.cloud/v1alpha1
kind: Servergroup # UNKNOWN_KIND
---
apiVersion: spawnery.cloud/v1alpha1
kind: ProxyGroup # KIND_NOT_RUN
