"""Read a Kubernetes cluster as a giveway cluster, and enforce a policy on it."""

from giveway_kubernetes._client.access import Access
from giveway_kubernetes._client.api import ApiError
from giveway_kubernetes._controller.loop import run
from giveway_kubernetes._options import Options
from giveway_kubernetes._release import release
from giveway_kubernetes._snapshot import Capture, snapshot_of, take_snapshot

__all__ = ["Access", "ApiError", "Capture", "Options", "release", "run", "snapshot_of", "take_snapshot"]
