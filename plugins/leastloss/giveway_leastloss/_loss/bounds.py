"""Lower bounds on what it costs to free an amount, from what each candidate loses by itself.

A master or a member of a gang can cost more than that, but never less.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from giveway import Container, Resource
from giveway_leastloss._loss.costs import Costs

_ROUNDING = 1 - 1e-9  # rounding must not put a bound above the true cost


class Estimate(NamedTuple):
    """A lower bound on the cost of freeing enough, and the victims that reach it, if they are known.

    `cheaper` has at least all the candidates that cost less than the bound.
    """

    lower_bound: float
    victims: Sequence[Container] = ()
    cheaper: Sequence[Container] = ()


_HOPELESS = Estimate(math.inf)


def estimate(candidates: Iterable[Container], missing: Resource, costs: Costs) -> Estimate:
    """Return a lower bound on the cost of freeing what is missing, with candidates that come by cost.

    Most often the best set is the cheapest candidate that is large enough, or the two cheapest that are not.
    The estimate then names those victims, and has looked at no more candidates than it had to.
    """
    seen: list[Container] = []
    cost_of_pair, candidates = 0.0, iter(candidates)
    for container in candidates:
        cost = costs.of(container)
        if len(seen) >= 2 and cost >= cost_of_pair:
            seen.append(container)
            break
        if missing.fits(container.size):
            return Estimate(cost, [container], seen)
        if len(seen) < 2:
            cost_of_pair += cost
        seen.append(container)
    if not seen:
        return _HOPELESS
    if len(seen) >= 2 and missing.fits(seen[0].size + seen[1].size):
        return Estimate(cost_of_pair, seen[:2], seen)
    seen += candidates
    if not missing.fits(Resource.sum([each.size for each in seen])):
        return Estimate(math.inf, (), seen)
    return Estimate(max(cost_of_pair, FractionalBound(seen, missing, costs).of(missing, 0)), (), seen)


class FractionalBound:
    """Gives the least cost of an amount if a part of a container could be taken."""

    def __init__(self, candidates: Sequence[Container], missing: Resource, costs: Costs) -> None:
        self._by_unit_cost = {
            name: sorted(
                (costs.of(each) / each.size[name], position, each.size[name])
                for position, each in enumerate(candidates)
                if name in each.size
            )
            for name in missing
        }

    def of(self, missing: Resource, position: int) -> float:
        """Return the least cost of the candidates from a position on, or infinity if they are too few."""
        least = 0.0
        for name, needed in missing.items():
            cost = 0.0
            for unit_cost, at, amount in self._by_unit_cost[name]:
                if at >= position:
                    cost += unit_cost * min(amount, needed)
                    needed -= amount
                    if needed <= 0:
                        break
            else:
                return math.inf
            least = max(least, cost)
        return least * _ROUNDING
