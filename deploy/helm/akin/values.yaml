image:
  # Required: where you have pushed the image of deploy/image.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

server:
  # How many jobs run at once. 0 leaves them all to workers.
  jobs: 2
  # "[::]" in an IPv6 cluster.
  listenHost: 0.0.0.0
  # Other sites whose pages may call the HTTP API, such as https://tool.example.org.
  httpOrigins: []
  # More settings: each flag of akin-server is also a variable AKIN_FLAG_NAME.
  env: []
  # Threads follow the CPU limit, and jobs are admitted against the memory limit.
  resources:
    requests: {cpu: "1", memory: 4Gi}
    limits: {cpu: "2", memory: 4Gi}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The data. SQLite needs a block device, not NFS. Uninstalling the chart leaves the claim.
storage:
  size: 20Gi
  storageClass: ""
  existingClaim: ""

tokens:
  # A Secret with the key admin-token, and worker-token if there are workers. Without one, the chart makes both once.
  existingSecret: ""

tls:
  # Turn it off only where something else, such as a service mesh, encrypts the traffic.
  enabled: true
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes. The certificate has to cover the Service's name,
  # NAME.NAMESPACE.svc. Without one, the chart makes a private authority and a certificate once, for ten years.
  existingSecret: ""
  # More names for the chart's own certificate.
  extraNames: []
  # For mutual TLS: a Secret whose ca.crt has signed the callers' certificates. They need tokens all the same.
  clientCaSecret: ""
  # With that: a Secret with the tls.crt and tls.key that backups and workers present.
  clientSecret: ""

# gRPC and HTTP have a Service each, since some Ingress controllers read the protocol from its annotations.
service:
  grpc: {type: ClusterIP, annotations: {}}
  http: {type: ClusterIP, annotations: {}}

ingress:
  className: ""
  # Required with a host: a Secret with the public certificate. Tokens must not cross the internet in clear.
  tlsSecret: ""
  # The page and HTTP/JSON, if a host is given.
  http: {host: "", path: /, annotations: {}}
  # gRPC, if a host is given. It may be the page's host, if the page has a path of its own.
  grpc: {host: "", annotations: {}}

networkPolicy:
  enabled: false
  # The peers that may call the server, besides its backups and workers. An Ingress controller has to be among them.
  from:
    - podSelector: {}
  # The peers that may read the metrics, which need no token.
  metricsFrom: []

backup:
  enabled: false
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  # How many to keep. Each is whole, and the volume needs room for one more.
  keep: 7
  # A backup that takes longer is stopped, so that it cannot block the next.
  deadlineSeconds: 21600
  storage:
    size: 160Gi
    storageClass: ""
    existingClaim: ""
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  # A backup's name, such as 20270131T031700Z, to start the server from. It is restored once.
  restore: ""

workers:
  enabled: false
  image:
    # Required with workers: where you have pushed the image's `worker` target. The tag is by default the server's.
    repository: ""
    tag: ""
  replicas: 2
  # A worker holds its job's rows on disk.
  scratchSize: 20Gi
  env: []
  resources:
    requests: {cpu: "4", memory: 8Gi}
    limits: {cpu: "4", memory: 8Gi}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # One worker for each job that is queued or running. The cluster has to serve this as an external metric.
  autoscaling:
    enabled: false
    metric: akin_jobs
    minReplicas: 1
    maxReplicas: 8
    # A worker that is removed may be a busy one, whose job then starts over. So make this longer than most jobs.
    scaleDownSeconds: 1800

# For all pods. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
