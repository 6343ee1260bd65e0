{{- if and .Values.enforce .Values.admission.enabled }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: giveway}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/status]}
  variables:
    - name: gated
      expression: object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'giveway/admission')
    - name: wasGated
      expression: oldObject.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'giveway/admission')
    # Whoever could take the controller's place may do as it does. So an administrator can release pods.
    - name: byOperator
      expression: >-
        authorizer.group('coordination.k8s.io').resource('leases').namespace('{{ .Release.Namespace }}').name('giveway')
        .check('update').allowed()
  validations:
    # The API itself refuses a nodeName on a gated pod.
    - expression: oldObject != null || variables.gated
      message: "a pod in this namespace needs schedulingGates: [{name: giveway/admission}]"
    - expression: oldObject == null || variables.gated || !variables.wasGated || variables.byOperator
      message: only giveway removes the gate giveway/admission
    - expression: >-
        oldObject == null
        || object.metadata.?labels[?'giveway/queue'] == oldObject.metadata.?labels[?'giveway/queue']
      message: the label giveway/queue cannot be changed
    # A group is charged to one queue, so joining one would change the pod's.
    - expression: >-
        oldObject == null
        || object.metadata.?labels[?'giveway/group'] == oldObject.metadata.?labels[?'giveway/group']
      message: the label giveway/group cannot be changed
    - expression: >-
        oldObject == null
        || ['giveway/evict-at', 'giveway/evict-reason', 'giveway/node', 'giveway/placed-at'].all(key,
        object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])
        || variables.byOperator
      message: only giveway changes the annotations that it writes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: giveway}
spec:
  policyName: giveway
  validationActions: [Deny]
  matchResources:
    namespaceSelector: {{ include "giveway.governed" . }}
{{- end }}
