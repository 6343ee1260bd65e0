"""Look an option up in a policy that has been written for `fair`."""

from collections.abc import Mapping, Sequence
from typing import Any


def inherited(policy: Mapping[str, Any], lineage: Sequence[str], name: str) -> Any:
    """Return the option that is in force for the first queue of a lineage."""
    tables = (policy["queues"].get(path, {}).get("fair", {}) for path in lineage)
    return next((table[name] for table in tables if name in table), policy["plugins"]["fair"][name])
