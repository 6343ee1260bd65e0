"""What giveway reads and writes on a pod. Users' manifests and scripts rely on all of it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

Json = Mapping[str, Any]

PREFIX = "giveway/"
GATE = "giveway/admission"

# The label of the namespaces in which the admission policies require the gate.
GOVERNED = "giveway/governed"

# The name under which the API server records the fields that the controller sets.
MANAGER = "giveway"

# Written by the tenant: two labels, and then annotations.
QUEUE = "giveway/queue"
GROUP = "giveway/group"
GANG = "giveway/gang"
RESTART = "giveway/restart-seconds"
CHECKPOINTED = "giveway/checkpointed-at"
READY = "giveway/ready"
ELASTIC = "giveway/elastic"
DURATION = "giveway/duration-seconds"
TOPOLOGY = "giveway/topology"
TOPOLOGY_PREFERRED = "giveway/topology-preferred"

# Written by the controller.
EVICT_AT = "giveway/evict-at"
EVICT_REASON = "giveway/evict-reason"
NODE = "giveway/node"
PLACED_AT = "giveway/placed-at"
SUSPENDED_AT = "giveway/suspended-at"  # on a workload


def format_time(time: float, precision: str = "seconds") -> str:
    """Write a time in RFC 3339, in UTC."""
    return datetime.fromtimestamp(time, UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def parse_time(text: str | None) -> float | None:
    """Read an RFC 3339 time. Return None if it is malformed, or has no zone and so is ambiguous."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo else None
