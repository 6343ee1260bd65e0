"""Turning Kubernetes' objects into the engine's cluster and policy."""
