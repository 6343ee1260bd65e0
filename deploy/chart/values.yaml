# docs/kubernetes-helm.md describes these. `namespaces` and `policy` must be given.

# The queue of each governed namespace, such as `team-a: root.a`. The namespaces must exist.
namespaces: {}
# The text of the policy file.
policy: ""
# Until this is true, the controller only observes.
enforce: false
# More options for `giveway kube run`, such as --evictions-per-hour=50.
extraArgs: []

# Build it with deploy/Dockerfile, and name it as in your own registry.
image: giveway:0.1.0
imagePullSecrets: []
# 0 means two, or one if there is a journal.
replicas: 0
resources:
  requests: {cpu: 500m, memory: 512Mi}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

journal:
  # Where to keep the journal, such as `persistentVolumeClaim: {claimName: giveway-journal}`.
  volume: {}

admission:
  # While enforcing, refuse pods that would go round the controller.
  enabled: true
  # While enforcing, add the gate to every new pod. This needs mutating admission policies.
  autoGate: false
  # Where both apply. By default, that is the namespaces above.
  namespaceSelector: {}

# Make the service account giveway-report, with which a pod says that it has saved.
reporting: false
# The longest that disruption budgets keep a pod from room that it is owed. This lets the controller delete pods.
budgetSeconds: null
# After an enforcing release is uninstalled, run `giveway kube release`.
releaseOnUninstall: true

monitoring:
  # These two need the Prometheus Operator.
  podMonitor: false
  rules: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # The labels by which your Prometheus chooses its monitors and rules.
  labels: {}
