{{- if and .Values.enforce .Values.releaseOnUninstall }}
{{- $home := quote .Release.Namespace }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
# These exist only during an uninstall, once the controller and the admission policies have gone.
apiVersion: v1
kind: ServiceAccount
metadata: {name: giveway-release, namespace: {{ $home }}, annotations: {{ toJson $hook }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: giveway-release, annotations: {{ toJson $hook }} }
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, patch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get, list, patch]}
---
# Across the cluster, as a namespace that has left the map may still have gated pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: giveway-release, annotations: {{ toJson $hook }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-release}
subjects:
  - {kind: ServiceAccount, name: giveway-release, namespace: {{ $home }} }
---
apiVersion: batch/v1
kind: Job
metadata:
  # Helm shows this name if the Job fails.
  name: giveway-kube-release
  namespace: {{ $home }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $hook | toJson }}
spec:
  backoffLimit: 3
  template:
    spec:
      serviceAccountName: giveway-release
      restartPolicy: Never
      {{- include "giveway.pod" . | nindent 6 }}
      containers:
        - name: release
          {{- include "giveway.container" . | nindent 10 }}
          args: [kube, release]
{{- end }}
