"""What could fit in free room, and where. With these tests, placement passes quickly over a long backlog."""

import operator
from collections.abc import Iterator, Sequence

from giveway import Node, Resource, Start
from giveway.plugin import ClusterView
from giveway_capacity._arithmetic.exact import NOTHING

_MANY = 10**15

_id_of = operator.attrgetter("id")


class FreeRoom:
    """How many containers of each size the free room of one partition could take, whether or not it is held.

    Attributes:
        unusable: The sizes that only an app with held room could still start.
    """

    def __init__(self, cluster: ClusterView, partition: str) -> None:
        self._cluster = cluster
        self._partition = partition
        self._counts: dict[Resource, int] = {}
        self.unusable: set[Resource] = set()

    def count(self, size: Resource) -> int:
        """Count the containers of a size that would fit."""
        count = self._counts.get(size)
        if count is None:
            count = 0
            for free, nodes in self._cluster.nodes_with_room(size, self._partition):
                count += size.times_in(free, _MANY) * len(nodes)
            self._counts[size] = count
        return count

    def forget_counts(self) -> None:
        """Note that the cluster has changed."""
        self._counts.clear()


def fullest_first(
    cluster: ClusterView, size: Resource, partition: str, offered: Sequence[Node]
) -> Iterator[Node]:
    """Yield the offered nodes that have room for a size, from the one with the least room on."""
    groups = cluster.nodes_with_room(size, partition)
    if len(groups) > 1:
        scale = cluster.partitions[partition].only(size)
        groups.sort(key=lambda group: (group[0].dominant_share(scale), sorted(group[0].items())))
    ids = set(map(_id_of, offered)) if groups else ()
    for _, nodes in groups:
        for node in sorted(nodes, key=_id_of):
            if node.id in ids:
                yield node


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
