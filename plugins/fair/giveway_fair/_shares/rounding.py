"""The two kinds of arithmetic: exact, and Hadoop's with 32-bit floats."""

import math
from array import array
from fractions import Fraction

from giveway import Resource


class Rounding:
    """Multiplies amounts by exact fractions."""

    def to_precision(self, number: float) -> float:
        """Return a number rounded to the precision of this arithmetic."""
        return number

    def down(self, amount: Resource, factor: float) -> Resource:
        """Return an amount times a factor, rounded down."""
        if factor == 1:
            return amount
        return Resource({name: math.floor(value * self._factor(factor)) for name, value in amount.items()})

    def up(self, amount: Resource, factor: float) -> Resource:
        """Return an amount times a factor, rounded up."""
        return Resource({name: math.ceil(value * self._factor(factor)) for name, value in amount.items()})

    def part_of(self, count: int, fraction: float) -> int:
        """Return a fraction of a number of nodes, rounded up."""
        return math.ceil(count * self._factor(fraction))

    def _factor(self, factor: float) -> Fraction | float:
        return Fraction(factor).limit_denominator(10**9)  # 0.7 is seven tenths, which a float is not


class HadoopRounding(Rounding):
    """Rounds every factor to a 32-bit float first, as Hadoop does."""

    def to_precision(self, number: float) -> float:
        return array("f", (min(number, 3e38),))[0]

    def part_of(self, count: int, fraction: float) -> int:
        return math.ceil(self.to_precision(count * self.to_precision(fraction)))

    def _factor(self, factor: float) -> float:
        return self.to_precision(factor)


def rounding(*, hadoop: bool) -> Rounding:
    return HadoopRounding() if hadoop else Rounding()
