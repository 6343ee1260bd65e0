"""The indexes and running totals behind a cluster. Its callers have checked every update."""

import bisect
import copy
import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

import attrs

from giveway._model.entities import App, Container, Node, lineage
from giveway._model.resource import Resource
from giveway._model.usage import UNUSED, Account, Usage, accounts, total_of, usage_of

K = TypeVar("K")
M = TypeVar("M")
T = TypeVar("T")
Groups = dict[str, dict[str, T]]

_FEW_ROOMS = 32

_counted_as = operator.attrgetter("app", "node", "size", "master", "reserved")


def sort_key(app: App) -> tuple[int, float, str]:
    """Order apps by falling priority, then by submission, then by id."""
    return -app.priority, app.submitted, app.id


@attrs.define
class Ledger:
    """The nodes, apps and containers by id, with indexes and totals that each update keeps current."""

    shared_partitions: frozenset[str]
    nodes: dict[str, Node] = attrs.Factory(dict)
    apps: dict[str, App] = attrs.Factory(dict)
    containers: dict[str, Container] = attrs.Factory(dict)

    asking: dict[str, App] = attrs.Factory(dict)
    asking_by_leaf: dict[str, list[App]] = attrs.Factory(dict)  # sorted by `sort_key`
    sizes_asked: dict[str, dict[Resource, int]] = attrs.Factory(dict)  # by queue
    reservations: dict[str, Container] = attrs.Factory(dict)
    stopping: dict[str, Container] = attrs.Factory(dict)
    nodes_by_partition: Groups[Node] = attrs.Factory(dict)
    nodes_by_room: dict[tuple[str, Resource], dict[str, Node]] = attrs.Factory(dict)  # partition, free
    # By partition, the free rooms that no other contains. Any change of free room empties it.
    largest_rooms: dict[str, list[Resource]] = attrs.Factory(dict)
    apps_by_queue: Groups[App] = attrs.Factory(dict)
    containers_by_app: Groups[Container] = attrs.Factory(dict)
    containers_by_node: Groups[Container] = attrs.Factory(dict)

    capacity: dict[str, Resource] = attrs.Factory(dict)
    free: dict[str, Resource] = attrs.Factory(dict)
    usage: dict[Account, Usage] = attrs.Factory(dict)

    # In a fork that has been written to, the ids of the groups that it has copied. Otherwise None.
    _copied: set[int] | None = None
    _schedulable: tuple[Node, ...] | None = None

    def fork(self) -> "Ledger":
        """Return a ledger with the same contents. Call its `detach` before changing it."""
        return Ledger(self.shared_partitions, *_indexes(self))

    def detach(self) -> None:
        """Let a fork be changed without changing its original. Groups are copied when first written to."""
        if self._copied is None:
            self._copied = set()
            for name in _INDEX_NAMES:
                setattr(self, name, getattr(self, name).copy())

    def schedulable_nodes(self) -> tuple[Node, ...]:
        """Return the nodes on which containers may start, by id."""
        if self._schedulable is None:
            self._schedulable = tuple(node for _, node in sorted(self.nodes.items()) if node.schedulable)
        return self._schedulable

    def find_largest_rooms(self, partition: str) -> None:
        """Fill in `largest_rooms` for a partition, if there are so many rooms that this pays."""
        if len(self.nodes_by_room) > _FEW_ROOMS:
            rooms = [free.positive() for name, free in self.nodes_by_room if name == partition]
            largest: list[Resource] = []
            for room in sorted(rooms, key=lambda room: -sum(room.values())):
                if not any(map(room.fits, largest)):
                    largest.append(room)
            self.largest_rooms[partition] = largest

    def put_node(self, node: Node) -> None:
        """Add or replace a node. If its partition changes, its containers count in the new one."""
        old = self.nodes.get(node.id)
        residents = self.containers_by_node.get(node.id, {}).values()
        relabelled = residents if old and old.partition != node.partition else ()
        self._count_containers(relabelled, -1)
        used = self._unindex_node(old) if old else Resource()
        self.nodes[node.id] = node
        self._writable_group(self.nodes_by_partition, node.partition)[node.id] = node
        self._set_free(node, node.capacity - used)
        self._schedulable = None
        self.capacity[node.partition] = self._usable(node) + self.capacity.get(node.partition, Resource())
        self._count_containers(relabelled, +1)

    def remove_node(self, node: Node) -> None:
        """Remove a node and its containers."""
        self.remove_containers(list(self.containers_by_node.get(node.id, {}).values()))
        self._unindex_node(node)

    def put_app(self, app: App) -> None:
        """Add or replace an app. If its queue or user changes, its containers count for the new one."""
        old = self.apps.get(app.id)
        if old is not None and (old.queue != app.queue or old.user != app.user):
            owned = list(self.containers_by_app.get(app.id, {}).values())
            self._count_containers(owned, -1)
            self._unindex_app(old)
            self.put_app(app)
            self._count_containers(owned, +1)
            return
        if old is not None and app.id in self.asking:
            self._stop_asking(old)
            self._count_requests(old, -1)
        self._replace_app(app)
        self._count_requests(app, +1)

    def start(self, lowered: App, containers: Sequence[Container]) -> None:
        """Add an app's new running containers, and replace it with one that asks for as much less.

        They are in the one partition in which they were asked for, so each total changes only once.
        """
        self._stop_asking(self.asking[lowered.id])
        self._replace_app(lowered)
        change = usage_of(containers)
        partition = self.nodes[containers[0].node].partition
        self._count(lowered, partition, Usage(change.used, change.masters, asked=change.used * -1), +1)
        self._index_containers(containers)

    def remove_app(self, app: App) -> None:
        """Remove an app and its containers."""
        if owned := self.containers_by_app.get(app.id):
            self.remove_containers(list(owned.values()))
        self._unindex_app(app)

    def put_containers(self, containers: Collection[Container]) -> None:
        """Add or replace containers."""
        known, changed, added = self.containers, [], []
        for new in containers if known else ():
            old = known.get(new.id)
            if old is not None and _counted_as(old) == _counted_as(new):
                self._refresh(new)  # most updates are of a time, which changes no total
                continue
            added.append(new)
            if old is not None:
                changed.append(old)
        if not known:
            added = list(containers)
        if changed:
            self.remove_containers(changed)
        if added:
            self.add_containers(added)

    def add_containers(self, containers: Collection[Container]) -> None:
        """Add containers whose ids are new."""
        for app, batch in self._index_containers(containers).items():
            self._count_owned(app, batch.values(), +1)

    def remove_containers(self, containers: Collection[Container]) -> None:
        """Remove containers that are in the ledger."""
        by_app, by_node = _grouped(containers)
        for container in containers:
            del self.containers[container.id]
            self._remove_member(self.containers_by_app, container.app, container.id)
            self._remove_member(self.containers_by_node, container.node, container.id)
            self.reservations.pop(container.id, None)
            self.stopping.pop(container.id, None)
        for app, batch in by_app.items():
            self._count_owned(app, batch.values(), -1)
        for node, batch in by_node.items():
            self._count_on_node(node, batch.values(), -1)

    def _index_containers(self, containers: Collection[Container]) -> Groups[Container]:
        """Put new containers in the indexes and on their nodes, and return them by app."""
        by_app, by_node = _grouped(containers)
        for container in containers:
            self.containers[container.id] = container
        for app, batch in by_app.items():
            self._merge(self.containers_by_app, app, batch)
        for node, batch in by_node.items():
            self._merge(self.containers_by_node, node, batch)
            self._count_on_node(node, batch.values(), +1)
        self._index_by_status(containers)
        return by_app

    def _refresh(self, container: Container) -> None:
        """Replace a container with one that counts the same."""
        name = container.id
        self.containers[name] = container
        self._writable_group(self.containers_by_app, container.app)[name] = container
        self._writable_group(self.containers_by_node, container.node)[name] = container
        if self.stopping or container.reserved or container.stopping is not None:
            self.stopping.pop(name, None)
            self._index_by_status([container])

    def _index_by_status(self, containers: Iterable[Container]) -> None:
        for container in containers:
            if container.reserved:
                self.reservations[container.id] = container
            elif container.stopping is not None:
                self.stopping[container.id] = container

    def _unindex_node(self, node: Node) -> Resource:
        """Take a node out of the indexes, and return what is used on it."""
        del self.nodes[node.id]
        self._remove_member(self.nodes_by_partition, node.partition, node.id)
        self.capacity[node.partition] -= self._usable(node)
        if node.partition not in self.nodes_by_partition:
            del self.capacity[node.partition]
        self._remove_member(self.nodes_by_room, (node.partition, self.free[node.id]), node.id)
        self._schedulable = None
        self.largest_rooms.clear()
        return node.capacity - self.free.pop(node.id)

    def _unindex_app(self, app: App) -> None:
        del self.apps[app.id]
        self._remove_member(self.apps_by_queue, app.queue, app.id)
        if app.id in self.asking:
            self._stop_asking(app)
            self._count_requests(app, -1)

    def _replace_app(self, app: App) -> None:
        """Put an app in the indexes, in which no earlier one with its id is still asking."""
        self.apps[app.id] = self._writable_group(self.apps_by_queue, app.queue)[app.id] = app
        for request in app.requests:
            if request.count:
                self._start_asking(app)
                break

    def _start_asking(self, app: App) -> None:
        self.asking[app.id] = app
        asking = self.asking_by_leaf[app.queue] = self._writable_copy(self.asking_by_leaf.get(app.queue, []))
        bisect.insort(asking, app, key=sort_key)
        self._count_sizes(app, +1)

    def _stop_asking(self, app: App) -> None:
        del self.asking[app.id]
        asking = self.asking_by_leaf[app.queue]
        if len(asking) == 1:
            del self.asking_by_leaf[app.queue]
        else:
            asking = self.asking_by_leaf[app.queue] = self._writable_copy(asking)
            del asking[bisect.bisect_left(asking, sort_key(app), key=sort_key)]
        self._count_sizes(app, -1)

    def _writable_copy(self, part: T) -> T:
        return part if self._copied is None else copy.copy(part)

    def _writable_group(self, groups: dict[K, dict[M, T]], key: K) -> dict[M, T]:
        """Return a group that may be changed."""
        group = groups.get(key)
        if group is None:
            group = groups[key] = {}
        elif self._copied is None or id(group) in self._copied:
            return group
        else:
            group = groups[key] = group.copy()
        if self._copied is not None:
            self._copied.add(id(group))
        return group

    def _merge(self, groups: Groups[T], key: str, batch: dict[str, T]) -> None:
        if groups.setdefault(key, batch) is not batch:
            self._writable_group(groups, key).update(batch)

    def _remove_member(self, groups: dict[K, dict[str, T]], key: K, member: str) -> None:
        group = self._writable_group(groups, key)
        del group[member]
        if not group:
            del groups[key]

    def _count_containers(self, containers: Collection[Container], sign: int) -> None:
        by_app, _ = _grouped(containers)
        for app, batch in by_app.items():
            self._count_owned(app, batch.values(), sign)

    def _count_owned(self, app: str, containers: Collection[Container], sign: int) -> None:
        if len(self.nodes_by_partition) == 1:
            self._count(self.apps[app], next(iter(self.nodes_by_partition)), usage_of(containers), sign)
            return
        by_partition = defaultdict(list)
        for container in containers:
            by_partition[self.nodes[container.node].partition].append(container)
        for partition, batch in by_partition.items():
            self._count(self.apps[app], partition, usage_of(batch), sign)

    def _count_on_node(self, name: str, containers: Collection[Container], sign: int) -> None:
        node, before = self.nodes[name], self.free[name]
        change = total_of([each.size for each in containers if not each.reserved])
        after = before - change if sign > 0 else before + change
        self._remove_member(self.nodes_by_room, (node.partition, before), name)
        self._set_free(node, after)
        if not node.schedulable:
            self.capacity[node.partition] += before.positive() - after.positive()

    def _set_free(self, node: Node, free: Resource) -> None:
        self.free[node.id] = free
        self.largest_rooms.clear()
        self._writable_group(self.nodes_by_room, (node.partition, free))[node.id] = node

    def _usable(self, node: Node) -> Resource:
        """Return what a node adds to its partition. Idle room on which nothing may start does not count."""
        return node.capacity if node.schedulable else node.capacity - self.free[node.id].positive()

    def _count_requests(self, app: App, sign: int) -> None:
        for request in app.requests:
            if request.count:
                self._count(app, request.partition, Usage(asked=request.size * request.count), sign)

    def _count_sizes(self, app: App, sign: int) -> None:
        for request in app.requests:
            if request.count:
                self._count_size(request.size, lineage(app.queue), sign)

    def _count_size(self, size: Resource, queues: Iterable[str], sign: int) -> None:
        """Count a request for a size in a leaf. A parent counts its children that have any."""
        for queue in queues:
            sizes = self._writable_group(self.sizes_asked, queue)
            count = sizes[size] = sizes.get(size, 0) + sign
            if not count:
                del sizes[size]
                if not sizes:
                    del self.sizes_asked[queue]
            elif count > 1 or sign < 0:
                return

    def _count(self, app: App, partition: str, change: Usage, sign: int) -> None:
        usage = self.usage
        for account in accounts(app, partition):
            total = usage.get(account, UNUSED) + change if sign > 0 else usage.get(account, UNUSED) - change
            if total is UNUSED:
                usage.pop(account, None)
            else:
                usage[account] = total


def _grouped(containers: Iterable[Container]) -> tuple[Groups[Container], Groups[Container]]:
    """Return containers by app, and by node."""
    by_app: Groups[Container] = defaultdict(dict)
    by_node: Groups[Container] = defaultdict(dict)
    for container in containers:
        by_app[container.app][container.id] = by_node[container.node][container.id] = container
    return by_app, by_node


_INDEX_NAMES = [field.name for field in attrs.fields(Ledger) if field.default == attrs.Factory(dict)]
_indexes = operator.attrgetter(*_INDEX_NAMES)
