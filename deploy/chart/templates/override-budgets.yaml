{{- if not (kindIs "invalid" .Values.budgetSeconds) }}
{{- $home := quote .Release.Namespace }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: giveway-override-budgets}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
{{- range $namespace, $_ := .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-override-budgets, namespace: {{ quote $namespace }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-override-budgets}
subjects:
  - {kind: ServiceAccount, name: giveway, namespace: {{ $home }} }
{{- end }}
{{- end }}
