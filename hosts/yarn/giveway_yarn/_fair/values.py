"""The elements that hold one value: how each is read, and which of our settings it becomes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from giveway_yarn._common.text import quoted
from giveway_yarn._fair.amounts import read_maximum, read_minimum
from giveway_yarn._files.elements import Element

_POLICIES = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies."
_POLICY_CLASSES = {
    _POLICIES + "FairSharePolicy": "fair",
    _POLICIES + "DominantResourceFairnessPolicy": "drf",
    _POLICIES + "FifoPolicy": "fifo",
}


class Names(NamedTuple):
    """A setting's element in a queue, and the top-level element that gives its default."""

    own: str
    default: str = ""


ELEMENTS = {
    "guarantee": Names("minResources"),
    "limit": Names("maxResources", "queueMaxResourcesDefault"),
    "child_limit": Names("maxChildResources"),
    "weight": Names("weight"),
    "preemptable": Names("allowPreemptionFrom"),
    "policy": Names("schedulingPolicy", "defaultQueueSchedulingPolicy"),
    "max_apps": Names("maxRunningApps", "queueMaxAppsDefault"),
    "max_apps_per_user": Names("", "userMaxAppsDefault"),
    "master_share": Names("maxAMShare", "queueMaxAMShareDefault"),
    "threshold": Names("fairSharePreemptionThreshold", "defaultFairSharePreemptionThreshold"),
    "fair_timeout": Names("fairSharePreemptionTimeout", "defaultFairSharePreemptionTimeout"),
    "min_timeout": Names("minSharePreemptionTimeout", "defaultMinSharePreemptionTimeout"),
}
OLD_DEFAULT_TIMEOUT = "fairSharePreemptionTimeout"

IN_A_QUEUE = {names.own: name for name, names in ELEMENTS.items() if names.own} | {"schedulingMode": "policy"}
AT_THE_TOP = {names.default: name for name, names in ELEMENTS.items() if names.default} | {
    "defaultQueueSchedulingMode": "policy",
    OLD_DEFAULT_TIMEOUT: "fair_timeout",
}


class Written(NamedTuple):
    """A setting's value, and the element that it was read from."""

    value: Any
    element: Element


def read_value(setting: str, element: Element, types: Mapping[str, str]) -> Written:
    """Read an element as the value of one of our settings."""
    if setting == "guarantee":
        return Written(read_minimum(element, types), element)
    if setting in ("limit", "child_limit"):
        return Written(read_maximum(element, types), element)
    return Written(_READERS[setting](element), element)


def _weight(element: Element) -> float:
    if (weight := element.number()) < 0:
        element.note_ignored("a negative weight counts as 0")
    return max(0, weight)


def _allowed(element: Element) -> bool:
    text = element.text()
    if text.lower() not in ("true", "false"):
        element.note_ignored(
            f"{quoted(text)} is neither true nor false, and Hadoop takes it for false", "write true or false"
        )
    return text.lower() == "true"


def _policy(element: Element) -> str:
    text = element.text()
    if (policy := _POLICY_CLASSES.get(text, text.lower())) not in _POLICY_CLASSES.values():
        raise element.error(f"{quoted(text)} is not supported; the policies are fair, drf and fifo")
    return policy


def _apps(element: Element) -> int:
    return max(0, element.integer(bits=32))


def _timeout(element: Element) -> int:
    if (seconds := element.integer(bits=64)) < 0:
        element.note_ignored("to Hadoop a negative timeout has always run out", advice="for never, set none")
    return max(0, seconds)


def _fraction(element: Element) -> float:
    return min(max(0, element.number()), 1)


def _master_share(element: Element) -> float:
    return -1 if element.number() == -1 else _fraction(element)


_READERS: dict[str, Callable[[Element], object]] = {
    "weight": _weight,
    "preemptable": _allowed,
    "policy": _policy,
    "max_apps": _apps,
    "max_apps_per_user": _apps,
    "master_share": _master_share,
    "threshold": _fraction,
    "fair_timeout": _timeout,
    "min_timeout": _timeout,
}
