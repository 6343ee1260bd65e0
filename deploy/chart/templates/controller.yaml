{{- $home := quote .Release.Namespace }}
{{- if not .Values.namespaces }}
{{- fail "namespaces: name at least one namespace and its queue, such as team-a: root.a" }}
{{- end }}
{{- if hasKey .Values.namespaces .Release.Namespace }}
{{- fail (printf "namespaces: %s is the controller's own, where nobody could admit its pods" $home) }}
{{- end }}
{{- $replicas := int .Values.replicas | default (empty .Values.journal.volume | ternary 2 1) }}
apiVersion: v1
kind: ConfigMap
metadata: {name: giveway-policy, namespace: {{ $home }} }
data:
  policy.toml: {{ required "policy: give the policy's text, such as by --set-file policy=policy.toml" .Values.policy | toJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: giveway, namespace: {{ $home }} }
spec:
  replicas: {{ $replicas }}
  {{- if and .Values.journal.volume (eq $replicas 1) }}
  # The old pod goes first, as the volume may serve only one node at a time.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels: {app: giveway}
  template:
    metadata:
      labels: {app: giveway}
    spec:
      serviceAccountName: giveway
      {{- include "giveway.pod" . | nindent 6 }}
      containers:
        - name: giveway
          {{- include "giveway.container" . | nindent 10 }}
          args:
            - kube
            - run
            - --policy=/etc/giveway/policy.toml
            {{- range $namespace, $queue := .Values.namespaces }}
            - {{ printf "--map=%s=%s" $namespace $queue | quote }}
            {{- end }}
            - --listen=:8642
            {{- if ne .Release.Namespace "giveway" }}
            - --home={{ .Release.Namespace }}
            {{- end }}
            {{- if .Values.enforce }}
            - --enforce
            {{- end }}
            {{- if .Values.journal.volume }}
            - --journal=/var/lib/giveway/journal
            {{- end }}
            {{- if not (kindIs "invalid" .Values.budgetSeconds) }}
            - --budget-seconds={{ int .Values.budgetSeconds }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8642}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 15
            timeoutSeconds: 5
          volumeMounts:
            - {name: policy, mountPath: /etc/giveway, readOnly: true}
            {{- if .Values.journal.volume }}
            - {name: journal, mountPath: /var/lib/giveway}
            {{- end }}
      volumes:
        - name: policy
          configMap: {name: giveway-policy}
        {{- with .Values.journal.volume }}
        - {{ merge (dict "name" "journal") . | toJson }}
        {{- end }}
