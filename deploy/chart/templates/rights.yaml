{{- $home := quote .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: giveway, namespace: {{ $home }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: giveway, namespace: {{ $home }} }
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [giveway], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [giveway-state], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway, namespace: {{ $home }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: giveway}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: {{ $home }} }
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
  - {kind: ServiceAccount, name: giveway, namespace: {{ $home }} }
---
# Bound in each governed namespace, and never across the cluster.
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
{{- range $namespace, $_ := .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-enforce, namespace: {{ quote $namespace }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-enforce}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: {{ $home }} }
{{- end }}
