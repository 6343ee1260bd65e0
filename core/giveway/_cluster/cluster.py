"""What is true now: nodes, apps and containers."""

import itertools
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, TypeVar

from giveway._base.errors import InputError, describe, did_you_mean, nested_in
from giveway._base.frozen import EMPTY, replaced
from giveway._cluster.ledger import Ledger
from giveway._model.entities import App, Container, Node, Request, names
from giveway._model.resource import Resource
from giveway._model.start import Start
from giveway._model.usage import UNUSED, Usage

Value = TypeVar("Value", Node, App, Container)

_id_of = operator.attrgetter("id")


class ClusterView:
    """A cluster as plugins see it: it can only be read.

    Mappings are by id. The order of anything here is the host's, so sort where order matters.
    """

    __slots__ = ("_ledger",)

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @property
    def nodes(self) -> Mapping[str, Node]:
        """All nodes, by id."""
        return MappingProxyType(self._ledger.nodes)

    @property
    def apps(self) -> Mapping[str, App]:
        """All apps, by id."""
        return MappingProxyType(self._ledger.apps)

    @property
    def containers(self) -> Mapping[str, Container]:
        """All containers, by id."""
        return MappingProxyType(self._ledger.containers)

    @property
    def asking(self) -> Mapping[str, App]:
        """The apps that ask for at least one more container."""
        return MappingProxyType(self._ledger.asking)

    @property
    def asking_by_leaf(self) -> Mapping[str, Sequence[App]]:
        """The asking apps of each leaf, by falling priority, then by submission, then by id."""
        return MappingProxyType(self._ledger.asking_by_leaf)

    @property
    def holding(self) -> Collection[str]:
        """The ids of the apps that have a container, even a reserved one."""
        return self._ledger.containers_by_app.keys()

    @property
    def reservations(self) -> Mapping[str, Container]:
        """The containers that keep a place but do not run yet."""
        return MappingProxyType(self._ledger.reservations)

    @property
    def partitions(self) -> Mapping[str, Resource]:
        """The capacity of each partition that has nodes, but for idle room on those not schedulable."""
        return MappingProxyType(self._ledger.capacity)

    @property
    def shared_partitions(self) -> frozenset[str]:
        """The partitions whose idle room may be borrowed by requests for the default one."""
        return self._ledger.shared_partitions

    def nodes_in(self, partition: str) -> Collection[Node]:
        """Return the nodes of a partition."""
        return self._ledger.nodes_by_partition.get(partition, EMPTY).values()

    def nodes_with_room(self, size: Resource, partition: str) -> list[tuple[Resource, Collection[Node]]]:
        """Return the nodes on which a size is free, held or not, in groups that have the same free room."""
        if partition in self._ledger.largest_rooms and not self.has_room_for(size, partition):
            return []
        groups = self._ledger.nodes_by_room.items()
        return [
            (free, nodes.values()) for (name, free), nodes in groups if name == partition and size.fits(free)
        ]

    def has_room_for(self, size: Resource, partition: str) -> bool:
        """Say whether a size is free, held or not, on any node of a partition."""
        ledger = self._ledger
        if (largest := ledger.largest_rooms.get(partition)) is not None:
            return any(map(size.fits, largest))
        for name, free in ledger.nodes_by_room:
            if name == partition and size.fits(free):
                return True
        ledger.find_largest_rooms(partition)
        return False

    def sizes_asked_in(self, queue: str) -> Collection[Resource]:
        """Return the distinct sizes that the apps in and below a queue ask for."""
        return self._ledger.sizes_asked.get(queue, EMPTY).keys()

    def apps_in(self, queue: str) -> Collection[App]:
        """Return the apps of a leaf."""
        return self._ledger.apps_by_queue.get(queue, EMPTY).values()

    def containers_of(self, app: str) -> Collection[Container]:
        """Return an app's containers, reserved ones too."""
        return self._ledger.containers_by_app.get(app, EMPTY).values()

    def containers_on(self, node: str) -> Collection[Container]:
        """Return a node's containers, reserved ones too."""
        return self._ledger.containers_by_node.get(node, EMPTY).values()

    def app_of(self, container: Container) -> App:
        """Return the app that owns a container."""
        return self._ledger.apps[container.app]

    def partition_of(self, container: Container) -> str:
        """Return the partition in which a container counts: that of its node."""
        return self._ledger.nodes[container.node].partition

    def free(self, node: str) -> Resource:
        """Return a node's capacity less what runs on it. It is negative on an overfull node."""
        return self._ledger.free[node]

    def locality(self, request: Request, node: str) -> Literal["node", "rack", "any"]:
        """Say whether a node is one that a request prefers, or in a rack of its own or of one of those."""
        if node in request.nodes:
            return "node"
        nodes = self._ledger.nodes
        racks = {*request.racks, *(nodes[name].rack for name in request.nodes if name in nodes)}
        return "rack" if nodes[node].rack in racks else "any"

    def queue_usage(self, queue: str, partition: str = "") -> Usage:
        """Return the totals of a queue at any level. A container counts in the partition of its node."""
        return self._ledger.usage.get(("queue", queue, partition), UNUSED)

    def user_usage(self, queue: str, user: str, partition: str = "") -> Usage:
        """Return the totals of one user in one leaf."""
        return self._ledger.usage.get(("user", queue, user, partition), UNUSED)

    def app_usage(self, app: str, partition: str = "") -> Usage:
        """Return the totals of one app."""
        return self._ledger.usage.get(("app", app, partition), UNUSED)


