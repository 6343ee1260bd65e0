"""The candidates of one node by their own costs, and what can be told from those without a search."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from giveway import Container, Resource
from giveway.plugin import Taken
from giveway_leastloss._costs import Costs


class Glance(NamedTuple):
    """No set that frees enough costs less than `least`. The own costs of any `victims` come to that."""

    least: float
    victims: Sequence[Container] = ()


_HOPELESS = Glance(math.inf)


class Shelf:
    """A master or a member of a gang can cost more than its own work, but never less."""

    def __init__(self, candidates: Iterable[Container], costs: Costs) -> None:
        self._costs = costs
        self._entries = sorted([(costs.of(container), container.id, container) for container in candidates])

    @property
    def cheapest(self) -> float:
        return self._entries[0][0] if self._entries else math.inf

    def offers(self, lack: Resource, taken: Taken, claimant: str | None) -> Iterator[tuple[float, Container]]:
        """Yield those that would help, the cheapest first."""
        for cost, _, container in self._entries:
            if container.app != claimant and container.size.helps(lack) and container not in taken:
                yield cost, container

    def discard(self, container: Container) -> None:
        self._entries = [entry for entry in self._entries if entry[2] is not container]

    def glance(self, lack: Resource, taken: Taken, claimant: str | None = None) -> Glance:
        """Most often the answer is the cheapest that is large enough, or the two cheapest that are not."""
        pair: list[Container] = []
        cost_of_pair = 0.0
        for cost, container in self.offers(lack, taken, claimant):
            if len(pair) == 2 and cost >= cost_of_pair:
                break
            if lack.fits(container.size):
                return Glance(cost, [container])
            if len(pair) < 2:
                pair.append(container)
                cost_of_pair += cost
        if len(pair) < 2:
            return _HOPELESS
        if lack.fits(pair[0].size + pair[1].size):
            return Glance(cost_of_pair, pair)
        return Glance(max(cost_of_pair, self._least_if_divisible(lack, taken, claimant)))

    def _least_if_divisible(self, lack: Resource, taken: Taken, claimant: str | None) -> float:
        if not lack.fits(Resource.sum([container.size for _, _, container in self._entries])):
            return math.inf
        least, needed, share_of = 0.0, self._costs.share(lack), self._costs.share
        offers = [(cost, share_of(container.size)) for cost, container in self.offers(lack, taken, claimant)]
        for price, share in sorted([(cost / share, share) for cost, share in offers if share]):
            least += price * min(share, needed)
            if (needed := needed - share) <= 0:
                break
        return least * (1 - 1e-9)  # rounding must not put it above the true cost
