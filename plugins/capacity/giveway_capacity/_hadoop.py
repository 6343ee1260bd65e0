"""Hadoop's way to round and compare. With one dimension it is the memory-only calculator."""

import math
from array import array
from collections.abc import Mapping, Sequence

from giveway import Resource
from giveway_capacity._arithmetic import NOTHING, Arithmetic, Order, quotient


def f32(number: float) -> float:
    """Return the nearest 32-bit float."""
    return array("f", (number,))[0]


def _divide(a: float, b: float) -> float:
    return f32(quotient(f32(a), f32(b)))


class _ByDominantShare(Order):
    """The lesser or the greater of two amounts is one of them, whole."""

    def greater(self, a: Resource, b: Resource) -> bool:
        if not self._whole:
            return bool((a - b).positive()) and not (b - a).positive()
        return self._shares(a) > self._shares(b)

    def min(self, a: Resource, b: Resource) -> Resource:
        return b if self.greater(a, b) else a

    def max(self, a: Resource, b: Resource) -> Resource:
        return b if self.greater(b, a) else a

    def excess(self, a: Resource, b: Resource) -> Resource:
        return a - b if self.greater(a, b) else NOTHING

    def ratio(self, a: Resource, b: Resource) -> float:
        whole = self._whole
        return f32(quotient(max(a.dominant_share(whole), 0), max(b.dominant_share(whole), 0)))

    def _shares(self, amount: Resource) -> list[float]:
        return sorted([amount[name] / whole for name, whole in self._whole.items()], reverse=True)


class _ByOneDimension(_ByDominantShare):
    def __init__(self, dimension: str) -> None:
        self._dimension = dimension

    def greater(self, a: Resource, b: Resource) -> bool:
        return a[self._dimension] > b[self._dimension]

    def ratio(self, a: Resource, b: Resource) -> float:
        return _divide(a[self._dimension], b[self._dimension])


class HadoopArithmetic(Arithmetic):
    guarantee_first = False

    def __init__(self, dimensions: Sequence[str], step: Resource) -> None:
        self.dimensions = dimensions
        self.step = step.only(dimensions)
        self._memory_only = len(dimensions) == 1

    def order(self, whole: Resource) -> Order:
        return _ByOneDimension(self.dimensions[0]) if self._memory_only else _ByDominantShare(whole)

    def narrow(self, number: float) -> float:
        return f32(number)

    def divide(self, a: float, b: float) -> float:
        return _divide(a, b)

    def down(self, amount: Resource, factor: float) -> Resource:
        return Resource({name: _whole(value * factor) for name, value in amount.items()})

    def up(self, amount: Resource, factor: float) -> Resource:
        if self._memory_only:
            return Resource({name: _whole(value * factor + 0.5) for name, value in amount.items()})
        return Resource({name: -_floor(-f32(value * factor)) for name, value in amount.items()})

    def pace(self, amount: Resource, factor: float) -> Resource:
        return self.down(amount, factor)

    def offer(self, rest: Resource, weights: Mapping[str, float]) -> Resource:
        if self._memory_only:
            return self.up(rest, weights[self.dimensions[0]])
        return super().offer(rest, weights)

    def affords(self, size: Resource, budget: Resource) -> bool:
        return size.fits(budget)


def _whole(number: float) -> int:
    """Truncate as Java does, where infinity is the largest integer."""
    return int(number) if math.isfinite(number) else 0 if math.isnan(number) else _floor(number)


def _floor(number: float) -> int:
    return math.floor(max(-(2**63), min(number, 2**63 - 1)))
