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


class _Member(NamedTuple):
    """The weight and the bounds of one queue or app, in one dimension."""

    weight: float
    minimum: int
    maximum: int


def memory_dimension(dimensions: Sequence[str]) -> Sequence[str]:
    """Return the one dimension that the policies `fair` and `fifo` look at."""
    return ("memory",) if "memory" in dimensions else dimensions[:1]


def divide(
    whole: Resource, policy: Policy, dimensions: Sequence[str], members: Mapping[str, tuple[float, Quota]]
) -> dict[str, Resource]:
    """Divide a share among the active members, each of which has a weight and a quota.

    A member's demand does not cap its share. Under `fifo` the first member gets everything.
    """
    if policy == "fifo":
        return {name: Resource() if position else whole for position, name in enumerate(members)}
    amounts: dict[str, dict[str, int]] = {name: {} for name in members}
    for dimension in _dimensions_of(policy, dimensions):
        in_dimension = [
            _Member(weight, quota.guarantee.get(dimension, 0), quota.limit.get(dimension, UNLIMITED))
            for weight, quota in members.values()
        ]
        ratio = _share_per_weight(whole[dimension], tuple(Counter(in_dimension).items()))
        for amount, each in zip(amounts.values(), in_dimension, strict=True):
            amount[dimension] = _share(each, ratio)
    return {name: Resource(amount) for name, amount in amounts.items()}


def divide_equally(whole: Resource, policy: Policy, dimensions: Sequence[str], members: int) -> Resource:
    """Return what `divide` gives each of so many members that have the weight 1 and no quota."""
    member = _Member(1, 0, UNLIMITED)
    ratios = {
        name: _share_per_weight(whole[name], ((member, members),))
        for name in _dimensions_of(policy, dimensions)
    }
    return Resource({name: _share(member, ratio) for name, ratio in ratios.items()})


def _dimensions_of(policy: Policy, dimensions: Sequence[str]) -> Sequence[str]:
    return dimensions if policy == "drf" else memory_dimension(dimensions)


def _share(member: _Member, ratio: float) -> int:
    return int(min(max(member.weight * ratio, member.minimum), member.maximum))


@functools.lru_cache(maxsize=4096)
def _share_per_weight(whole: int, members: tuple[tuple[_Member, int], ...]) -> float:
    """Return the least amount per unit of weight that uses up `whole`, found by bisection.

    `members` pairs each distinct member with how many there are of it. The shares that result may add up to a
    little more than `whole`.
    """
    fixed = sum(_share(member, 0) * count for member, count in members if not member.weight)
    weighted = [
        (weight, min(minimum, maximum), maximum, count)
        for (weight, minimum, maximum), count in members
        if weight
    ]
    goal = min(max(whole - fixed, 0), sum(maximum * count for _, _, maximum, count in weighted))

    def total(ratio: float) -> int:
        amount = 0
        for weight, minimum, maximum, count in weighted:
            share = weight * ratio
            # The same as `_share`, without the calls: this is the innermost loop.
            if share < minimum:
                amount += minimum * count
            elif share < maximum:
                amount += int(share) * count
            else:
                amount += maximum * count
        return amount

    low, high = 0.0, 1.0
    while total(high) < goal and high < 1e300:
        high *= 2
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        reached = total(middle)
        if reached == goal:
            return middle
        if reached < goal:
            low = middle
        else:
            high = middle
    return high
