"""DRA devices as part of the nodes' capacity and of the pods' sizes."""

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import attrs

from giveway import Reason, Resource
from giveway_kubernetes._mapping.device_stock import IMPLICIT, DeviceStock
from giveway_kubernetes._objects.devices import (
    NO_POD,
    DeviceClaim,
    DeviceClass,
    DeviceId,
    DeviceRequest,
    DeviceSlice,
)
from giveway_kubernetes._objects.inventory import Inventory
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pod_rules import Reach, nowhere
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.resources import LARGEST_AMOUNT
from giveway_kubernetes._objects.storage import Site

Finding = Resource | Reach | str
"""Devices that a waiting pod adds to its size, the nodes that have them, or a doubt."""

_NO_DEVICES = Reason("devices", "the node does not have the devices that the pod claims")
_NOT_READY = nowhere(Reason("devices", "one of the pod's device claims, or its class, is missing"))


class Devices:
    """Charges each claim to one of its pods. An allocated claim that no running pod has shrinks its node."""

    def __init__(self, inventory: Inventory, kube_nodes: Collection[KubeNode], pods: Collection[Pod]) -> None:
        classes, slices, claims = inventory.device_classes, inventory.device_slices, inventory.device_claims
        self._is_blind = classes is None or slices is None or claims is None
        self.stock = (
            _stock_of((), ()) if self._is_blind else _stock_of(tuple(classes or ()), tuple(slices or ()))
        )
        present = {NO_POD, *(pod.uid for pod in pods)}
        self._claims = {claim.id: _as_it_will_be(claim, present) for claim in claims or ()}
        self._kube_nodes = kube_nodes
        self._users = defaultdict[str, list[Pod]](list)  # by claim; the first is charged
        for pod in sorted(pods, key=_charged_first):
            for name in filter(None, (*pod.claims.devices, pod.claims.extended)):
                self._users[f"{pod.namespace}/{name}"].append(pod)

        allocated = {device for claim in self._claims.values() for device in claim.devices or ()}
        charged = {
            device
            for name, users in self._users.items()
            if users[0].node and name in self._claims
            for device in self._claims[name].devices or ()
        }
        tainted = {device.id for device in self.stock.devices.values() if device.is_tainted}
        self._free = self.stock.devices.keys() - allocated - tainted
        self._counted = self._free | charged
        self._counted_on = self.stock.by_node(self._counted)
        self._findings: dict[tuple[tuple[DeviceRequest, ...], ...], list[Finding]] = {}

    def capacity_of(self, node: KubeNode) -> Resource:
        """Return a node's allocatable resources and its devices. Those of a device plugin count only once."""
        if node.name not in self._counted_on:
            return node.allocatable
        devices = self.stock.amount_of(self._counted_on[node.name])
        return node.allocatable + devices.only([name for name in devices if not node.allocatable[name]])

    def own_size(self, pod: Pod) -> Resource:
        """Return what a pod requests without claims, in the dimensions of the classes that serve it."""
        if not any(name.startswith(IMPLICIT) or name in self.stock.uncounted for name in pod.size):
            return pod.size
        amounts = Counter[str]()
        for name, amount in pod.size.items():
            amounts[self._dimension(name)] += amount
        return Resource({name: amount for name, amount in amounts.items() if not self._is_unknown(name)})

    def running_size(self, pod: Pod) -> Resource:
        """Return the size of a bound pod with the devices that are allocated to it."""
        claimed = self._allocated_to(pod, pod.claims.devices)
        return (self.own_size(pod) | self._allocated_to(pod, [pod.claims.extended])) + claimed

    def findings(self, pod: Pod) -> Iterator[Finding]:
        """Yield what follows for a waiting pod from the devices that it asks for."""
        for dimension in map(self._dimension, pod.size):
            if dimension in self.stock.doubts and dimension not in self._of_plugins:
                yield self.stock.doubts[dimension]
        requests: list[tuple[DeviceRequest, ...]] = []
        for name in pod.claims.devices:
            claim = self._claims.get(f"{pod.namespace}/{name}") if name else None
            if self._is_blind:
                yield "giveway cannot see the objects of DRA"
            elif claim is None or not claim.is_usable:
                yield _NOT_READY
            elif claim.devices is not None:
                yield from _reach_of(claim)
            elif self._users[claim.id][0].uid != pod.uid:
                yield "it shares a device claim with another pod that waits"
            else:
                requests += claim.requests
                if claim.has_constraints:
                    yield "its device claim has constraints"
        if key := tuple(requests):
            if key not in self._findings:
                self._findings[key] = list(self._for_requests(key))
            yield from self._findings[key]

    @functools.cached_property
    def _of_plugins(self) -> set[str]:
        return {name for node in self._kube_nodes for name in node.allocatable}

    def _is_unknown(self, dimension: str) -> bool:
        return dimension in self.stock.uncounted and dimension not in self._of_plugins

    def _dimension(self, resource: str) -> str:
        if not resource.startswith(IMPLICIT):
            return resource
        return self.stock.dimensions.get(resource.removeprefix(IMPLICIT), resource)

    def _allocated_to(self, pod: Pod, names: Iterable[str | None]) -> Resource:
        claims = (self._claims.get(f"{pod.namespace}/{name}") for name in filter(None, names))
        own = [claim for claim in claims if claim and self._users[claim.id][0].uid == pod.uid]
        return self.stock.amount_of({device for claim in own for device in claim.devices or ()})

    def _for_requests(self, requests: Sequence[Sequence[DeviceRequest]]) -> Iterator[Finding]:
        wanted = Counter[frozenset[DeviceId]]()  # how many are wanted out of each set of devices
        for alternatives in requests:
            request = next(filter(self._can_be_met_now, alternatives), alternatives[0])
            if len(alternatives) > 1 or request.count is None:
                yield "its device claim has alternatives, or asks for all devices"
            dimension = self.stock.dimensions.get(request.device_class)
            if dimension is None:
                yield _NOT_READY
                continue
            if dimension in self.stock.doubts:
                yield self.stock.doubts[dimension]
            if dimension in self.stock.uncounted:
                continue
            devices = self.stock.selected(dimension, request.selectors)
            if devices is None:
                yield "giveway cannot evaluate the selectors of its device claim"
                devices = self.stock.members[dimension]
            fewest = min(self.stock.count_by_node(devices).values(), default=1)
            count = min(request.count or fewest, LARGEST_AMOUNT)
            wanted[devices] += count
            # A device of a narrow class is also taken from each class that has all of them.
            wider = [name for name, members in self.stock.members.items() if devices and devices <= members]
            yield Resource(dict.fromkeys(wider or [dimension], count))
        if wanted:
            nodes = set(self._nodes_with(wanted))
            yield Reach(repr(requests), lambda node: node.name in nodes, _NO_DEVICES)

    def _can_be_met_now(self, request: DeviceRequest) -> bool:
        dimension = self.stock.dimensions.get(request.device_class, "")
        if dimension not in self.stock.members:
            return False
        free = self._free.intersection(self.stock.selected(dimension, request.selectors) or ())
        return max(self.stock.count_by_node(free).values(), default=0) >= (request.count or 1)

    def _nodes_with(self, wanted: Counter[frozenset[DeviceId]]) -> Iterator[str]:
        """Yield the nodes on which room in the dimensions is sure to mean that the devices are free."""
        for name, here in self._counted_on.items():
            if name and all(self._has_enough(here, devices, wanted) for devices in wanted):
                yield name

    def _has_enough(
        self, here: set[DeviceId], devices: frozenset[DeviceId], wanted: Counter[frozenset[DeviceId]]
    ) -> bool:
        suitable = here & devices
        count = sum(count for others, count in wanted.items() if others is devices or suitable & others)
        # If only some devices of a class suit the pod, an eviction might free the wrong ones.
        is_whole_class = any(
            devices <= members and suitable == here & members for members in self.stock.members.values()
        )
        return len(suitable if is_whole_class else suitable & self._free) >= count


@functools.lru_cache(maxsize=1)
def _stock_of(classes: tuple[DeviceClass, ...], slices: tuple[DeviceSlice, ...]) -> DeviceStock:
    """Return the stock of these objects. They seldom change, so the last one is kept."""
    return DeviceStock(classes, slices)


def _as_it_will_be(claim: DeviceClaim, present: set[str]) -> DeviceClaim:
    """Free the devices of a claim whose pods have all gone, as Kubernetes is about to do.

    Until it has, the room of a victim would seem lost, and another victim would be picked.
    """
    if claim.reserved_for and present.isdisjoint(claim.reserved_for):
        return attrs.evolve(claim, devices=None, terms=())
    return claim


def _reach_of(claim: DeviceClaim) -> Iterator[Reach]:
    if claim.terms:
        yield Reach(repr(claim.terms), Site(claim.terms).includes, _NO_DEVICES)


def _charged_first(pod: Pod) -> tuple[bool, bool, int, float, str]:
    """Rank the pods that share a claim, with the one first that is likely to keep it longest."""
    return pod.node is None, pod.stopping is not None, -pod.priority, pod.created, pod.name
