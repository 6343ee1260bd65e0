"""Where Hadoop's rounding differs from the plain one."""

import math
from array import array
from fractions import Fraction

from giveway import Resource


class Rounding:
    def narrow(self, number: float) -> float:
        """Return a number as precisely as it is kept."""
        return number

    def down(self, amount: Resource, factor: float) -> Resource:
        if factor == 1:
            return amount
        return Resource({name: math.floor(value * self._factor(factor)) for name, value in amount.items()})

    def up(self, amount: Resource, factor: float) -> Resource:
        return Resource({name: math.ceil(value * self._factor(factor)) for name, value in amount.items()})

    def part_of(self, count: int, fraction: float) -> int:
        """Return a fraction of a number of nodes, rounded up."""
        return math.ceil(count * self._factor(fraction))

    def _factor(self, factor: float) -> Fraction | float:
        return Fraction(factor).limit_denominator(10**9)  # 0.7 is seven tenths, which a float is not


class HadoopRounding(Rounding):
    def narrow(self, number: float) -> float:
        return array("f", (min(number, 3e38),))[0]

    def part_of(self, count: int, fraction: float) -> int:
        return math.ceil(self.narrow(count * self.narrow(fraction)))

    def _factor(self, factor: float) -> float:
        return self.narrow(factor)


def rounding(*, hadoop: bool) -> Rounding:
    return HadoopRounding() if hadoop else Rounding()
