"""Chooses the nodes on which to hold room: those that will be free soonest, or else those that lack least."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, islice
from typing import NamedTuple

from giveway import Resource
from giveway.plugin import Place, Want
from giveway_backfill._survey import Survey

# On a large cluster, only the nodes and the domains that lack least get a forecast.
_SPARE_NODES = 128
_MOST_DOMAINS = 8

_NOTHING = Resource()


class _Cost(NamedTuple):
    """How good a node is for one more container. The lowest is best."""

    is_taken: bool  # its room is not free now
    is_gamble: bool  # it would replace a node whose end is not known, and might be later
    free_at: float
    is_new: bool
    lack: float


class Choice:
    """A search for the places of one bundle.

    It avoids the nodes of `others`. `kept` counts the places that are held already, by request and node, and
    these are given up only for sooner ones. With `stay`, they are given up only for room that is free now:
    jobs may have started elsewhere since the hold began, so any other change could put it off for ever.
    """

    def __init__(
        self,
        survey: Survey,
        bundle: Sequence[Want],
        others: Set[str],
        kept: Mapping[tuple[str, str], int],
        *,
        stay: bool,
    ) -> None:
        self._survey = survey
        self._round = survey.round
        self._nodes = survey.round.cluster.nodes
        self._bundle = bundle
        self._others = others
        self._kept = kept
        self._kept_nodes = {node for _, node in kept}
        self._stay = stay

    def places(self) -> list[Place] | None:
        """Return the best places within one of the app's domains, or None if no nodes could hold it all."""
        want = self._bundle[0]
        domains = self._round.domains(want.app)
        if domains is None:
            best = self._best_among(None)
            return best[1] if best else None
        groups = [domain.nodes for domain in domains]
        if len(groups) > _MOST_DOMAINS:
            groups.sort(key=self._promise)
        found = islice(filter(None, map(self._best_among, groups)), _MOST_DOMAINS)
        best = min(found, key=lambda each: each[0], default=None)
        return best[1] if best else None

    def _promise(self, nodes: Collection[str]) -> tuple[bool, float]:
        """Return a cheap sort key for a domain."""
        least = heapq.nsmallest(sum(want.count for want in self._bundle), map(self._lack_on, nodes))
        return self._kept_nodes.isdisjoint(nodes), math.fsum(least)

    def _lack_on(self, node: str) -> float:
        return self._survey.lack(self._bundle[0].request.size, self._round.cluster.free(node))

    def _in_order(self, nodes: Set[str] | None) -> Iterator[str]:
        """Yield the usable ones of some nodes, or of all: those that are kept, and then the least lacking."""

        def by_lack(names: Iterable[str]) -> list[str]:
            return sorted(names, key=lambda node: (self._lack_on(node), node))

        kept, request = (
            self._kept_nodes & (self._nodes.keys() if nodes is None else nodes),
            self._bundle[0].request,
        )
        rest = (
            self._survey.least_lacking(request.size, request.partition) if nodes is None else by_lack(nodes)
        )
        in_order = chain(by_lack(kept), (node for node in rest if node not in kept))
        return (node for node in in_order if node not in self._others)

    def _best_among(self, nodes: Set[str] | None) -> tuple[tuple[float, ...], list[Place]] | None:
        """Return the best places on some nodes, or on any, after their sort key."""
        filled: dict[str, Resource] = {}
        costs, places = list[_Cost](), list[Place]()
        for want in self._bundle:
            in_order = self._in_order(nodes)
            allowed = (node for node in in_order if not self._round.refusal(want.app, want.request, node))
            seats = self._seat(want, islice(allowed, want.count + _SPARE_NODES), filled)
            if len(seats) < want.count:
                return None
            costs += (cost for cost, _ in seats)
            counts = Counter(node for _, node in seats)
            places += (Place(want.app, want.request, node, counts[node]) for node in sorted(counts))
        worst = max(costs)
        moves = sum(cost.is_new for cost in costs) if worst.free_at < math.inf else 0
        lack = math.fsum(cost.lack for cost in costs)
        return (worst.is_taken, worst.is_gamble, worst.free_at, moves, lack), places

    def _seat(self, want: Want, nodes: Iterable[str], filled: dict[str, Resource]) -> list[tuple[_Cost, str]]:
        """Give each container of a want the best node that is left, and add its size to `filled`."""
        counts, seats = Counter[str](), list[tuple[_Cost, str]]()
        heap: list[tuple[_Cost, str]] = []

        def offer(node: str) -> None:
            size = filled.get(node, _NOTHING) + want.request.size
            if size.fits(self._nodes[node].capacity):
                is_new = counts[node] >= self._kept.get((want.request.id, node), 0)
                heapq.heappush(heap, (self._cost(node, size, want.request.size, is_new=is_new), node))

        for node in nodes:
            offer(node)
        while heap and len(seats) < want.count:
            seats.append(heapq.heappop(heap))
            node = seats[-1][1]
            filled[node] = filled.get(node, _NOTHING) + want.request.size
            counts[node] += 1
            offer(node)
        return seats

    def _cost(self, node: str, size: Resource, one: Resource, *, is_new: bool) -> _Cost:
        forecast = self._survey.forecast(node)
        lack = size.beyond(forecast.room).dominant_share(one)
        is_gamble = lack > 0 and is_new and self._stay
        return _Cost(lack > 0, is_gamble, forecast.free_at(size), is_new, lack)
