"""The plugin's own way to round and compare: exactly, and each dimension by itself."""

import functools
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from giveway import Resource

NOTHING = Resource()


class Order:
    """Compares amounts, as parts of some whole."""

    def __init__(self, whole: Resource) -> None:
        self._whole = whole

    def greater(self, a: Resource, b: Resource) -> bool:
        return bool((a - b).positive())

    def any(self, a: Resource) -> bool:
        return bool(a.positive())

    def min(self, a: Resource, b: Resource) -> Resource:
        return a & b

    def max(self, a: Resource, b: Resource) -> Resource:
        return a | b

    def excess(self, a: Resource, b: Resource) -> Resource:
        return (a - b).positive()

    def ratio(self, a: Resource, b: Resource) -> float:
        return quotient(a.dominant_share(self._whole), b.dominant_share(self._whole))


class Arithmetic:
    """Rounds in favour of progress: whatever is owed, or may be taken, is at least one unit."""

    # Whether what is asked within a guarantee is granted at once, and not offer by offer.
    guarantee_first = True

    def __init__(self, dimensions: Sequence[str], step: Resource) -> None:
        self.dimensions = dimensions
        self.step = Resource({dimension: step[dimension] or 1 for dimension in dimensions})

    def order(self, whole: Resource) -> Order:
        return Order(whole)

    @staticmethod
    def narrow(number: float) -> float:
        """Return a setting, or the result of one operation, as precisely as it is kept."""
        return number

    @staticmethod
    def divide(a: float, b: float) -> float:
        return quotient(a, b)

    def add_up(self, numbers: Iterable[float]) -> float:
        return functools.reduce(operator.add, numbers, 0.0)  # `sum` rounds otherwise since Python 3.12

    def down(self, amount: Resource, factor: float) -> Resource:
        return Resource({name: math.floor(value * _decimal(factor)) for name, value in amount.items()})

    def up(self, amount: Resource, factor: float) -> Resource:
        return Resource({name: math.ceil(value * _decimal(factor)) for name, value in amount.items()})

    def pace(self, amount: Resource, factor: float) -> Resource:
        """Return the part of an amount that one round may take."""
        return self.up(amount, factor)

    def offer(self, rest: Resource, weights: Mapping[str, float]) -> Resource:
        return Resource({name: math.ceil(value * weights[name]) for name, value in rest.items()})

    def affords(self, size: Resource, budget: Resource) -> bool:
        """The last victim may overshoot, or one that is larger than the budget could never go."""
        return all(budget[name] > 0 for name in size if name in self.dimensions)

    def step_up(self, amount: Resource) -> Resource:
        return Resource({name: value + -value % (self.step[name] or 1) for name, value in amount.items()})

    def step_down(self, amount: Resource) -> Resource:
        return Resource({name: value - value % (self.step[name] or 1) for name, value in amount.items()})


def quotient(a: float, b: float) -> float:
    """Divide, with 0 for 0 by 0 and infinity for anything else by 0."""
    return a / b if b else math.copysign(math.inf, a) if a else 0.0


@functools.lru_cache(maxsize=1024)
def _decimal(factor: float) -> Fraction:
    """Take 0.7 as seven tenths, which a float is not."""
    return Fraction(factor).limit_denominator(10**9)
