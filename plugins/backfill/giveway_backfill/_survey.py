"""What one round knows of the nodes. Its searches for different apps look at much the same ones."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from giveway import Resource
from giveway.plugin import Round
from giveway_backfill._forecast import Forecast


class Survey:
    """The forecasts of nodes, and how much of a size each lacks. All is worked out when first needed."""

    def __init__(self, round: Round) -> None:
        self.round = round
        self._forecasts: dict[str, Forecast] = {}
        self._by_room: dict[str, list[tuple[Resource, list[str]]]] = {}  # the nodes, by partition
        self._lacks: dict[tuple[Resource, Resource], float] = {}  # by size and free room, which has few kinds

    def forecast(self, node: str) -> Forecast:
        """Return when room on a node will be free."""
        if node not in self._forecasts:
            self._forecasts[node] = Forecast(self.round, node)
        return self._forecasts[node]

    def lack(self, size: Resource, free: Resource) -> float:
        """Return the largest fraction of a size that some free room lacks."""
        if (size, free) not in self._lacks:
            self._lacks[size, free] = size.beyond(free).dominant_share(size)
        return self._lacks[size, free]

    def least_lacking(self, size: Resource, partition: str) -> Iterator[str]:
        """Yield the nodes of a partition by how much of a size they lack, and then by id."""
        if partition not in self._by_room:
            groups = self.round.cluster.nodes_with_room(Resource(), partition)
            self._by_room[partition] = [(free, sorted([node.id for node in nodes])) for free, nodes in groups]
        by_lack = defaultdict(list)
        for free, names in self._by_room[partition]:
            by_lack[self.lack(size, free)].append(names)
        for lack in sorted(by_lack):
            yield from heapq.merge(*by_lack[lack])
