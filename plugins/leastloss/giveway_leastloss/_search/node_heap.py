"""The nodes that may still make room for one size, the most promising first."""

import heapq
import math
from collections.abc import Callable, Collection, Mapping

import attrs


@attrs.define
class NodeHeap:
    """Keeps nodes by a lower bound on their score.

    Attributes:
        nodes: All the nodes that it may hold.
        changes_seen: How many entries of the list of reopened nodes have been applied.
    """

    nodes: Collection[str]
    changes_seen: int
    _scores: dict[str, float]
    _heap: list[tuple[float, str]]  # with entries that a later score has replaced

    @classmethod
    def of(cls, scores: Mapping[str, float], changes_seen: int) -> "NodeHeap":
        """Return a heap with these bounds."""
        possible = {node: score for node, score in scores.items() if score < math.inf}
        entries = list(zip(possible.values(), possible, strict=True))
        heapq.heapify(entries)
        return cls(scores.keys(), changes_seen, possible, entries)

    def score_of(self, node: str) -> float:
        """Return the bound of a node that is in the heap."""
        return self._scores[node]

    def set_score(self, node: str, score: float) -> None:
        """Set a node's bound. Infinity removes the node."""
        if score == math.inf:
            self._scores.pop(node, None)
        elif self._scores.get(node) != score:
            self._scores[node] = score
            if self._heap and self._heap[0][1] == node:
                heapq.heapreplace(self._heap, (score, node))
            else:
                heapq.heappush(self._heap, (score, node))

    def set_scores(self, scores: Mapping[str, float]) -> None:
        """Set the bounds of several nodes."""
        for node, score in scores.items():
            self.set_score(node, score)

    def best_below(self, limit: float) -> str | None:
        """Return the node with the lowest bound if that is below `limit`, and leave it in the heap."""
        heap = self._heap
        while heap and self._scores.get(heap[0][1]) != heap[0][0]:
            heapq.heappop(heap)
        return heap[0][1] if heap and heap[0][0] < limit else None

    def lowest(
        self,
        score: Callable[[str], float],
        most: int,
        *,
        below: float = math.inf,
        only: Callable[[str], bool] | None = None,
    ) -> list[tuple[float, str]]:
        """Return the few nodes of the lowest `score` with those scores, which become their bounds."""
        scores: dict[str, float] = {}
        found, passed_over = list[tuple[float, str]](), list[tuple[float, str]]()
        while len(found) < most and (node := self.best_below(below)) is not None:
            if node in scores or (only and not only(node)):
                (found if node in scores else passed_over).append((self._scores[node], node))
                self.set_score(node, math.inf)
            else:
                scores[node] = score(node)
                self.set_score(node, scores[node])
        for bound, node in (*found, *passed_over):
            self.set_score(node, bound)
        return found

    def copy(self) -> "NodeHeap":
        """Return a heap that can be changed apart from this one."""
        return NodeHeap(self.nodes, self.changes_seen, self._scores.copy(), self._heap.copy())
