"""The nodes that have failed for one want, but may serve another.

A selector wants to remember the nodes on which it has failed. But a node may fail for one claimant and serve
the next: its containers may be safe only from other departments, or only while less important ones remain. So
whenever such a container is held back, its node is *parked* under the cause. Once the cause is gone, the
selector can have the node reopened, and the nodes with the containers of the lowest rank come first.
"""

import bisect
import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from giveway._model.entities import Container
from giveway._search.priorities import Limit, Priority
from giveway._victims.reprieve import Rank

Kind = tuple[str, frozenset[str]]
"""All that floors ask of a container: its leaf, and the dimensions that it uses."""

Floor = tuple[Kind, frozenset[str]]
"""What a floor's verdict on a container depends on: its kind, and what is scarce on its node."""


class Parked:
    """The nodes that are held back for one cause, each with the lowest rank that is held back there.

    Attributes:
        nodes: All of them.
        heap: Those that can be reopened. A want that could reopen what it has parked itself would never end.
    """

    def __init__(self) -> None:
        self.nodes: set[str] = set()
        self.heap: list[tuple[Any, str]] = []
        self._new: list[tuple[Container, str]] = []

    def add(self, container: Container, node: str) -> None:
        """Park a node. A node's containers come by rank, so only the first counts."""
        if node not in self.nodes:
            self.nodes.add(node)
            self._new.append((container, node))

    def admit_new(self, rank: Rank) -> None:
        """Put the nodes that have been parked so far in the heap."""
        for container, node in self._new:
            heapq.heappush(self.heap, (rank(container), node))
        self._new.clear()

    def pop(self) -> str:
        """Remove and return the node with the lowest rank."""
        _, node = heapq.heappop(self.heap)
        self.nodes.discard(node)
        return node


class Outranked:
    """The nodes that are parked for priorities, for requests of one size.

    Attributes:
        open: By group and floor, those whose cause did not hold when it was last tested.
    """

    def __init__(self) -> None:
        self.open: dict[tuple[str, Floor], list[Parked]] = {}
        self._parked: dict[tuple[Limit, Floor], Parked] = {}
        self._priorities: dict[str, dict[Floor, list[Priority]]] = defaultdict(dict)  # rising, by group
        self._context: Hashable = None
        self._changes_seen = 0

    def parked_for(self, limit: Limit, floor: Floor) -> Parked:
        """Return the nodes of the outranked containers of one group, priority and floor."""
        if (limit, floor) not in self._parked:
            self._parked[limit, floor] = Parked()
            bisect.insort(self._priorities[limit[0]].setdefault(floor, []), limit[1])
        return self._parked[limit, floor]

    def to_test(
        self, context: Hashable, changed_groups: Sequence[str]
    ) -> Iterator[tuple[str, Floor, Sequence[Priority]]]:
        """Yield the priorities that may fare otherwise than at the last call. In a new context, all may."""
        is_new = context != self._context
        groups = self._priorities if is_new else sorted(set(changed_groups[self._changes_seen :]))
        self._context, self._changes_seen = context, len(changed_groups)
        for group in groups:
            for floor, priorities in self._priorities.get(group, {}).items():
                self._drop_reopened(group, floor, priorities)
                yield group, floor, priorities

    def open_lowest(self, group: str, floor: Floor, count: int) -> None:
        """Note that just so many of the priorities that `to_test` gave are no longer outranked."""
        self.open.pop((group, floor), None)
        if lowest := self._priorities[group][floor][:count]:
            self.open[group, floor] = [self._parked[(group, priority), floor] for priority in lowest]

    def _drop_reopened(self, group: str, floor: Floor, priorities: list[Priority]) -> None:
        """Forget the open priorities that have no node left, so that they do not pile up."""
        count, left = len(self.open.get((group, floor), ())), []
        for priority in priorities[:count]:
            if self._parked[(group, priority), floor].nodes:
                left.append(priority)
            else:
                del self._parked[(group, priority), floor]
        priorities[:count] = left
