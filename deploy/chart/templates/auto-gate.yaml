{{- if and .Values.enforce .Values.admission.autoGate }}
{{- $version := semverCompare ">=1.36-0" .Capabilities.KubeVersion.Version | ternary "v1" "v1beta1" }}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata: {name: giveway}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{spec: Object.spec{schedulingGates: [Object.spec.schedulingGates{name: 'giveway/admission'}]}}
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata: {name: giveway}
spec:
  policyName: giveway
  matchResources:
    namespaceSelector: {{ include "giveway.governed" . }}
{{- end }}
