"""Which DRA devices there are, and the dimensions in which each counts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from giveway import Resource
from giveway_kubernetes._objects.device_selectors import is_too_costly, selects_device
from giveway_kubernetes._objects.devices import Device, DeviceClass, DeviceId, DeviceSlice

# Kubernetes' own name for a class's devices as an extended resource.
IMPLICIT = "deviceclass.resource.kubernetes.io/"
_MOST_ANSWERS = 1024  # a stock outlasts many claims


class DeviceStock:
    """The devices of each class. A class is a dimension, and a device counts in every class that has it.

    Attributes:
        dimensions: The dimension of each class: its extended resource, or else its implicit name.
        members: The devices of each dimension that belong to a node.
        doubts: Why the count of a dimension does not say whether a pod will get its devices.
        uncounted: The dimensions with devices that cannot be counted at all.
    """

    def __init__(self, classes: Collection[DeviceClass], slices: Sequence[DeviceSlice]) -> None:
        self.devices = {device.id: device for device in _current_devices(slices)}
        self.dimensions = _dimensions(classes)
        self.members: dict[str, frozenset[DeviceId]] = {}
        self.doubts: dict[str, str] = {}
        self.uncounted: set[str] = set()
        self._answers: dict[tuple[str, tuple[str, ...]], frozenset[DeviceId] | None] = {}
        for device_class in classes:
            self._count(device_class)

    def amount_of(self, devices: Collection[DeviceId]) -> Resource:
        return Resource({name: len(members.intersection(devices)) for name, members in self.members.items()})

    def by_node(self, devices: Iterable[DeviceId]) -> defaultdict[str | None, set[DeviceId]]:
        grouped = defaultdict(set)
        for device in devices:
            if device in self.devices:
                grouped[self.devices[device].node].add(device)
        return grouped

    def count_by_node(self, devices: Iterable[DeviceId]) -> Counter[str | None]:
        return Counter(self.devices[device].node for device in devices)

    def selected(self, dimension: str, selectors: tuple[str, ...]) -> frozenset[DeviceId] | None:
        """Return the devices of a dimension that some expressions select, or None if that is not known."""
        if not selectors:
            return self.members[dimension]
        if len(self._answers) > _MOST_ANSWERS:
            self._answers.clear()
        if (dimension, selectors) not in self._answers:
            members = self.members[dimension]
            is_refused = is_too_costly(selectors, [self.devices[device] for device in members])
            self._answers[dimension, selectors] = None if is_refused else self._select(members, selectors)
        return self._answers[dimension, selectors]

    def _select(self, among: Iterable[DeviceId], selectors: tuple[str, ...]) -> frozenset[DeviceId] | None:
        found = set()
        for device in among:
            answer = selects_device(selectors, self.devices[device])
            if answer is None:
                return None
            if answer:
                found.add(device)
        return frozenset(found)

    def _count(self, device_class: DeviceClass) -> None:
        name, dimension = device_class.name, self.dimensions[device_class.name]
        found = self._select(self.devices, device_class.selectors)
        if found is None:
            self.doubts[dimension] = f"giveway cannot evaluate the selectors of the DeviceClass {name}"
            self.uncounted.add(dimension)
        elif any(self.devices[device].node is None for device in found):
            self.doubts[dimension] = f"devices of the DeviceClass {name} are shared by nodes or by claims"
            self.uncounted.add(dimension)
        else:
            self.members[dimension] = found
            if any(self.devices[device].overlaps for device in found):
                self.doubts[dimension] = f"devices of the DeviceClass {name} are cut from the same hardware"


def _current_devices(slices: Sequence[DeviceSlice]) -> Iterator[Device]:
    latest: dict[tuple[str, str], int] = {}
    for each in slices:
        latest[each.pool] = max(each.generation, latest.get(each.pool, 0))
    return (device for each in slices if each.generation == latest[each.pool] for device in each.devices)


def _dimensions(classes: Iterable[DeviceClass]) -> dict[str, str]:
    """Name each class's dimension. Of several with one extended resource, the newest has it."""
    dimensions: dict[str, str] = {}
    for each in sorted(classes, key=lambda each: (-each.created, each.name)):
        is_free = each.resource not in dimensions.values()
        dimensions[each.name] = each.resource if each.resource and is_free else IMPLICIT + each.name
    return dimensions
