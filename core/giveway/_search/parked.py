"""The nodes that have failed for one want, but may serve another.

A selector wants to remember the nodes on which it has failed. But a node may fail for one claimant and serve
the next: its containers may be safe only from other departments, or only while less important ones remain. So
whenever such a container is held back, its node is *parked* under the cause. Once the cause is gone, the
selector can have the node reopened, and the nodes with the containers of the lowest rank come first.
"""

import heapq
import operator
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

from giveway._model.entities import Container
from giveway._search.priorities import Priority
from giveway._victims.reprieve import Rank

Kind = tuple[str, frozenset[str]]
"""All that floors ask of a container: its leaf, and the dimensions that it uses."""

Cause = tuple[tuple[str, Priority], Kind, frozenset[str]]
"""The group and priority of an outranked container, its kind, and what is scarce on its node."""

_limit_of = operator.itemgetter(0)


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
        open: Those whose cause did not hold when it was last tested.
    """

    def __init__(self) -> None:
        self.open: dict[Cause, Parked] = {}
        self._by_group: dict[str, dict[Cause, Parked]] = defaultdict(lambda: defaultdict(Parked))
        self._context: Hashable = None
        self._changes_seen = 0

    def parked_for(self, cause: Cause) -> Parked:
        """Return the nodes of one cause."""
        return self._by_group[cause[0][0]][cause]

    def to_test(self, context: Hashable, changed_groups: Sequence[str]) -> list[list[Cause]]:
        """Return the causes that may have changed since the last call, which in a new context is all.

        They come by group, and within a group from the lowest priority up.
        """
        groups = (
            self._by_group if context != self._context else sorted(set(changed_groups[self._changes_seen :]))
        )
        self._context, self._changes_seen = context, len(changed_groups)
        return [sorted(self._by_group[group], key=_limit_of) for group in groups if group in self._by_group]

    def open_only(self, causes: Sequence[Cause], among: Sequence[Cause]) -> None:
        """Note which of one group's causes have ceased to hold."""
        if self.open:
            for cause in among:
                self.open.pop(cause, None)
        for cause in causes:
            self.open[cause] = self.parked_for(cause)
