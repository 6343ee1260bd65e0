"""Chooses cheap containers that together free an amount. It is quick, and not always the cheapest."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from giveway import Container, Resource


class Option(NamedTuple):
    """A container, what it would cost to be rid of it, and whether that is by a move."""

    cost: float
    container: Container
    moves: bool = False


def cheap_cover(options: Iterable[Option], lack: Resource) -> tuple[float, Sequence[Option]]:
    """Return some options that free what is lacking, and their cost. That is infinite if all are too few.

    It takes the lowest cost per unit first, and at each step tries to finish with one more.
    """
    if not lack:
        return 0, ()
    useful = [each for each in options if each.container.size.helps(lack)]
    useful.sort(key=lambda each: each.cost / (each.container.size & lack).dominant_share(lack))
    best_cost, best = math.inf, list[Option]()
    cost, chosen, left = 0.0, list[Option](), lack
    for option in useful:
        if left.fits(option.container.size):
            if cost + option.cost < best_cost:
                best_cost, best = cost + option.cost, [*chosen, option]
        elif option.container.size.helps(left):
            cost, left = cost + option.cost, left.beyond(option.container.size)
            chosen.append(option)
    if len(best) < 2:
        return best_cost, best
    freed = Resource.sum(each.container.size for each in best)
    for option in sorted(best, key=lambda each: -each.cost):
        if lack.fits(freed - option.container.size):
            freed -= option.container.size
            best.remove(option)
    return sum(each.cost for each in best), best
