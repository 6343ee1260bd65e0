"""What part of an offer each needy child gets."""

from collections.abc import Collection

from giveway import Resource
from giveway_capacity._arithmetic.exact import Order
from giveway_capacity._context import Context
from giveway_capacity._shares.tree import Branch


class Scales:
    """Weighs a needy child against all the needy ones, by their guarantees in each dimension."""

    def __init__(self, context: Context, order: Order, needy: Collection[Branch]) -> None:
        self._context = context
        self._divide = context.arithmetic.divide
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

    def weight(self, child: Branch, dimension: str) -> float:
        if self._equal or not (guarantees := self._guarantees[dimension]):
            return self._divide(1, len(self._needy))
        if not self._lacking[dimension]:
            return self._divide(child.guarantee[dimension], guarantees)
        # A guarantee that was rounded down to 0 here would get nothing, so all go by their fractions.
        fractions = self._context.arithmetic.add_up(map(self._fraction, self._needy.values()))
        return self._divide(self._fraction(child), fractions)

    def _fraction(self, child: Branch) -> float:
        return self._context.fraction(child.name, child.partition)
