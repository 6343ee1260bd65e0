"""The running containers of a claim's sources, by node."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from giveway._cluster.cluster import ClusterView
from giveway._cluster.ledger import Ledger
from giveway._model.entities import Container, running


class Candidates:
    """Finds the running containers of some apps, by node.

    If they are few, all are indexed at once. If they are many, most nodes have some, so those of a node are
    found only when it is asked about.
    """

    def __init__(self, ledger: Ledger, apps: Collection[str]) -> None:
        self._ledger = ledger
        self._cluster = cluster = ClusterView(ledger)
        self._apps = apps
        self._are_many = sum(map(len, map(cluster.containers_of, apps))) > len(cluster.containers) / 4
        self._by_node: dict[str, Sequence[Container]] = {} if self._are_many else self._index()

    def nodes_in(self, partition: str) -> Iterable[str]:
        """Return the nodes of a partition that may have candidates."""
        if self._are_many:
            return self._ledger.nodes_by_partition.get(partition, ())
        return self._nodes_by_partition[partition]

    def on(self, node: str) -> Sequence[Container]:
        """Return the candidates on a node."""
        if self._are_many and node not in self._by_node:
            apps, residents = self._apps, self._cluster.containers_on(node)
            self._by_node[node] = tuple(running([each for each in residents if each.app in apps]))
        return self._by_node.get(node, ())

    def _index(self) -> dict[str, Sequence[Container]]:
        by_node = defaultdict(list)
        for app in self._apps:
            for container in running(self._cluster.containers_of(app)):
                by_node[container.node].append(container)
        return {node: tuple(containers) for node, containers in by_node.items()}

    @functools.cached_property
    def _nodes_by_partition(self) -> Mapping[str, list[str]]:
        by_partition, nodes = defaultdict(list), self._cluster.nodes
        for node in self._by_node:
            by_partition[nodes[node].partition].append(node)
        return by_partition


class CandidatesByNode(Mapping[str, Sequence[Container]]):
    """The candidates on some nodes, as a selector sees them."""

    def __init__(self, candidates: Candidates, nodes: Iterable[str]) -> None:
        self._candidates = candidates
        self._nodes = dict.fromkeys(nodes)

    def __getitem__(self, node: str) -> Sequence[Container]:
        if node not in self._nodes:
            raise KeyError(node)
        return self._candidates.on(node)

    def __contains__(self, node: object) -> bool:
        return node in self._nodes

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)
