"""What a parent has left to offer, and how much of an offer a child takes."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, Protocol

from giveway import Resource
from giveway_capacity._arithmetic.exact import NOTHING, Arithmetic, Comparator
from giveway_capacity._arithmetic.hadoop import MemoryOnly, divide, nearest
from giveway_capacity._quotas import Quotas
from giveway_capacity._shares.tree import QueueNode

SortKey = tuple[bool, int, float]

_WITHOUT_GUARANTEE = 2**31


class ShareRequest(NamedTuple):
    """How much a child would take.

    That is up to `wanted` and, if `is_capped`, no more than the larger of its guarantee and what it uses.
    """

    wanted: Resource
    is_capped: bool


class Weights:
    """What part of an offer each under-served child gets, going by the guarantees in each dimension.

    `factors` are those by which plugins scale the queues' parts.
    """

    def __init__(
        self,
        quotas: Quotas,
        comparator: Comparator,
        under_served: Collection[QueueNode],
        factors: Mapping[str, float],
    ) -> None:
        self._factors = {child.name: factors[child.name] for child in under_served if child.name in factors}
        self._scaled_totals: dict[str, float] = {}  # by dimension
        self._quotas = quotas
        self._arithmetic = quotas.arithmetic
        self._divide = quotas.arithmetic.divide
        self._under_served = {child.name: child for child in under_served}
        self._equal = not any(comparator.any(child.guarantee) for child in under_served)
        self._guarantees = Resource.sum(child.guarantee for child in under_served)
        self._lacking = {
            dimension: {
                child.name
                for child in under_served
                if not self._equal and not child.guarantee[dimension] and self._fraction(child)
            }
            for dimension in quotas.arithmetic.dimensions
            if self._guarantees[dimension]
        }

    def remove(self, child: QueueNode) -> None:
        """Leave out a child that takes no more, so that the others get larger parts."""
        del self._under_served[child.name]
        self._guarantees -= child.guarantee
        self._scaled_totals.clear()
        for lacking in self._lacking.values():
            lacking.discard(child.name)

    def reorder(self, under_served: Iterable[QueueNode]) -> None:
        """Set the order in which the children's fractions are added up, which decides the last bit."""
        if any(self._lacking.values()):
            self._under_served = {child.name: child for child in under_served}

    def weight(self, child: QueueNode, dimension: str) -> float:
        """Return a child's part of an offer in one dimension, between 0 and 1."""
        if not self._factors:
            return self._unscaled(child, dimension)
        if dimension not in self._scaled_totals:
            scaled = (self._scaled(each, dimension) for each in self._under_served.values())
            self._scaled_totals[dimension] = math.fsum(scaled)
        return self._divide(self._scaled(child, dimension), self._scaled_totals[dimension])

    def sort_key(self, child: QueueNode, served: float) -> SortKey:
        """Return a child's key: below its guarantee first, then the higher priority, then the less served."""
        if 1 < served < _WITHOUT_GUARANTEE and child.name in self._factors:
            served = 1 + (served - 1) / self._factors[child.name]
        return served >= 1, -child.priority, served

    def _scaled(self, child: QueueNode, dimension: str) -> float:
        return self._unscaled(child, dimension) * self._factors.get(child.name, 1)

    def _unscaled(self, child: QueueNode, dimension: str) -> float:
        if self._equal or not (guarantees := self._guarantees[dimension]):
            return self._divide(1, len(self._under_served))
        if not self._lacking[dimension]:
            return self._divide(child.guarantee[dimension], guarantees)
        # A guarantee that was rounded down to 0 here would get nothing, so all go by their fractions.
        fractions = self._arithmetic.add_up(map(self._fraction, self._under_served.values()))
        return self._divide(self._fraction(child), fractions)

    def _fraction(self, child: QueueNode) -> float:
        return self._quotas.fraction(child.name, child.partition)


class Unassigned(Protocol):
    """The part of a parent's share that no child has taken yet."""

    weights: Weights

    def is_empty(self) -> bool:
        """Say whether nothing is left to offer."""

    def sort_key(self, child: QueueNode) -> SortKey:
        """Return a key by which the child that is to be served next sorts first."""

    def offer(self, child: QueueNode) -> Any:
        """Return a child's part of what is left, in the form that `give` takes."""

    def give(self, child: QueueNode, offer: Any) -> bool:
        """Let a child take what it can of an offer, and say whether that was anything."""

    def close(self) -> Resource:
        """Leave the children's shares in `ideal`, and return what nobody took."""


