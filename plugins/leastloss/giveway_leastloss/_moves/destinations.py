"""Finds room for the containers that move: idle room, or else what cheap victims free."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from giveway import Container, Resource
from giveway.plugin import Round, Trial, Want
from giveway_leastloss._loss.costs import Costs
from giveway_leastloss._moves.cover import Option, cheap_cover
from giveway_leastloss._search.node_heap import NodeHeap

_MOST_WITH_VICTIMS = 24
_MOST_TRIED = 48


class Destinations:
    """The places to which containers could move, for one container of a want.

    `by_cheapest` has the nodes by a lower bound on the cost of their cheapest victim.
    """

    def __init__(self, round: Round, costs: Costs, trial: Trial, want: Want, by_cheapest: NodeHeap) -> None:
        self._round = round
        self._costs = costs
        self._trial = trial
        self._want = want
        self._by_cheapest = by_cheapest
        self._victims: dict[str, Sequence[Option]] = {}
        self._cheapest: dict[Resource, list[tuple[float, str]]] = {}

    def victims_on(self, node: str) -> Sequence[Option]:
        """Return the containers on a node that may simply be killed for the want."""
        if node not in self._victims:
            here = (each for each in self._trial.candidates(node) if each.node == node)
            costs, taken = self._costs, self._round.taken
            self._victims[node] = [
                Option(costs.of_gang(each.app, taken) or costs.of(each), each) for each in here
            ]
        return self._victims[node]

    def least_cost(self, container: Container) -> float:
        """Return what room for a container would cost, if no other needed any."""
        size = container.size
        if size not in self._cheapest:
            self._cheapest[size] = [each[:2] for each in islice(self._ways(self._trial, size), 2)]
        return next((cost for cost, node in self._cheapest[size] if node != container.node), math.inf)

    def with_move(self, trial: Trial, container: Container) -> Trial | None:
        """Return a branch in which a container moves to the cheapest room that it may have, or None."""
        ways = (way for way in self._ways(trial, container.size) if way[1] != container.node)
        for _, node, victims in islice(ways, _MOST_TRIED):
            branch = trial.branch()
            is_freed = all(
                each.container in branch.taken or not branch.add(each.container) for each in victims
            )
            if is_freed and branch.move(self._want, container, node) is None:
                return branch
        return None

    def _ways(self, trial: Trial, size: Resource) -> Iterator[tuple[float, str, Sequence[Option]]]:
        """Yield the cost, the node and the victims of each way to room for a size, the cheapest first."""
        for node in self._with_room(trial, size):
            yield 0, node, ()
        ways, taken = [], trial.taken
        for node, victims in self._with_cheap_victims.items():
            left = (each for each in victims if each.container not in taken)
            cost, chosen = cheap_cover(left, size.beyond(trial.room(node)))
            if chosen:
                ways.append((cost, node, chosen))
        yield from sorted(ways, key=lambda way: way[:2])

    def _with_room(self, trial: Trial, size: Resource) -> Iterator[str]:
        """Yield the nodes that need no further victim: those that have some, and then the fullest first.

        Nodes to which the want is confined come last, as the other members of its gang may need them.
        """
        with_victims = dict.fromkeys(victim.node for victim in trial.victims)
        groups = sorted(
            self._round.cluster.nodes_with_room(size, self._want.request.partition),
            key=lambda group: (self._costs.share(group[0]), sorted(group[0].items())),
        )
        idle = (
            name
            for _, nodes in groups
            for name in sorted(node.id for node in nodes)
            if name not in with_victims
        )
        needed = []
        for node in chain(with_victims, idle):
            if size.fits(trial.room(node)):
                if node in (trial.shortlist or ()):
                    needed.append(node)
                else:
                    yield node
        yield from needed

    @functools.cached_property
    def _with_cheap_victims(self) -> Mapping[str, Sequence[Option]]:
        def cheapest(node: str) -> float:
            return min((each.cost for each in self.victims_on(node)), default=math.inf)

        nodes = self._by_cheapest.lowest(cheapest, _MOST_WITH_VICTIMS)
        return {node: self.victims_on(node) for _, node in nodes}
