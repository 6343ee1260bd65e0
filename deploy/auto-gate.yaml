# Optional: adds the gate to every new pod, so that tenants need not change their manifests. Kubernetes 1.34
# needs --feature-gates=MutatingAdmissionPolicy=true and --runtime-config=admissionregistration.k8s.io/v1beta1=true.
# From Kubernetes 1.36, use auto-gate-v1.yaml.
apiVersion: admissionregistration.k8s.io/v1beta1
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
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: giveway}
spec:
  policyName: giveway
  matchResources:
    namespaceSelector:
      matchLabels: {giveway/governed: "true"}
