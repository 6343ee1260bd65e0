"""Ideal shares: each parent offers what is left to its least served children, until nothing moves."""

import heapq
from collections.abc import Callable, Mapping, Sequence

import attrs

from giveway import Resource
from giveway_capacity._arithmetic.exact import NOTHING, Comparator
from giveway_capacity._choices import Choices
from giveway_capacity._quotas import Quotas
from giveway_capacity._shares.tree import QueueNode
from giveway_capacity._shares.unassigned import ShareRequest, unassigned_for

PendingOf = Callable[[QueueNode], Resource]


@attrs.define
class IdealShares:
    """Divides a partition among its queues, from the root down.

    `pending_of` says how much more each queue would take. Unless `balancing`, a leaf gets no more than its
    guarantee or what it uses. `factors` scale the queues' parts of what is beyond the guarantees.
    """

    quotas: Quotas
    choices: Choices
    pending_of: PendingOf
    balancing: bool
    factors: Mapping[str, float]
    # It may start with an earlier run's, which a queue keeps if this one does not reach it.
    ideal: dict[str, Resource] = attrs.Factory(dict)
    under_served: set[str] = attrs.Factory(set)

    def calculate(self, root: QueueNode, whole: Resource) -> None:
        """Fill in `ideal` and `under_served` for the tree below `root`, which has `whole` to divide."""
        self.ideal[root.name] = whole
        for parent in root.parents():
            self._divide(self.ideal[parent.name], parent.children)

    def _divide(self, whole: Resource, children: Sequence[QueueNode]) -> None:
        """Divide a parent's share among its children. Those with no guarantee get what the others leave."""
        comparator = self.quotas.arithmetic.comparator(whole)
        guaranteed = []
        others = []
        for child in children:
            if comparator.any(child.guarantee):
                guaranteed.append(child)
            else:
                others.append(child)
            self.ideal.setdefault(child.name, NOTHING)

        if self.choices.grants_guarantees_first:
            rest = (whole - self._assign_base(comparator, children)).positive()
            rest = self._offer(comparator, guaranteed, rest)
            self._offer(comparator, others, rest)
            return
        rest = self._offer(comparator, guaranteed, whole - self._assign_base(comparator, guaranteed))
        if others and comparator.any(rest):
            self._offer(comparator, others, rest - self._assign_base(comparator, others))

    def _assign_base(self, comparator: Comparator, children: Sequence[QueueNode]) -> Resource:
        """Give each child what nobody can take from it, and return the sum."""
        for child in children:
            claimed = child.used
            if self.choices.grants_guarantees_first:
                claimed += self.pending_of(child)
            if comparator.greater(claimed, child.guarantee):
                claimed = (child.guarantee & claimed) + child.untouchable
            self.ideal[child.name] = claimed
        return Resource.sum(self.ideal[child.name] for child in children)

    def _offer(self, comparator: Comparator, children: Sequence[QueueNode], rest: Resource) -> Resource:
        """Hand `rest` out among the children that need more, and return what nobody took."""
        under_served = [
            child
            for child in children
            if comparator.greater(child.used + child.pending, self.ideal[child.name])
        ]
        if not under_served:
            return rest
        self.under_served.update(child.name for child in under_served)
        requests = {child: self._request_of(child) for child in under_served}
        if self.choices.grants_guarantees_first:
            # Whoever has all that it would take drops out at once. Hadoop's rounding depends on its offer.
            under_served = [
                each for each in under_served if not requests[each].wanted.fits(self.ideal[each.name])
            ]
            if not under_served:
                return rest
            requests = {child: requests[child] for child in under_served}
        unassigned = unassigned_for(self.quotas, comparator, rest, self.ideal, requests, self.factors)
        heap = [(unassigned.sort_key(child), child.name, child) for child in under_served]
        heapq.heapify(heap)
        while heap and not unassigned.is_empty():
            if self.choices.adds_in_heap_order:
                unassigned.weights.reorder(child for _, _, child in heap)
            # Children that are served equally get their offers before any of them takes one.
            first = heap[0][0]
            offers = []
            while heap and heap[0][0] == first:
                child = heapq.heappop(heap)[2]
                offers.append((child, unassigned.offer(child)))
            for child, offer in offers:
                if unassigned.give(child, offer):
                    heapq.heappush(heap, (unassigned.sort_key(child), child.name, child))
                else:
                    unassigned.weights.remove(child)
        return unassigned.close()

    def _request_of(self, child: QueueNode) -> ShareRequest:
        """Return how much a child would take if it were offered everything."""
        is_capped = not child.children and not self.balancing
        return ShareRequest(child.used + self.pending_of(child), is_capped)
