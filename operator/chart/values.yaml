image:
  # Built from the Dockerfile. The worlds sidecar runs it too.
  repository: spawngate
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets. For the sidecar, name them in each Network's defaults.imagePullSecrets.
  pullSecrets: []

replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
# More of the operator's settings, such as {SPAWNGATE_LOG_LEVEL: debug}.
env: {}

# Each is made if it is missing, and gets the network policy and the accounts of a shop and a proxy.
gameNamespaces: [minecraft]

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may join games, besides the pods labelled spawnery.cloud/role=proxy in the same namespace.
  proxies: []
  # Whether games may reach the internet, which is every address but the private ranges.
  internet: true
  privateRanges: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16, "fc00::/7", "fe80::/10"]
  # NetworkPolicy egress rules for what else games need, such as a bucket or a database at a private address.
  egress: []

redis:
  # The Secret whose key `url` is redis://… or rediss://…. Redis is off without it.
  urlSecret: ""
  # The Secret whose key `ca.crt` signed Redis's certificate, if no public CA did.
  caSecret: ""

worlds:
  # s3://BUCKET/PREFIX. Worlds in a bucket are off without it.
  store: ""
  # For a store other than AWS.
  endpoint: ""
  region: ""
  # The Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the release's namespace and in each game namespace.
  secret: spawngate-worlds

api:
  serviceType: ClusterIP
  serviceAnnotations: {}
  # More host names or IPs for the operator's own certificate.
  tlsNames: []
  ingress:
    # There is no Ingress without it.
    host: ""
    # The Secret with your certificate for that host.
    tlsSecret: ""
    className: ""
    # The controller must speak HTTPS to the operator, and most need an annotation for that.
    annotations: {}

monitoring:
  # These two need the Prometheus operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # For all three, so that Prometheus and Grafana select them.
  labels: {}
