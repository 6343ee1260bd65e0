"""What could fit in free room, and where. With these tests, placement passes quickly over a long backlog."""

import bisect
import functools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence

from giveway import Node, Resource, Start
from giveway.plugin import ClusterView
from giveway_capacity._arithmetic.exact import NOTHING

_MANY = 10**15

_id_of = operator.attrgetter("id")

_Entry = tuple[float, list[tuple[str, int]], str]  # a node's share of free room, that room, and its id


class FreeRoom:
    """The free room on the offered nodes of one partition, held or not, as starts use it up."""

    def __init__(self, cluster: ClusterView, partition: str, offered: Sequence[Node]) -> None:
        self._cluster = cluster
        self._partition = partition
        self._offered = {node.id: node for node in offered}
        self._counts: dict[Resource, int] = {}
        self._sorted: dict[frozenset[str], _SortedNodes] = {}  # by the dimensions of a size

    def fits(self, size: Resource) -> bool:
        """Say whether a size is free on any node."""
        return next(self.fullest_first(size), None) is not None

    def most(self, size: Resource) -> int:
        """Return at least the number of containers of a size that would fit."""
        count = self._counts.get(size)
        if count is None:
            count = 0
            for free, nodes in self._cluster.nodes_with_room(size, self._partition):
                count += size.times_in(free, _MANY) * len(nodes)
            self._counts[size] = count
        return count

    def count_again(self) -> None:
        """Make `most` exact again."""
        self._counts.clear()

    def fullest_first(self, size: Resource) -> Iterator[Node]:
        """Yield the nodes that have room for a size, from the one with the least room on."""
        dimensions = frozenset(size.keys())
        nodes = self._sorted.get(dimensions)
        if nodes is None:
            nodes = _SortedNodes(self._cluster, self._partition, self._offered, dimensions)
            self._sorted[dimensions] = nodes
        return map(self._offered.__getitem__, nodes.with_room_for(size))

    def note_start(self, start: Start) -> None:
        """Note that the engine has counted a start."""
        for nodes in self._sorted.values():
            for place in start.places:
                nodes.update(place.node)


class _SortedNodes:
    """The nodes that have room for something that is asked, by their free room in some dimensions."""

    def __init__(
        self, cluster: ClusterView, partition: str, offered: Mapping[str, Node], dimensions: frozenset[str]
    ) -> None:
        self._cluster = cluster
        self._scale = cluster.partitions[partition].only(dimensions)
        asked = [size for size in cluster.sizes_asked_in("root") if size.keys() >= dimensions]
        self._least = functools.reduce(operator.and_, asked).only(dimensions)
        self._entries: dict[str, _Entry] = {}
        groups: Iterable[tuple[Resource, Iterable[Node]]]
        if len(offered) == 1:  # as on a heartbeat
            own = (
                (cluster.free(name), node) for name, node in offered.items() if node.partition == partition
            )
            groups = [(free, [node]) for free, node in own if self._least.fits(free)]
        else:
            groups = cluster.nodes_with_room(self._least, partition)
        for free, nodes in groups:
            share, amounts = free.dominant_share(self._scale), sorted(free.items())
            for node in nodes:
                if node.id in offered:
                    self._entries[node.id] = share, amounts, node.id
        self._order = sorted(self._entries.values())

    def with_room_for(self, size: Resource) -> Iterator[str]:
        """Yield the ids of the nodes on which a size is free, in order."""
        order, free = self._order, self._cluster.free
        for position in range(bisect.bisect_left(order, (size.dominant_share(self._scale),)), len(order)):
            if size.fits(free(order[position][2])):
                yield order[position][2]

    def update(self, node: str) -> None:
        """Move a node to where it belongs, now that it has less room."""
        if entry := self._entries.pop(node, None):
            del self._order[bisect.bisect_left(self._order, entry)]
            free = self._cluster.free(node)
            if self._least.fits(free):
                entry = self._entries[node] = free.dominant_share(self._scale), sorted(free.items()), node
                bisect.insort(self._order, entry)


def fullest_once(
    cluster: ClusterView, size: Resource, partition: str, offered: Sequence[Node]
) -> Iterator[Node]:
    """Do as `FreeRoom.fullest_first` for a round with one start, which reads only the first few nodes."""
    groups = cluster.nodes_with_room(size, partition)
    if len(groups) > 1:
        scale = cluster.partitions[partition].only(size)
        groups.sort(key=lambda group: (group[0].dominant_share(scale), sorted(group[0].items())))
    ids = set(map(_id_of, offered))
    for _, nodes in groups:
        yield from (node for node in sorted(nodes, key=_id_of) if node.id in ids)


def anything_fits(cluster: ClusterView) -> bool:
    """Say whether any size that is asked for is free on some node."""
    for partition in cluster.partitions:
        for size in cluster.sizes_asked_in("root"):
            if cluster.has_room_for(size, partition):
                return True
    return False


def anything_fits_after(cluster: ClusterView, start: Start) -> bool:
    """Say whether any request could still fit once a start has taken its room."""
    if len(cluster.asking) == 1:
        asked = sum([request.count for request in cluster.apps[start.app].requests])
        if asked == sum([place.count for place in start.places]):
            return False
    used: dict[str, Resource] = {}
    for place in start.places:
        used[place.node] = used.get(place.node, NOTHING) + place.request.size * place.count
    for partition in cluster.partitions:
        for size in cluster.sizes_asked_in("root"):
            for free, nodes in cluster.nodes_with_room(size, partition):
                if any(size.fits(free - used.get(node.id, NOTHING)) for node in nodes):
                    return True
    return False
