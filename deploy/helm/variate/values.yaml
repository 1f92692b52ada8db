# Required: where you have pushed the image, with its tag or digest.
image: ""
imagePullSecrets: []

# Each takes one GPU. More than one needs a database.
replicas: 1

gpu:
  # true runs `--backend cuda`, so that a missing GPU is an error. false runs on the CPU.
  enabled: true
  resource: nvidia.com/gpu

# Required: a secret with `tls.crt` and `tls.key`, for the name that clients use.
tlsSecret: ""
# Required: a secret whose key `tokens` is a tokens file.
tokensSecret: ""

database:
  # postgresql://USER@HOST/DATABASE, without a password. Empty keeps the streams in SQLite.
  url: ""
  # A secret with the key `password`.
  passwordSecret: ""
  # A secret whose key `ca.crt` signs the database's certificate. Default: the public authorities.
  caSecret: ""
  # For the network policy.
  port: 5432

# The volume of the SQLite store.
storage:
  size: 10Gi
  className: ""

# How long open calls may go on in a replica that is stopping.
drainSeconds: 20
# Further options of variate-server.
extraArgs: []

resources:
  requests: {cpu: "4", memory: 8Gi}

networkPolicy:
  enabled: true
  # Who may call. Default: the pods of this namespace.
  clients:
    - podSelector: {}
  # Who may read the metrics.
  monitors:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}

# It needs the Prometheus operator.
serviceMonitor:
  enabled: false
  labels: {}

runtimeClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