def ledger_of(cluster: ClusterView) -> Ledger:
    """Return the indexes that a cluster hides from hosts and plugins."""
    return cluster._ledger  # noqa: SLF001


class Cluster(ClusterView):
    """A ledger of nodes, apps and containers. Build one for every round, or keep one current.

    It accepts what is true, such as an overfull node. A bad update is refused whole.
    """

    __slots__ = ()

    def __init__(
        self,
        nodes: Iterable[Node] = (),
        apps: Iterable[App] = (),
        containers: Iterable[Container] = (),
        *,
        shared_partitions: Iterable[str] = (),
    ) -> None:
        super().__init__(Ledger(frozenset(names(shared_partitions))))
        self.put(*nodes, *apps, *containers)

    def put(self, *values: Node | App | Container) -> None:
        """Add values, or replace those with their ids: so an app moves, or a container is resized."""
        ledger = self._ledger
        nodes, apps, containers = _split_by_type(values)
        if len(values) > 1:
            _refuse_repeats(nodes, "nodes")
            _refuse_repeats(apps, "apps")
            _refuse_repeats(containers, "containers")
        if containers:
            _refuse_unknown(containers, "app", ledger.apps, apps)
            _refuse_unknown(containers, "node", ledger.nodes, nodes)

        for node in nodes:
            ledger.put_node(node)
        for app in apps:
            ledger.put_app(app)
        if containers:
            ledger.put_containers(containers)

    def remove(self, *values: Node | App | Container) -> None:
        """Remove the values with these ids, if present. A node or an app takes its containers along."""
        ledger = self._ledger
        nodes, apps, containers = _split_by_type(values)
        if containers:
            known = ledger.containers
            ledger.remove_containers(
                {gone.id: known[gone.id] for gone in containers if gone.id in known}.values()
            )
        for app in apps:
            if app.id in ledger.apps:
                ledger.remove_app(ledger.apps[app.id])
        for node in nodes:
            if node.id in ledger.nodes:
                ledger.remove_node(ledger.nodes[node.id])

    def start(self, start: Start, now: float) -> Sequence[Container]:
        """Record a start: lower its requests, and add and return its containers, with ids such as `etl/7`."""
        ledger = self._ledger
        for place in start.places:
            if place.app not in ledger.apps or place.node not in ledger.nodes:
                raise InputError(f"{describe(start.app)} or one of its nodes has left the cluster")
        return record_start(ledger, start, now)


def record_start(ledger: Ledger, start: Start, now: float) -> list[Container]:
    """Add the containers of a start to a ledger, lower the app's requests, and return the containers."""
    app, containers = ledger.apps[start.app], []
    number = len(ledger.containers_by_app.get(app.id, ()))
    counts = {request.id: request.count for request in app.requests}
    is_as_asked = len(ledger.nodes_by_partition) == 1
    for place in start.places:
        request = place.request
        counts[request.id] -= place.count
        is_borrowing = request.partition != ledger.nodes[place.node].partition
        is_as_asked &= not is_borrowing and request in app.requests
        for _ in range(place.count):
            number += 1
            while (name := f"{app.id}/{number}") in ledger.containers:
                number += 1
            container = Container(
                name,
                app.id,
                place.node,
                request.size,
                started=now,
                priority=request.priority,
                master=request.master,
                partition=request.partition if is_borrowing else None,
                reserved=start.reserve,
                labels=request.labels,
            )
            containers.append(container)
    if start.reserve or not containers:
        ledger.add_containers(containers)
        return containers
    if min(counts.values()) < 0:
        raise InputError(f"{describe(app.id)} asks for fewer containers than would start")
    requests = [
        each if each.count == counts[each.id] else replaced(each, count=counts[each.id])
        for each in app.requests
    ]
    lowered = replaced(app, requests=tuple(requests))
    if is_as_asked:
        ledger.start(lowered, containers)
    else:
        ledger.put_app(lowered)
        ledger.add_containers(containers)
    return containers


def _split_by_type(values: Iterable[object]) -> tuple[list[Node], list[App], list[Container]]:
    nodes, apps, containers = [], [], []
    for value in values:
        if isinstance(value, Container):
            containers.append(value)
        elif isinstance(value, App):
            apps.append(value)
        elif isinstance(value, Node):
            nodes.append(value)
        else:
            raise InputError(f"expected a Node, an App or a Container, found {describe(value)}")
    return nodes, apps, containers


def _refuse_repeats(values: list[Value], kind: str) -> None:
    if len(values) < 2 or len(set(map(_id_of, values))) == len(values):
        return
    positions: dict[str, int] = {}
    for position, value in enumerate(values):
        if (first := positions.setdefault(value.id, position)) != position:
            cause = f"the id {describe(value.id)} is already that of {kind}[{first}]"
            raise nested_in(InputError(cause), kind, position, "id")


def _refuse_unknown(
    containers: list[Container], field: str, old: Mapping[str, Value], new: list[Value]
) -> None:
    """Refuse the first container whose app or node is neither among the old nor among the new."""
    names = list(map(operator.attrgetter(field), containers))
    unknown = set(itertools.filterfalse(old.__contains__, names)).difference(map(_id_of, new))
    if not unknown:
        return
    position, name = next((position, name) for position, name in enumerate(names) if name in unknown)
    cause = f"container {describe(containers[position].id)} names the unknown {field} {describe(name)}"
    cause += did_you_mean(name, [*old, *map(_id_of, new)])
    raise nested_in(InputError(cause), "containers", position, field)
