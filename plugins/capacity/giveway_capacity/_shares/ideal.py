"""Ideal shares: each parent offers what is left to its least served children, until nothing moves."""

import heapq
from collections.abc import Callable, Sequence

import attrs

from giveway import Resource
from giveway_capacity._arithmetic.exact import NOTHING, Order
from giveway_capacity._context import Context
from giveway_capacity._shares.tree import Branch
from giveway_capacity._shares.unassigned import Appetite, pot_for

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
        if not needy:
            return rest
        self.needy.update(child.name for child in needy)
        pot = pot_for(
            self.context, order, rest, self.ideal, {child: self._appetite(child) for child in needy}
        )
        line = [(pot.rank(child), child.name, child) for child in needy]
        heapq.heapify(line)
        while line and not pot.is_empty():
            first, offers = line[0][0], []
            while line and line[0][0] == first:
                neediest = heapq.heappop(line)[2]
                offers.append((neediest, pot.offer(neediest)))
            for child, offer in offers:
                if pot.give(child, offer):
                    heapq.heappush(line, (pot.rank(child), child.name, child))
                else:
                    pot.scales.remove(child)
        return pot.close()

    def _appetite(self, child: Branch) -> Appetite:
        is_capped = not child.children and not self.balancing
        return Appetite(child.used + self.sought(child), is_capped)
