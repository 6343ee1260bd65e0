"""Which nodes share a value of some levels, and how many containers each such group has room for."""

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping

from giveway import Node, Resource
from giveway.plugin import ClusterView

RACK = "rack"
_MANY = 10**15

Values = tuple[str, ...]
"""Names a group of nodes by its value of each level."""


def levels_of(cluster: ClusterView) -> set[str]:
    """Return the levels of which some node has a value."""
    nodes = cluster.nodes.values()
    levels = {label for node in nodes for label, value in node.labels.items() if value}
    return levels | {RACK} if any(node.rack for node in nodes) else levels


def _value_of(node: Node, level: str) -> str:
    return node.rack if level == RACK and node.rack else node.labels.get(level, "")


class Layout:
    """The nodes, grouped by their values of some levels. One that lacks a value is in no group."""

    def __init__(self, cluster: ClusterView, levels: tuple[str, ...]) -> None:
        self._cluster = cluster
        nodes = cluster.nodes
        columns = [[_value_of(node, level) for node in nodes.values()] for level in levels]
        self._group_of = {
            name: values
            for name, values in zip(nodes, zip(*columns, strict=True), strict=True)
            if all(values)
        }
        members = defaultdict(list)
        for name, values in self._group_of.items():
            members[values].append(name)
        self.groups = {values: frozenset(members[values]) for values in sorted(members)}
        self._when_empty: dict[tuple[Resource, str], Counter[Values]] = {}
        self._now: dict[tuple[Resource, str], Counter[Values]] = {}

    def room_when_empty(self, size: Resource, partition: str) -> Mapping[Values, int]:
        """Count the containers of a size that each group could hold if nothing ran."""
        if (size, partition) not in self._when_empty:
            counts = self._when_empty[size, partition] = Counter()
            usable = self._partitions_for(partition)
            for (where, capacity), groups in self._shapes.items():
                if where in usable and (each := size.times_in(capacity, _MANY)):
                    for values, nodes in groups.items():
                        counts[values] += each * nodes
        return self._when_empty[size, partition]

    def room_now(self, size: Resource, partition: str) -> Mapping[Values, int]:
        """Count the containers of a size that the free room of each group could take."""
        if (size, partition) not in self._now:
            counts = self._now[size, partition] = Counter()
            for where in self._partitions_for(partition):
                for free, nodes in self._cluster.nodes_with_room(size, where):
                    each = size.times_in(free, _MANY)
                    for node in nodes:
                        if node.schedulable and (values := self._group_of.get(node.id)):
                            counts[values] += each
        return self._now[size, partition]

    def forget_free_room(self) -> None:
        """Note that something has started."""
        self._now.clear()

    @functools.cached_property
    def _shapes(self) -> Mapping[tuple[str, Resource], Counter[Values]]:
        """How many schedulable nodes of each partition and capacity each group has."""
        shapes, nodes = defaultdict[tuple[str, Resource], Counter[Values]](Counter), self._cluster.nodes
        for name, values in self._group_of.items():
            node = nodes[name]
            if node.schedulable:
                shapes[node.partition, node.capacity][values] += 1
        return shapes

    def _partitions_for(self, partition: str) -> frozenset[str]:
        """Return the partitions in which a request for one may start."""
        return frozenset([partition]) if partition else self._cluster.shared_partitions | {""}
