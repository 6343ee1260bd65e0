"""The nodes that may still make room for one size, the most promising first."""

import heapq
import math
from collections.abc import Mapping, Sequence

import attrs

from giveway import Container


@attrs.define
class NodeHeap:
    """Keeps nodes by a lower bound on their score. A pick lowers that only on the nodes that it changes.

    Attributes:
        candidates: The containers that may be taken, by node.
        changes_seen: How many entries of the search's list of changed nodes have been applied.
        rough: The nodes whose bound was quick to find, and should be tightened before they are tried.
    """

    candidates: Mapping[str, Sequence[Container]]
    changes_seen: int = 0
    rough: set[str] = attrs.Factory(set)
    _scores: dict[str, float] = attrs.Factory(dict)
    _heap: list[tuple[float, str]] = attrs.Factory(list)  # with entries that a later score has replaced

    @classmethod
    def from_rough_scores(
        cls, candidates: Mapping[str, Sequence[Container]], scores: Mapping[str, float]
    ) -> "NodeHeap":
        possible = {node: score for node, score in scores.items() if score < math.inf}
        return cls(
            candidates, 0, set(possible), possible, sorted(zip(possible.values(), possible, strict=True))
        )

    def set_score(self, node: str, score: float) -> None:
        """Set a node's bound. Infinity removes the node."""
        if score == math.inf:
            self._scores.pop(node, None)
        elif self._scores.get(node) != score:
            self._scores[node] = score
            heapq.heappush(self._heap, (score, node))

    def set_rough_score(self, node: str, score: float) -> None:
        self.rough.add(node)
        self.set_score(node, score)

    def best_below(self, limit: float) -> str | None:
        """Return the node with the lowest bound if that is below `limit`, and leave it in the heap."""
        heap = self._heap
        while heap and self._scores.get(heap[0][1]) != heap[0][0]:
            heapq.heappop(heap)
        return heap[0][1] if heap and heap[0][0] < limit else None

    def copy(self) -> "NodeHeap":
        return NodeHeap(
            self.candidates, self.changes_seen, self.rough.copy(), self._scores.copy(), self._heap.copy()
        )
