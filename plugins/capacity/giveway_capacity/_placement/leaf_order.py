"""Which leaf is served next: at each level of the tree, the least served queue."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple
from weakref import WeakKeyDictionary

from giveway.plugin import Round, Usage
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings


class _SortKey(NamedTuple):
    """A queue's place among its siblings. The lowest is served first."""

    has_no_guarantee: bool
    has_reached_guarantee: bool
    minus_priority: float
    served: float  # of its guarantee or, once it has that, beyond it
    minus_factor: float
    queue: str


_UNKNOWN = _SortKey(False, False, -math.inf, 0, 0, "")

# By partition and queue: the latest key, with the usage and factor that it is of. A host that offers one node
# in each round needs every key in each, and few have changed.
_KNOWN: WeakKeyDictionary[Quotas, dict[str, dict[str, tuple[Usage, float, _SortKey]]]] = WeakKeyDictionary()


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
        self._usage_of = round.cluster.queue_usage
        self._known = _KNOWN.setdefault(quotas, {}).setdefault(partition, {})
        self._heaps: defaultdict[str, list[_SortKey]] = defaultdict(list)  # by parent

    def add(self, leaves: Collection[str]) -> None:
        """Add leaves that are not in the order."""
        heaps, has_rivals = self._heaps, len(leaves) > 1
        for queue in leaves:
            while parent := queue.rpartition(".")[0]:
                heap = heaps[parent]
                heapq.heappush(heap, self._sort_key(queue) if has_rivals else _UNKNOWN._replace(queue=queue))
                if len(heap) > 1:
                    break
                queue = parent

    def first(self) -> str | None:
        """Return the leaf to serve next, or None if there is none."""
        queue = None
        heap = self._heaps["root"]
        while heap:
            queue = heap[0].queue
            if len(heap) > 1 and (current := self._sort_key(queue)) != heap[0]:
                heapq.heapreplace(heap, current)
                if heap[0] is not current:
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

    def _sort_key(self, queue: str) -> _SortKey:
        usage, factor = self._usage_of(queue, self._partition), self._factors.get(queue, 1)
        known = self._known.get(queue)
        if known is None or known[0] is not usage or known[1] != factor:
            known = self._known[queue] = usage, factor, self._key_at(queue, usage, factor)
        return known[2]

    def _key_at(self, queue: str, usage: Usage, factor: float) -> _SortKey:
        quotas, partition = self._quotas, self._partition
        guarantee = quotas.guarantee(queue, partition)
        used = usage.held.only(guarantee or quotas.arithmetic.dimensions)
        served = quotas.in_partition(partition).ratio(used, guarantee or quotas.totals[partition])
        priority = self._round.queues.options(self._settings, queue).priority
        counted = (served - 1 if guarantee and served >= 1 else served) / factor
        return _SortKey(not guarantee, served >= 1, -priority, counted, -factor, queue)
