"""Look things up in a configuration that has been read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from giveway_yarn._capacity._keys import CapacityKeys
from giveway_yarn._conf import Conf
from giveway_yarn._fair._keys import FairKeys
from giveway_yarn._files._properties import Properties


class Obstacle(NamedTuple):
    """What keeps preemption from acting: a property or an element, how, and what to do."""

    key: str
    problem: str
    remedy: str


def as_written(conf: Conf) -> CapacityKeys | FairKeys:
    """The properties and the queues from which the policy was made."""
    assert isinstance(conf._keys, CapacityKeys | FairKeys)
    return conf._keys


def unexpanded(properties: Properties, key: str) -> str:
    """A value with its variables in it. A cycle among them is no fault until the key is used."""
    return properties._set[key].value if key in properties else ""


def fair_option(conf: Conf, lineage: Sequence[str], name: str) -> Any:
    """An inherited option of `fair`, for the first queue of a lineage."""
    tables = (conf.policy["queues"].get(path, {}).get("fair", {}) for path in lineage)
    return next((table[name] for table in tables if name in table), conf.policy["plugins"]["fair"][name])
