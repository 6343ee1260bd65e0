{{- $home := quote .Release.Namespace }}
{{- $labels := .Values.monitoring.labels }}
{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: giveway, namespace: {{ $home }}, labels: {{ toJson $labels }} }
spec:
  selector:
    matchLabels: {app: giveway}
  podMetricsEndpoints:
    - {port: http, interval: 30s}
{{- end }}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: giveway, namespace: {{ $home }}, labels: {{ toJson $labels }} }
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: giveway-dashboard, namespace: {{ $home }}, labels: {grafana_dashboard: "1"} }
data:
  giveway.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
