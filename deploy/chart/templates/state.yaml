{{- $home := quote .Release.Namespace }}
# These two are made here, so that the controller needs no right to create anything in its namespace.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: giveway, namespace: {{ $home }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: giveway-state, namespace: {{ $home }} }
