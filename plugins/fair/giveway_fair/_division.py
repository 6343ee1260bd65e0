"""Dividing an amount by weight, within minimums and maximums."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from giveway import Resource
from giveway.plugin import Quota
from giveway_fair._settings import Policy

UNLIMITED = 2**63
BISECTIONS = 25


class _Terms(NamedTuple):
    weight: float
    minimum: int
    maximum: int


def memory_of(dimensions: Sequence[str]) -> Sequence[str]:
    """Return the one dimension that the policies `fair` and `fifo` look at."""
    return ("memory",) if "memory" in dimensions else dimensions[:1]


def divide(
    whole: Resource, policy: Policy, dimensions: Sequence[str], members: Mapping[str, tuple[float, Quota]]
) -> dict[str, Resource]:
    """Divide a share among active members, each with its weight and its quota. Demand caps nobody.

    Under `fifo` the first member gets it all.
    """
    if policy == "fifo":
        return {name: Resource() if position else whole for position, name in enumerate(members)}
    amounts: dict[str, dict[str, int]] = {name: {} for name in members}
    for dimension in _divided_by(policy, dimensions):
        terms = [
            _Terms(weight, quota.guarantee.get(dimension, 0), quota.limit.get(dimension, UNLIMITED))
            for weight, quota in members.values()
        ]
        ratio = _ratio(whole[dimension], tuple(Counter(terms).items()))
        for amount, each in zip(amounts.values(), terms, strict=True):
            amount[dimension] = _share(each, ratio)
    return {name: Resource(amount) for name, amount in amounts.items()}


def divide_equally(whole: Resource, policy: Policy, dimensions: Sequence[str], members: int) -> Resource:
    """Return what `divide` gives each of so many members that have the weight 1 and no quota."""
    terms = _Terms(1, 0, UNLIMITED)
    ratios = {name: _ratio(whole[name], ((terms, members),)) for name in _divided_by(policy, dimensions)}
    return Resource({name: _share(terms, ratio) for name, ratio in ratios.items()})


def _divided_by(policy: Policy, dimensions: Sequence[str]) -> Sequence[str]:
    return dimensions if policy == "drf" else memory_of(dimensions)


def _share(terms: _Terms, ratio: float) -> int:
    return int(min(max(terms.weight * ratio, terms.minimum), terms.maximum))


@functools.lru_cache(maxsize=4096)
def _ratio(whole: int, members: tuple[tuple[_Terms, int], ...]) -> float:
    """Find the least amount per unit of weight that uses the whole up. Shares may add up to a little more."""
    fixed = sum(_share(terms, 0) * count for terms, count in members if not terms.weight)
    weighted = [(weight, min(least, most), most, count) for (weight, least, most), count in members if weight]
    goal = min(max(whole - fixed, 0), sum(most * count for _, _, most, count in weighted))

    def total(ratio: float) -> int:
        amount = 0
        for weight, least, most, count in weighted:
            share = weight * ratio
            amount += (least if share < least else int(share) if share < most else most) * count
        return amount

    low, high = 0.0, 1.0
    while total(high) < goal and high < 1e300:
        high *= 2
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        if (reached := total(middle)) == goal:
            return middle
        low, high = (middle, high) if reached < goal else (low, middle)
    return high
