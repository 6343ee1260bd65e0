"""Read a Kubernetes cluster as a giveway cluster, and enforce a policy on it."""

from giveway_kubernetes._api import Access, ApiError
from giveway_kubernetes._snapshot import Capture, snapshot_of, take_snapshot

__all__ = ["Access", "ApiError", "Capture", "snapshot_of", "take_snapshot"]
