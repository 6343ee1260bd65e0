"""Orders a group's nodes by the priority up to which containers must go for one size to fit."""

import bisect
from collections.abc import Iterator, Sequence

from giveway._model.resource import Resource
from giveway._search.priorities import Priorities, Priority
from giveway._victims.draft import Draft


class Thresholds:
    """The nodes of one group, for one size.

    A node's *threshold* is the priority of the last container that must go there, if they go from the lowest.
    Until that is worked out, and again once the node has changed, the node's lowest priority stands for it.
    """

    def __init__(self, priorities: Priorities, group: str, size: Resource, changed: Sequence[str]) -> None:
        self._priorities = priorities
        self._group = group
        self._size = size
        self._changed = changed  # it only grows
        self._changes_seen = len(changed)
        self._order = list(priorities.nodes_by_lowest(group))
        self._known: dict[str, tuple[Priority, Priority | None]] = {}  # each node's lowest, and its threshold

    def nodes_below(self, priority: Priority, draft: Draft) -> Iterator[str]:
        """Yield the nodes on which the size would fit if all the containers below a priority went."""
        self._reset_changed()
        order, position = self._order, 0
        while position < len(order) and order[position][0] < priority:
            lowest, node = order[position]
            if node in self._known:
                yield node
                position += 1
                continue
            threshold = self._priorities.threshold(draft, node, self._group, self._size, lowest)
            self._known[node] = lowest, threshold
            del order[position]
            if threshold is not None:
                bisect.insort(order, (threshold, node))

    def _reset_changed(self) -> None:
        for node in self._changed[self._changes_seen :]:
            if node in self._known:
                lowest, threshold = self._known.pop(node)
                if threshold is not None:
                    del self._order[bisect.bisect_left(self._order, (threshold, node))]
                bisect.insort(self._order, (lowest, node))
        self._changes_seen = len(self._changed)
