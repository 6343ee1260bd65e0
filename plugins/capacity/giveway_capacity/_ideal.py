"""Ideal shares: each parent offers what is left to its least served children, until nothing moves."""

import heapq
from collections.abc import Callable, Sequence

import attrs

from giveway import Resource
from giveway_capacity._arithmetic import NOTHING, Order
from giveway_capacity._branches import Branch
from giveway_capacity._context import Context

Sought = Callable[[Branch], Resource]


@attrs.define
class Division:
    """One run down a tree.

    `sought` is how much more each queue would take. Unless `balancing`, a leaf gets no more than its
    guarantee or what it uses.
    """

    context: Context
    sought: Sought
    balancing: bool
    # It may start with an earlier run's, which a queue keeps if this one does not reach it.
    ideal: dict[str, Resource] = attrs.Factory(dict)
    needy: set[str] = attrs.Factory(set)

    def run(self, root: Branch, whole: Resource) -> "Division":
        self.ideal[root.name] = whole
        for parent in root.families():
            self._divide(self.ideal[parent.name], parent.children)
        return self

    def _divide(self, whole: Resource, children: Sequence[Branch]) -> None:
        order = self.context.arithmetic.order(whole)
        guaranteed, others = list[Branch](), list[Branch]()
        for child in children:
            (guaranteed if order.any(child.guarantee) else others).append(child)
            self.ideal.setdefault(child.name, NOTHING)

        if self.context.arithmetic.guarantee_first:
            rest = whole - self._start(order, children)
            self._offer(order, others, self._offer(order, guaranteed, rest))
            return
        rest = self._offer(order, guaranteed, whole - self._start(order, guaranteed))
        if others and order.any(rest):
            self._offer(order, others, rest - self._start(order, others))

    def _start(self, order: Order, children: Sequence[Branch]) -> Resource:
        """Give each child what nobody can take from it, and return the sum."""
        for child in children:
            claimed = child.used
            if self.context.arithmetic.guarantee_first:
                claimed += self.sought(child)
            over = order.greater(claimed, child.guarantee)
            self.ideal[child.name] = (child.guarantee & claimed) + child.untouchable if over else claimed
        return Resource.sum(self.ideal[child.name] for child in children)

    def _offer(self, order: Order, children: Sequence[Branch], rest: Resource) -> Resource:
        """Hand `rest` out among the children that need more, and return what nobody took."""
        needy = [
            child for child in children if order.greater(child.used + child.pending, self.ideal[child.name])
        ]
        self.needy.update(child.name for child in needy)
        scales = _Scales(self.context, order, needy)
        line = [(self._rank(order, child), child.name, child) for child in needy]
        heapq.heapify(line)
        while line and order.any(rest):
            first, neediest = line[0][0], []
            while line and line[0][0] == first:
                neediest.append(heapq.heappop(line)[2])
            offers = [self.context.arithmetic.offer(rest.positive(), scales.weights(c)) for c in neediest]
            for child, offer in zip(neediest, offers, strict=True):
                accepted = self._accepted(order, child, offer & rest.positive())
                self.ideal[child.name] += accepted
                rest = (rest - accepted).positive()
                if order.any(accepted):
                    heapq.heappush(line, (self._rank(order, child), child.name, child))
                else:
                    scales.remove(child)
        return rest

    def _accepted(self, order: Order, child: Branch, offer: Resource) -> Resource:
        ideal = self.ideal[child.name]
        accepted = (child.limit - ideal).positive() & order.min(
            offer, child.used + self.sought(child) - ideal
        )
        if not child.children and not self.balancing:
            accepted = order.min(accepted, order.max(order.max(child.used, child.guarantee) - ideal, NOTHING))
        return accepted.positive() & offer

    def _rank(self, order: Order, child: Branch) -> tuple[bool, int, float]:
        """Those below their guarantee come first, then the higher priority, then the less served."""
        served = order.ratio(self.ideal[child.name], child.guarantee) if order.any(child.guarantee) else 2**31
        return served >= 1, -child.priority, served


class _Scales:
    """Weighs a needy child against all the needy ones, by their guarantees in each dimension."""

    def __init__(self, context: Context, order: Order, needy: Sequence[Branch]) -> None:
        self._context = context
        self._needy = {child.name: child for child in needy}
        self._equal = not any(order.any(child.guarantee) for child in needy)
        self._guarantees = Resource.sum(child.guarantee for child in needy)
        self._lacking = {
            dimension: {
                child.name
                for child in needy
                if not self._equal and not child.guarantee[dimension] and self._fraction(child)
            }
            for dimension in context.round.dimensions
            if self._guarantees[dimension]
        }

    def remove(self, child: Branch) -> None:
        del self._needy[child.name]
        self._guarantees -= child.guarantee
        for lacking in self._lacking.values():
            lacking.discard(child.name)

    def weights(self, child: Branch) -> dict[str, float]:
        return {dimension: self._weight(child, dimension) for dimension in self._context.round.dimensions}

    def _weight(self, child: Branch, dimension: str) -> float:
        arithmetic = self._context.arithmetic
        if self._equal or not self._guarantees[dimension]:
            return arithmetic.divide(1, len(self._needy))
        if not self._lacking[dimension]:
            return arithmetic.divide(child.guarantee[dimension], self._guarantees[dimension])
        # A guarantee that was rounded down to 0 here would get nothing, so all go by their fractions.
        fractions = 0.0
        for other in self._needy.values():
            fractions = arithmetic.narrow(fractions + self._fraction(other))
        return arithmetic.divide(self._fraction(child), fractions)

    def _fraction(self, child: Branch) -> float:
        return self._context.fraction(child.name, child.partition)
