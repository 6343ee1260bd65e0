"""Look things up in a configuration that has been read."""

from collections.abc import Sequence
from typing import Any

from giveway_yarn._capacity_keys import CapacityKeys
from giveway_yarn._conf import Conf
from giveway_yarn._fair_keys import FairKeys


def as_written(conf: Conf) -> CapacityKeys | FairKeys:
    """The properties and the queues from which the policy was made."""
    assert isinstance(conf._keys, CapacityKeys | FairKeys)
    return conf._keys


def fair_option(conf: Conf, lineage: Sequence[str], name: str) -> Any:
    """An inherited option of `fair`, for the first queue of a lineage."""
    tables = (conf.policy["queues"].get(path, {}).get("fair", {}) for path in lineage)
    return next((table[name] for table in tables if name in table), conf.policy["plugins"]["fair"][name])


def some(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
