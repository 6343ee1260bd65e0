# For each namespace that the controller's --map names: the label that puts it under the admission
# policies, and the controller's right to act there.
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels: {giveway/governed: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-enforce, namespace: team-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-enforce}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: giveway}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-b
  labels: {giveway/governed: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-enforce, namespace: team-b}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-enforce}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: giveway}
