# The controller's right to act in each namespace that its --map names. The namespaces themselves are not here,
# so that deleting this file cannot delete them. Put each under the admission policies by a label:
#   kubectl label namespace team-a team-b giveway/governed=true
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-enforce, namespace: team-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-enforce}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: giveway}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-enforce, namespace: team-b}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-enforce}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: giveway}
