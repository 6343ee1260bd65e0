"""The candidates on one node, sorted by cost, and the estimates that need no search."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from giveway import Container, Resource
from giveway.plugin import Taken
from giveway_leastloss._loss.costs import Costs


class Estimate(NamedTuple):
    """A lower bound on the cost of freeing enough, and the victims that reach it, if they are known."""

    lower_bound: float
    victims: Sequence[Container] = ()


_IMPOSSIBLE = Estimate(math.inf)


class NodeCandidates:
    """Keeps a node's candidates sorted by what each loses by itself.

    A master or a member of a gang can cost more than that, but never less, so these costs give lower bounds.
    """

    def __init__(self, candidates: Iterable[Container], costs: Costs) -> None:
        self._costs = costs
        self._entries = sorted([(costs.of(container), container.id, container) for container in candidates])

    @property
    def cheapest(self) -> float:
        return self._entries[0][0] if self._entries else math.inf

    def useful_by_cost(
        self, missing: Resource, taken: Taken, claimant: str | None
    ) -> Iterator[tuple[float, Container]]:
        """Yield the candidates that free something missing, with their costs, cheapest first."""
        for cost, _, container in self._entries:
            if container.app != claimant and container.size.helps(missing) and container not in taken:
                yield cost, container

    def discard(self, container: Container) -> None:
        self._entries = [entry for entry in self._entries if entry[2] is not container]

    def estimate(self, missing: Resource, taken: Taken, claimant: str | None = None) -> Estimate:
        """Return a lower bound on the cost of freeing what is missing.

        Most often the best set is the cheapest candidate that is large enough, or the two cheapest that are
        not. The estimate then names those victims.
        """
        pair: list[Container] = []
        cost_of_pair = 0.0
        for cost, container in self.useful_by_cost(missing, taken, claimant):
            if len(pair) == 2 and cost >= cost_of_pair:
                break
            if missing.fits(container.size):
                return Estimate(cost, [container])
            if len(pair) < 2:
                pair.append(container)
                cost_of_pair += cost
        if len(pair) < 2:
            return _IMPOSSIBLE
        if missing.fits(pair[0].size + pair[1].size):
            return Estimate(cost_of_pair, pair)
        return Estimate(max(cost_of_pair, self._fractional_bound(missing, taken, claimant)))

    def _fractional_bound(self, missing: Resource, taken: Taken, claimant: str | None) -> float:
        """Return the least cost if a part of a container could be taken."""
        if not missing.fits(Resource.sum([container.size for _, _, container in self._entries])):
            return math.inf
        lower_bound, needed, share_of = 0.0, self._costs.share(missing), self._costs.share
        useful = [
            (cost, share_of(container.size))
            for cost, container in self.useful_by_cost(missing, taken, claimant)
        ]
        for price, share in sorted([(cost / share, share) for cost, share in useful if share]):
            lower_bound += price * min(share, needed)
            needed -= share
            if needed <= 0:
                break
        return lower_bound * (1 - 1e-9)  # rounding must not put it above the true cost
