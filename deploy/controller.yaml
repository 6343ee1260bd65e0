# The controller, its policy and its rights. As it stands it only observes: see docs/kubernetes.md.
# Deleting it leaves gated pods waiting, until you run `giveway kube release`.
apiVersion: v1
kind: Namespace
metadata:
  name: giveway
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ConfigMap
metadata: {name: giveway-policy, namespace: giveway}
data:
  policy.toml: |
    grace = 60
    dimensions = ["cpu", "memory", "nvidia.com/gpu"]

    [plugins.capacity]
    [plugins.leastloss]

    [queues."root.a"]
    guarantee = "50%"

    [queues."root.b"]
    guarantee = "50%"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: giveway, namespace: giveway}
spec:
  replicas: 2
  selector:
    matchLabels: {app: giveway}
  template:
    metadata:
      labels: {app: giveway}
    spec:
      serviceAccountName: giveway
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: giveway
          image: giveway:0.1.0  # build it with the Dockerfile, and name it as in your own registry
          args:
            - kube
            - run
            - --policy=/etc/giveway/policy.toml
            - --map=team-a=root.a
            - --map=team-b=root.b
            - --listen=:8642  # every address, of IPv4 and IPv6
            # - --enforce
          ports:
            - {name: http, containerPort: 8642}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 15
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: policy, mountPath: /etc/giveway, readOnly: true}
      volumes:
        - name: policy
          configMap: {name: giveway-policy}
---
# These two are made here, so that the controller needs no right to create anything in its namespace.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: giveway, namespace: giveway}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: giveway-state, namespace: giveway}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: giveway, namespace: giveway}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: giveway, namespace: giveway}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [giveway], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [giveway-state], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway, namespace: giveway}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: giveway}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: giveway}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: giveway-observe}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  # These say where a pod can run. Without them, nobody is evicted for a pod that depends on them.
  - {apiGroups: [""], resources: [namespaces, persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers], verbs: [list, watch]}
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims]
    verbs: [list, watch]
  # Workloads say how large their gangs are. These kinds need not be installed.
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list, watch]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [list, watch]}
  - apiGroups: [kubeflow.org]
    resources: [pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: giveway-observe}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-observe}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: giveway}
---
# Bound in each governed namespace, and never across the cluster: see tenants.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: giveway-enforce}
rules:
  - {apiGroups: [""], resources: [pods, pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  # To suspend and resume. Without these two, pods are always evicted.
  - {apiGroups: [batch], resources: [jobs], verbs: [patch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
