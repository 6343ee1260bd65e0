"""Which leaf is served next: at each level of the tree, the least served queue."""

import heapq
from collections import defaultdict

from giveway.plugin import Round
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings

SortKey = tuple[object, ...]


class LeafOrder:
    """The asking leaves of one partition, with a heap of children for each parent.

    A start only ever makes a queue later. So a key in a heap is at most the true one, and is brought up to
    date when it reaches the top. With `by_factors`, a queue's factor scales what it has borrowed.
    """

    def __init__(
        self, round: Round, settings: Settings, quotas: Quotas, partition: str, *, by_factors: bool
    ) -> None:
        self._round = round
        self._settings = settings
        self._quotas = quotas
        self._partition = partition
        self._factors = round.weight_factors if by_factors else {}
        self._heaps: defaultdict[str, list[tuple[SortKey, str]]] = defaultdict(list)  # by parent

    def add(self, leaf: str) -> None:
        """Add a leaf that is not in the order."""
        queue, *ancestors = self._round.queues.lineage(leaf)
        for parent in ancestors:
            heap = self._heaps[parent]
            heapq.heappush(heap, ((), queue))
            if len(heap) > 1:
                return
            queue = parent

    def first(self) -> str | None:
        """Return the leaf to serve next, or None if there is none."""
        queue = None
        heap = self._heaps["root"]
        while heap:
            key, queue = heap[0]
            if len(heap) > 1 and (current := self._sort_key(queue)) != key:
                heapq.heapreplace(heap, (current, queue))
                if heap[0][1] != queue:
                    continue
            heap = self._heaps[queue]
        return queue

    def remove_first(self, leaf: str) -> None:
        """Remove the leaf that `first` has just returned."""
        for parent in self._round.queues.lineage(leaf)[1:]:
            heap = self._heaps[parent]
            heapq.heappop(heap)
            if heap:
                return

    def _sort_key(self, queue: str) -> SortKey:
        """Return a queue's key among its siblings.

        Queues with a guarantee come first, and among them those that are below it. Then come the higher
        priority and the less served.
        """
        round, quotas, partition = self._round, self._quotas, self._partition
        guarantee = quotas.guarantee(queue, partition)
        held = round.cluster.queue_usage(queue, partition).held
        used = held.only(guarantee or quotas.arithmetic.dimensions)
        served = quotas.in_partition(partition).ratio(used, guarantee or quotas.totals[partition])
        priority = round.queues.options(self._settings, queue).priority
        factor = self._factors.get(queue, 1)
        borrowed = (served - 1 if guarantee and served >= 1 else served) / factor
        return not guarantee, served >= 1, -priority, borrowed, -factor, queue
