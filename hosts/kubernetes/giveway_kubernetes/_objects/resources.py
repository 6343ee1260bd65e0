"""Quantities as whole amounts, and a pod's request as kube-scheduler counts it."""

import functools
import math
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal

from kubernetes.utils import parse_quantity

from giveway import Resource
from giveway_kubernetes._objects.keys import Json

# Sums are in thousandths and rounded once, at the end.
Milli = Counter[str]

MIB = 2**20
MORE_THAN_ANY_NODE = Decimal(2**63)
LARGEST_AMOUNT = 10**15
_POD_LEVEL = ("cpu", "memory", "hugepages-")


def capacity_of(node: Json) -> Resource:
    """Return a node's allocatable resources, rounded down."""
    allocatable = _milli(node.get("status", {}).get("allocatable"))
    return Resource({name: min(milli // _unit(name), LARGEST_AMOUNT) for name, milli in allocatable.items()})


def size_of(pod: Json) -> Resource:
    """Return what a pod requests, rounded up, with its init containers, sidecars and overhead."""
    spec, status = pod["spec"], pod.get("status", {})
    sidecars, while_starting = Milli(), Milli()
    for container in spec.get("initContainers", ()):
        if container.get("restartPolicy") == "Always":
            sidecars += _while_running(container, status, "initContainerStatuses")
        else:
            while_starting |= sidecars + _requests(container)
    total = sidecars
    for container in spec["containers"]:
        total.update(_while_running(container, status, "containerStatuses"))
    if while_starting:
        total |= while_starting
    if "resources" in spec or "overhead" in spec:
        total = Milli({**total, **_pod_level(spec, status)}) + _milli(spec.get("overhead"))
    amounts = {name: min(-(-milli // _unit(name)), LARGEST_AMOUNT) for name, milli in total.items()}
    return Resource(amounts, pods=1)


def _while_running(container: Json, status: Json, statuses: str) -> Milli:
    """Return what a running container counts for.

    During a resize that is the larger of its two sizes, unless the new one is infeasible.
    """
    actual: Json = next((each for each in status.get(statuses, ()) if each["name"] == container["name"]), {})
    if "resources" not in actual:
        return _requests(container)
    return _during_resize(container, actual, status)


def _pod_level(spec: Json, status: Json) -> Mapping[str, int]:
    """Return the requests of the pod as a whole, which replace those of its containers."""
    asked = _requests(spec)
    if not asked or "resources" not in status:
        return asked
    resized = _during_resize(spec, status, status)
    return {name: milli for name, milli in resized.items() if name.startswith(_POD_LEVEL) and "/" not in name}


def _during_resize(wanted: Json, actual: Json, status: Json) -> Milli:
    held = _requests(actual) | _milli(actual.get("allocatedResources"))
    infeasible = any(
        condition["type"] == "PodResizePending" and condition.get("reason") == "Infeasible"
        for condition in status.get("conditions", ())
    )
    return held if infeasible else held | _requests(wanted)


def _requests(owner: Json) -> Milli:
    return _milli(owner.get("resources", {}).get("requests"))


def _milli(quantities: Mapping[str, str] | None) -> Milli:
    return Milli({name: _thousandths(text) for name, text in (quantities or {}).items()})


@functools.lru_cache(maxsize=4096)
def _thousandths(quantity: str) -> int:
    amount: Decimal = parse_quantity(quantity)
    return math.ceil(min(amount, MORE_THAN_ANY_NODE) * 1000)


def _unit(name: str) -> int:
    """Return the thousandths in one of giveway's units: a millicore, a MiB or a piece."""
    if name == "cpu":
        return 1
    is_bytes = name in ("memory", "ephemeral-storage") or name.startswith("hugepages-")
    return 1000 * MIB if is_bytes else 1000
