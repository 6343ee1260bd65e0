"""Hadoop's two ways to round and compare: by dominant share, or by memory alone."""

import math
from array import array
from collections.abc import Iterable, Sequence

from giveway import Resource
from giveway_capacity._arithmetic.exact import NOTHING, Arithmetic, Comparator, quotient


def f32(number: float) -> float:
    """Return the nearest 32-bit float."""
    return array("f", (number,))[0]


def divide(a: float, b: float) -> float:
    """Divide in 32 bits."""
    floats = array("f", (a, b))
    floats[0] = floats[0] / floats[1] if floats[1] else quotient(floats[0], 0)
    return floats[0]


def nearest(number: float) -> int:
    """Round an amount to the nearest integer, and a half upwards."""
    return _truncate(number + 0.5)


class _ByDominantShare(Comparator):
    """Compares whole amounts by their dominant share. The lesser or greater of two is one of the two."""

    def greater(self, a: Resource, b: Resource) -> bool:
        if not self._whole:
            return bool((a - b).positive()) and not (b - a).positive()
        return self._shares(a) > self._shares(b)

    def any(self, a: Resource) -> bool:
        return self.greater(a, NOTHING)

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
        """Return an amount's share of each dimension, the largest first."""
        return sorted([amount[name] / whole for name, whole in self._whole.items()], reverse=True)


class _ByOneDimension(_ByDominantShare):
    """Compares whole amounts by one dimension and ignores the others."""

    def __init__(self, dimension: str) -> None:
        self._dimension = dimension

    def greater(self, a: Resource, b: Resource) -> bool:
        return a[self._dimension] > b[self._dimension]

    def any(self, a: Resource) -> bool:
        return a[self._dimension] > 0

    def ratio(self, a: Resource, b: Resource) -> float:
        return divide(a[self._dimension], b[self._dimension])


class HadoopArithmetic(Arithmetic):
    """Calculates in 32-bit floats, as Hadoop does. What one round may take is rounded down."""

    to_precision = staticmethod(f32)
    divide = staticmethod(divide)

    def __init__(self, dimensions: Sequence[str], step: Resource) -> None:
        self.dimensions = dimensions
        self.step = step.only(dimensions)

    def comparator(self, whole: Resource) -> Comparator:
        return _ByDominantShare(whole)

    def add_up(self, numbers: Iterable[float]) -> float:
        total = array("f", (0,))
        for number in numbers:
            total[0] += number
        return total[0]

    def times_down(self, amount: Resource, factor: float) -> Resource:
        if factor == 1:
            return amount
        return Resource({name: _truncate(value * factor) for name, value in amount.items()})

    def times_up(self, amount: Resource, factor: float) -> Resource:
        return Resource({name: -_floor(-f32(value * factor)) for name, value in amount.items()})

    def per_round(self, amount: Resource, factor: float) -> Resource:
        return self.times_down(amount, factor)

    def affords(self, size: Resource, budget_left: Resource) -> bool:
        """Say whether a victim fits wholly in what is left of the budget."""
        for name in self.dimensions:  # noqa: SIM110 - twice as fast as all()
            if size[name] > budget_left[name] and name in size:
                return False
        return True


class MemoryOnly(HadoopArithmetic):
    """Hadoop's arithmetic when only one dimension is shared, as under its default calculator."""

    def __init__(self, dimensions: Sequence[str], step: Resource) -> None:
        super().__init__(dimensions, step)
        self._comparator = _ByOneDimension(dimensions[0])

    def comparator(self, whole: Resource) -> Comparator:
        return self._comparator

    def times_up(self, amount: Resource, factor: float) -> Resource:
        return Resource({name: nearest(value * factor) for name, value in amount.items()})


def hadoop_arithmetic(dimensions: Sequence[str], step: Resource) -> HadoopArithmetic:
    """Return the one of Hadoop's two arithmetics that suits the shared dimensions."""
    return MemoryOnly(dimensions, step) if len(dimensions) == 1 else HadoopArithmetic(dimensions, step)


def _truncate(number: float) -> int:
    """Truncate as Java does, where infinity is the largest integer."""
    if math.isfinite(number):
        return int(number)
    return 0 if math.isnan(number) else _floor(number)


def _floor(number: float) -> int:
    """Round down, within the range of a 64-bit integer."""
    return math.floor(max(-(2**63), min(number, 2**63 - 1)))
