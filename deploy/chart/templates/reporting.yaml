{{- if .Values.reporting }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: giveway-report}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
  matchConditions:
    - name: by-a-pod
      expression: request.userInfo.username == 'system:serviceaccount:' + request.namespace + ':giveway-report'
  variables:
    - {name: new, expression: "object.metadata.?annotations.orValue({})"}
    - {name: old, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: own, expression: "['giveway/checkpointed-at', 'giveway/ready']"}
  validations:
    - expression: >-
        object.metadata.uid in request.userInfo.?extra[?'authentication.kubernetes.io/pod-uid'].orValue([])
      message: a pod may report only on itself
    - expression: >-
        object.spec == oldObject.spec
        && object.metadata.?labels == oldObject.metadata.?labels
        && object.metadata.?finalizers == oldObject.metadata.?finalizers
        && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
        && variables.new.all(key, key in variables.own || variables.old[?key] == variables.new[?key])
        && variables.old.all(key, key in variables.own || key in variables.new)
      message: a pod may change only its annotations giveway/checkpointed-at and giveway/ready
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: giveway-report}
spec: {policyName: giveway-report, validationActions: [Deny]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: giveway-report}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
{{- range $namespace, $_ := .Values.namespaces }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: giveway-report, namespace: {{ quote $namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: giveway-report, namespace: {{ quote $namespace }} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: giveway-report}
subjects:
  - {kind: ServiceAccount, name: giveway-report, namespace: {{ quote $namespace }} }
{{- end }}
{{- end }}
