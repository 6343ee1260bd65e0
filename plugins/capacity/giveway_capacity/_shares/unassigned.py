"""What a parent has left to offer, and how much of an offer a child takes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from giveway import Resource
from giveway_capacity._arithmetic.exact import NOTHING, Order
from giveway_capacity._arithmetic.hadoop import MemoryOnly, divide, nearest
from giveway_capacity._context import Context
from giveway_capacity._shares.tree import Branch
from giveway_capacity._shares.weights import Scales

Rank = tuple[bool, int, float]

_WITHOUT_GUARANTEE = 2**31


class Appetite(NamedTuple):
    """A child takes up to `wanted`. If `is_capped`, also no more than its guarantee or what it uses."""

    wanted: Resource
    is_capped: bool


class Pot(Protocol):
    scales: Scales

    def is_empty(self) -> bool: ...

    def rank(self, child: Branch) -> Rank: ...

    def offer(self, child: Branch) -> Any: ...

    def give(self, child: Branch, offer: Any) -> bool:
        """Let a child take what it can of an offer, and say whether that was anything."""

    def close(self) -> Resource:
        """Leave the children's shares in `ideal`, and return what nobody took."""


def pot_for(
    context: Context,
    order: Order,
    rest: Resource,
    ideal: dict[str, Resource],
    needy: Mapping[Branch, Appetite],
) -> Pot:
    scales = Scales(context, order, needy)
    if isinstance(context.arithmetic, MemoryOnly):
        return _PotOfMemory(context.round.dimensions[0], scales, rest, ideal, needy)
    return _PotOfResources(context, order, scales, rest, ideal, needy)


def _rank(child: Branch, served: float) -> Rank:
    """Those below their guarantee come first, then the higher priority, then the less served."""
    return served >= 1, -child.priority, served


class _PotOfResources:
    def __init__(
        self,
        context: Context,
        order: Order,
        scales: Scales,
        rest: Resource,
        ideal: dict[str, Resource],
        needy: Mapping[Branch, Appetite],
    ) -> None:
        self.scales = scales
        self._arithmetic = context.arithmetic
        self._order = order
        self._rest = rest
        self._ideal = ideal
        self._needy = needy

    def is_empty(self) -> bool:
        return not self._order.any(self._rest)

    def rank(self, child: Branch) -> Rank:
        if not self._order.any(child.guarantee):
            return _rank(child, _WITHOUT_GUARANTEE)
        return _rank(child, self._order.ratio(self._ideal[child.name], child.guarantee))

    def offer(self, child: Branch) -> Resource:
        rest = self._rest.positive()
        return self._arithmetic.offer(rest, {name: self.scales.weight(child, name) for name in rest})

    def give(self, child: Branch, offer: Resource) -> bool:
        order, ideal, (wanted, is_capped) = self._order, self._ideal[child.name], self._needy[child]
        offer &= self._rest.positive()
        taken = (child.limit - ideal).positive() & order.min(offer, wanted - ideal)
        if is_capped:
            taken = order.min(taken, order.max(order.max(child.used, child.guarantee) - ideal, NOTHING))
        taken = taken.positive() & offer
        self._ideal[child.name] += taken
        self._rest = (self._rest - taken).positive()
        return order.any(taken)

    def close(self) -> Resource:
        return self._rest


class _PotOfMemory:
    """The same under Hadoop's default calculator, where an amount is one number: four times as fast."""

    def __init__(
        self,
        memory: str,
        scales: Scales,
        rest: Resource,
        ideal: dict[str, Resource],
        needy: Mapping[Branch, Appetite],
    ) -> None:
        self.scales = scales
        self._memory = memory
        self._rest = rest[memory]
        self._ideal = ideal
        self._has = {child: ideal[child.name][memory] for child in needy}
        self._most = {}
        for child, (wanted, is_capped) in needy.items():
            cap = max(child.used[memory], child.guarantee[memory]) if is_capped else wanted[memory]
            self._most[child] = min(child.limit[memory], wanted[memory], cap)

    def is_empty(self) -> bool:
        return self._rest <= 0

    def rank(self, child: Branch) -> Rank:
        guarantee = child.guarantee[self._memory]
        return _rank(child, divide(self._has[child], guarantee) if guarantee > 0 else _WITHOUT_GUARANTEE)

    def offer(self, child: Branch) -> int:
        return nearest(self._rest * self.scales.weight(child, self._memory))

    def give(self, child: Branch, offer: int) -> bool:
        if (taken := min(offer, self._rest, self._most[child] - self._has[child])) <= 0:
            return False
        self._has[child] += taken
        self._rest -= taken
        return True

    def close(self) -> Resource:
        self._ideal.update((child.name, Resource({self._memory: has})) for child, has in self._has.items())
        return Resource({self._memory: self._rest})
