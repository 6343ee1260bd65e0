# Optional, for --budget-seconds: the right to delete a pod whose disruption budget has delayed others for too long.
# Bind it in each governed namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: giveway-override-budgets}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-override-budgets, namespace: team-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-override-budgets}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: giveway}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-override-budgets, namespace: team-b}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-override-budgets}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: giveway}
