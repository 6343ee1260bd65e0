"""The plugin's own way to round and compare: exactly, and each dimension by itself."""

import functools
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from giveway import Resource

NOTHING = Resource()


class Comparator:
    """Compares amounts in each dimension by itself. `whole` is what their shares are measured against."""

    def __init__(self, whole: Resource) -> None:
        self._whole = whole

    def greater(self, a: Resource, b: Resource) -> bool:
        """Say whether `a` is more than `b` in any dimension."""
        return not a.fits(b) or (b.positive() is not b and bool((a - b).positive()))

    def any(self, a: Resource) -> bool:
        """Say whether an amount is more than nothing."""
        return not a.fits(NOTHING)

    def min(self, a: Resource, b: Resource) -> Resource:
        return a & b

    def max(self, a: Resource, b: Resource) -> Resource:
        return a | b

    def excess(self, a: Resource, b: Resource) -> Resource:
        """Return how much `a` has beyond `b`."""
        return (a - b).positive()

    def ratio(self, a: Resource, b: Resource) -> float:
        """Return the dominant share of `a` divided by that of `b`."""
        return quotient(a.dominant_share(self._whole), b.dominant_share(self._whole))


class Arithmetic:
    """Rounds in favour of progress: whatever is owed, or may be taken, is at least one unit."""

    def __init__(self, dimensions: Sequence[str], step: Resource) -> None:
        self.dimensions = dimensions
        self.step = Resource({dimension: step[dimension] or 1 for dimension in dimensions})

    def comparator(self, whole: Resource) -> Comparator:
        """Return a comparator that measures amounts against `whole`."""
        return Comparator(whole)

    @staticmethod
    def to_precision(number: float) -> float:
        """Return a setting, or the result of one operation, as precisely as it is kept."""
        return number

    @staticmethod
    def divide(a: float, b: float) -> float:
        return quotient(a, b)

    def largest_ratio(self, a: Resource, b: Resource) -> float:
        """Return the largest quotient of `a` by `b` in any dimension."""
        largest = 0.0
        for name in self.dimensions:
            largest = max(largest, self.divide(a[name], b[name]))
        return largest

    def add_up(self, numbers: Iterable[float]) -> float:
        """Return the sum of some numbers, added from left to right."""
        return functools.reduce(operator.add, numbers, 0.0)  # `sum` rounds otherwise since Python 3.12

    def times_down(self, amount: Resource, factor: float) -> Resource:
        """Multiply an amount and round down."""
        if factor == 1:
            return amount
        return Resource({name: math.floor(value * _decimal(factor)) for name, value in amount.items()})

    def times_up(self, amount: Resource, factor: float) -> Resource:
        """Multiply an amount and round up."""
        if factor == 1:
            return amount
        return Resource({name: math.ceil(value * _decimal(factor)) for name, value in amount.items()})

    def per_round(self, amount: Resource, factor: float) -> Resource:
        """Return the part of an amount that one round may take."""
        return self.times_up(amount, factor)

    def offer(self, rest: Resource, weights: Mapping[str, float]) -> Resource:
        """Return a child's part of what is left, given its weight in each dimension."""
        return Resource({name: math.ceil(value * weights[name]) for name, value in rest.items()})

    def affords(self, size: Resource, budget_left: Resource) -> bool:
        """Say whether a victim may go on what is left of the budget.

        The last victim may overshoot, or one that is larger than the budget could never go.
        """
        return all(budget_left[name] > 0 for name in size if name in self.dimensions)

    def step_up(self, amount: Resource) -> Resource:
        """Round an amount up to a multiple of the smallest allocation."""
        return Resource({name: value + -value % (self.step[name] or 1) for name, value in amount.items()})

    def step_down(self, amount: Resource) -> Resource:
        """Round an amount down to a multiple of the smallest allocation."""
        return Resource({name: value - value % (self.step[name] or 1) for name, value in amount.items()})


def quotient(a: float, b: float) -> float:
    """Divide, with 0 for 0 by 0 and infinity for anything else by 0."""
    if b:
        return a / b
    return math.copysign(math.inf, a) if a else 0.0


@functools.lru_cache(maxsize=1024)
def _decimal(factor: float) -> Fraction:
    """Return the decimal fraction that a float stands for, such as exactly seven tenths for 0.7."""
    return Fraction(factor).limit_denominator(10**9)
