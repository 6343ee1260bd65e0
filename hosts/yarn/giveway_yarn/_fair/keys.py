"""Which of Hadoop's keys or elements stands behind each setting of a Fair policy."""

from collections.abc import Sequence

import attrs

from giveway import Setting
from giveway_yarn._fair.tree import Allocations
from giveway_yarn._fair.values import ELEMENTS
from giveway_yarn._files.keys import PREEMPTION
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.resource_types import RESOURCE_TYPES

PREFIX = "yarn.scheduler.fair."

ALLOCATION_FILE = PREFIX + "allocation.file"

GATE = PREFIX + "preemption.cluster-utilization-threshold"
GRACE = PREFIX + "waitTimeBeforeKill"
NEXT_CHECK = PREFIX + "waitTimeBeforeNextStarvationCheck"
MASTER_PREEMPTION = PREFIX + "am.preemption"
SIZE_BASED_WEIGHT = PREFIX + "sizebasedweight"
ASSIGN_MULTIPLE = PREFIX + "assignmultiple"
DYNAMIC_ASSIGN = PREFIX + "dynamic.max.assign"
MAX_ASSIGN = PREFIX + "max.assign"
NODE_OFFERS = PREFIX + "locality.threshold.node"
RACK_OFFERS = PREFIX + "locality.threshold.rack"
CONTINUOUS = PREFIX + "continuous-scheduling-enabled"
SLEEP = PREFIX + "continuous-scheduling-sleep-ms"
NODE_WAIT = PREFIX + "locality-delay-node-ms"
RACK_WAIT = PREFIX + "locality-delay-rack-ms"
RESERVABLE_NODES = PREFIX + "reservable-nodes"
HEARTBEAT = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"
INCREMENT_MULTIPLE = "yarn.scheduler.reservation-threshold.increment-multiple"
INCREMENTS = {
    "memory": "yarn.scheduler.increment-allocation-mb",
    "vcores": "yarn.scheduler.increment-allocation-vcores",
}

DEFAULT_NEXT_CHECK = 10_000

_OF_CLUSTER = {
    "grace": [GRACE],
    "dimensions": [RESOURCE_TYPES],
    "preemption": [PREEMPTION],
    "utilisation_gate": [GATE],
    "cool_down": [NEXT_CHECK, GRACE],
    "size_based_weight": [SIZE_BASED_WEIGHT],
    "containers_per_offer": [ASSIGN_MULTIPLE, MAX_ASSIGN],
    "half_node_per_offer": [DYNAMIC_ASSIGN],
    "node_offers": [NODE_OFFERS],
    "rack_offers": [RACK_OFFERS],
    "node_wait": [NODE_WAIT],
    "rack_wait": [RACK_WAIT],
    "reservable_nodes": [RESERVABLE_NODES],
    "reserve_from": [INCREMENT_MULTIPLE, *INCREMENTS.values()],
    "max_apps_of_users": [ELEMENTS["max_apps"].own],
}
INHERITED = ("threshold", "fair_timeout", "min_timeout")


@attrs.frozen
class FairKeys:
    """Returns Hadoop's keys or elements for a setting when it is called, the most relevant first."""

    properties: Properties
    allocations: Allocations

    def __call__(self, setting: Setting) -> Sequence[str]:
        if setting.plugin not in (None, "fair"):
            return []
        if setting.name == "spare_masters":
            own = f"{MASTER_PREEMPTION}.{setting.queue}"
            return [own if own in self.properties else MASTER_PREEMPTION]
        if setting.name in ELEMENTS:
            return self._elements(setting.name, setting.queue or "")
        return list(_OF_CLUSTER.get(setting.name, []))

    def _elements(self, name: str, path: str) -> list[str]:
        """Return the element that decides a setting, and if that is a default, the one to override it."""
        if name == "limit" and path not in self.allocations.queues:
            return self._written("child_limit", path.rpartition(".")[0]) or self._fallback(name)
        while name in INHERITED and path and not self._written(name, path):
            path = path.rpartition(".")[0]
        return self._written(name, path) or self._fallback(name)

    def _written(self, name: str, path: str) -> list[str]:
        queue = self.allocations.queues.get(path)
        return [queue.written[name].element.tag] if queue and name in queue.written else []

    def _fallback(self, name: str) -> list[str]:
        """Return the elements for a setting that the queue does not set."""
        own, default = ELEMENTS[name]
        if written := self.allocations.defaults.get(name):
            tags = [written.element.tag, own]
        else:
            tags = [default, own] if name in INHERITED else [own, default]
        return list(dict.fromkeys(filter(None, tags)))
