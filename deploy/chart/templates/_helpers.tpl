{{/* Selects the governed namespaces by name, so that the chart need not own or label them. */}}
{{- define "giveway.governed" }}
{{- $byName := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" (keys .Values.namespaces | sortAlpha) }}
{{- .Values.admission.namespaceSelector | default (dict "matchExpressions" (list $byName)) | toJson }}
{{- end }}

{{/* What the specs of the controller's pods and the releasing pod share. */}}
{{- define "giveway.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  {{- if .Values.journal.volume }}
  fsGroup: 65532
  {{- end }}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* What their containers share. */}}
{{- define "giveway.container" -}}
image: {{ quote .Values.image }}
resources: {{ toJson .Values.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
