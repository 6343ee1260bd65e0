"""Reading Kubernetes' objects."""