def unassigned_for(
    quotas: Quotas,
    comparator: Comparator,
    rest: Resource,
    ideal: dict[str, Resource],
    under_served: Mapping[QueueNode, ShareRequest],
    factors: Mapping[str, float],
) -> Unassigned:
    """Return the fastest kind of `Unassigned` that the arithmetic allows, holding `rest`."""
    weights = Weights(quotas, comparator, under_served, factors)
    if isinstance(quotas.arithmetic, MemoryOnly):
        return _UnassignedMemory(quotas.arithmetic.dimensions[0], weights, rest, ideal, under_served)
    return _UnassignedResources(quotas.arithmetic, comparator, weights, rest, ideal, under_served)


class _UnassignedResources:
    """An `Unassigned` for any arithmetic and any number of dimensions.

    Where `rest` is negative in a dimension, the first offers are too, and they lower the children's shares.
    """

    def __init__(
        self,
        arithmetic: Arithmetic,
        comparator: Comparator,
        weights: Weights,
        rest: Resource,
        ideal: dict[str, Resource],
        under_served: Mapping[QueueNode, ShareRequest],
    ) -> None:
        self._arithmetic = arithmetic
        self.weights = weights
        self._comparator = comparator
        self._rest = rest
        self._ideal = ideal
        self._under_served = under_served

    def is_empty(self) -> bool:
        return not self._comparator.any(self._rest)

    def sort_key(self, child: QueueNode) -> SortKey:
        if not self._comparator.any(child.guarantee):
            return self.weights.sort_key(child, _WITHOUT_GUARANTEE)
        return self.weights.sort_key(child, self._comparator.ratio(self._ideal[child.name], child.guarantee))

    def offer(self, child: QueueNode) -> Resource:
        weights = {name: self.weights.weight(child, name) for name in self._rest}
        return self._arithmetic.offer(self._rest, weights)

    def give(self, child: QueueNode, offer: Resource) -> bool:
        if not self._rest.positive():
            return False
        comparator = self._comparator
        ideal = self._ideal[child.name]
        (wanted, is_capped) = self._under_served[child]
        offer &= self._rest
        taken = (child.limit - ideal).positive() & comparator.min(offer, wanted - ideal)
        if is_capped:
            taken = comparator.min(
                taken, comparator.max(comparator.max(child.used, child.guarantee) - ideal, NOTHING)
            )
        taken = taken.positive() & offer
        self._ideal[child.name] += taken
        self._rest = (self._rest - taken).positive()
        return comparator.any(taken)

    def close(self) -> Resource:
        return self._rest


class _UnassignedMemory:
    """An `Unassigned` for Hadoop's default calculator, where an amount is one number: four times as fast."""

    def __init__(
        self,
        memory: str,
        weights: Weights,
        rest: Resource,
        ideal: dict[str, Resource],
        under_served: Mapping[QueueNode, ShareRequest],
    ) -> None:
        self.weights = weights
        self._memory = memory
        self._rest = rest[memory]
        self._ideal = ideal
        self._has = {child: ideal[child.name][memory] for child in under_served}
        self._most = {}
        for child, (wanted, is_capped) in under_served.items():
            cap = max(child.used[memory], child.guarantee[memory]) if is_capped else wanted[memory]
            self._most[child] = min(child.limit[memory], wanted[memory], cap)

    def is_empty(self) -> bool:
        return self._rest <= 0

    def sort_key(self, child: QueueNode) -> SortKey:
        guarantee = child.guarantee[self._memory]
        return self.weights.sort_key(
            child, divide(self._has[child], guarantee) if guarantee > 0 else _WITHOUT_GUARANTEE
        )

    def offer(self, child: QueueNode) -> int:
        return nearest(self._rest * self.weights.weight(child, self._memory))

    def give(self, child: QueueNode, offer: int) -> bool:
        taken = min(offer, self._rest, self._most[child] - self._has[child])
        if taken <= 0:
            return False
        self._has[child] += taken
        self._rest -= taken
        return True

    def close(self) -> Resource:
        self._ideal.update((child.name, Resource({self._memory: has})) for child, has in self._has.items())
        return Resource({self._memory: self._rest})
