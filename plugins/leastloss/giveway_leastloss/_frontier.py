"""The nodes that may yet make room for one size."""

import heapq
import math
from collections.abc import Mapping, Sequence

import attrs

from giveway import Container


@attrs.define
class Frontier:
    """Nodes by the best score that they may still have. A pick lowers it only on nodes that it touches.

    The score of a `rough` node was quick to find, and is worth a closer look before the node is tried.
    """

    candidates: Mapping[str, Sequence[Container]]
    touches_seen: int = 0
    rough: set[str] = attrs.Factory(set)
    _scores: dict[str, float] = attrs.Factory(dict)
    _heap: list[tuple[float, str]] = attrs.Factory(list)  # with entries that a later score has replaced

    @classmethod
    def rated_roughly(
        cls, candidates: Mapping[str, Sequence[Container]], scores: Mapping[str, float]
    ) -> "Frontier":
        hopeful = {node: score for node, score in scores.items() if score < math.inf}
        return cls(candidates, 0, set(hopeful), hopeful, sorted(zip(hopeful.values(), hopeful, strict=True)))

    def rate(self, node: str, score: float) -> None:
        if score == math.inf:
            self._scores.pop(node, None)
        elif self._scores.get(node) != score:
            self._scores[node] = score
            heapq.heappush(self._heap, (score, node))

    def rate_roughly(self, node: str, score: float) -> None:
        self.rough.add(node)
        self.rate(node, score)

    def best_below(self, limit: float) -> str | None:
        heap = self._heap
        while heap and self._scores.get(heap[0][1]) != heap[0][0]:
            heapq.heappop(heap)
        return heap[0][1] if heap and heap[0][0] < limit else None

    def copy(self) -> "Frontier":
        return Frontier(
            self.candidates, self.touches_seen, self.rough.copy(), self._scores.copy(), self._heap.copy()
        )
