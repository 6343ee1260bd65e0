"""What giveway reads and writes on a pod. Users' manifests and scripts rely on all of it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

Json = Mapping[str, Any]

PREFIX = "giveway/"
GATE = "giveway/admission"

# Written by the tenant: a label, and three annotations.
QUEUE = "giveway/queue"
GANG = "giveway/gang"
RESTART = "giveway/restart-seconds"
CHECKPOINTED = "giveway/checkpointed-at"

# Written by the controller.
EVICT_AT = "giveway/evict-at"
EVICT_REASON = "giveway/evict-reason"
NODE = "giveway/node"
PLACED_AT = "giveway/placed-at"


def stamp(time: float, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def time_of(text: str | None) -> float | None:
    """Read an RFC 3339 time. One without a zone could be anybody's local time, so it is none."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo else None
