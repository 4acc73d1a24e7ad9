# Velocity with Spawnery's agent. The operator lets it in by its account and its labels, and never touches its pods.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: spawnery-proxy
  namespace: minecraft
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gateway-proxy-config
  namespace: minecraft
data:
  config.yaml: |
    playerLimit: 500
    onlineMode: true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  namespace: minecraft
spec:
  replicas: 1
  selector:
    matchLabels:
      spawnery.cloud/role: proxy
      spawnery.cloud/group: gateway
  template:
    metadata:
      labels:
        spawnery.cloud/managed-by: spawnery-operator
        spawnery.cloud/role: proxy
        spawnery.cloud/group: gateway
        spawnery.cloud/network: production
    spec:
      serviceAccountName: spawnery-proxy
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: velocity
          # Velocity's version, and the same release of Spawnery as the servers' image.
          image: ghcr.io/spawnery/velocity:4.2.0-0.34.0
          env:
            - name: SPAWNERY_PROXY
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - {name: SPAWNERY_NETWORK, value: production}
            - {name: SPAWNERY_GROUP, value: gateway}
            - {name: SPAWNERY_OPERATOR_ENDPOINT, value: "spawngate.spawngate-system.svc:9443"}
            - {name: SPAWNERY_PLAYER_LIMIT, value: "500"}
            # The operator reads this from the pod, so write it out: no valueFrom.
            - {name: SPAWNERY_FALLBACK_GROUPS, value: lobby}
          ports:
            - {name: minecraft, containerPort: 25565}
          readinessProbe:
            tcpSocket: {port: 8081}
            periodSeconds: 2
          resources:
            requests: {cpu: 500m}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: spawnery-agent, mountPath: /var/run/spawnery, readOnly: true}
            - {name: spawnery-config, mountPath: /etc/spawnery, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: spawnery-agent
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: spawnery-operator, expirationSeconds: 600}
              # The operator writes this one into each namespace that has a Network.
              - configMap: {name: spawnery-ca}
        - name: spawnery-config
          projected:
            sources:
              - configMap: {name: gateway-proxy-config}
              - secret: {name: velocity-forwarding-secret, items: [{key: secret, path: forwarding.secret}]}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
  namespace: minecraft
spec:
  type: LoadBalancer
  selector:
    spawnery.cloud/role: proxy
    spawnery.cloud/group: gateway
  ports:
    - {name: minecraft, port: 25565}
