"""Guesses what room would cost in each domain, from the lowest-ranked victims that the floors let go."""

import functools
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

from giveway._base.errors import LARGEST
from giveway._model.additions import Domain
from giveway._model.entities import Container, Request
from giveway._model.resource import Resource
from giveway._round.state import RoundState
from giveway._search.gang_search import Cost
from giveway._search.priorities import Priorities
from giveway._victims.reprieve import Rank
from giveway._victims.sharing import Claimant

HAS_ROOM, _HAS_VICTIMS, DOUBTFUL = range(3)

_Loss = tuple[str, Resource, frozenset[str]]  # a victim's leaf and size, and what is scarce on its node
_MayGo = Callable[[_Loss], bool]


class Estimate(NamedTuple):
    """A sort key for domains. The `cost` of a doubtful one is the count of the places that it lacks."""

    kind: int
    has_important: bool = False
    cost: Any = 0


class _Step(NamedTuple):
    """The next victims on a node that make room for more containers."""

    rank: Any
    victims: Sequence[Container]
    losses: Sequence[_Loss]
    places: int


class Estimates:
    """The estimates of one claim. Each lasts until its domain changes, or a floor stops a victim."""

    def __init__(
        self, state: RoundState, rank: Rank | None, cost: Cost, priorities: Priorities | None
    ) -> None:
        self._state = state
        self._candidates = state.current_claim().filter.candidates
        self._rank: Rank = rank or (lambda container: container.id)
        self._cost = cost
        self._priorities = priorities
        self._by_rank: dict[str, list[Container]] = {}  # by node
        self._known = defaultdict[frozenset[str], dict[object, tuple[Estimate, set[_Loss]]]](dict)

    def best_first(
        self,
        domains: Sequence[Domain],
        request: Request,
        count: int,
        claimant: Claimant | None,
        is_fallback: Mapping[Domain, bool],
    ) -> Iterator[tuple[Domain, Estimate]]:
        """Yield the domains with their estimates for so many containers, from the best on."""

        @functools.cache
        def may_go(loss: _Loss) -> bool:
            return claimant is None or claimant.refusal(*loss, self._state.taken) is None

        @functools.cache
        def with_prospects() -> set[str]:
            roomy = self._state.room.nodes_fitting_later(request.size, request.partition)
            return {*roomy, *self._candidates.nodes_in(request.partition)}

        key = request.size, request.partition, count

        def estimate(domain: Domain, *, checked: bool) -> Estimate:
            known = self._known[domain.nodes]
            if key not in known or (checked and not all(map(may_go, known[key][1]))):
                # A fallback may be the whole cluster, whose victims are dear to go through.
                test = None if is_fallback[domain] else may_go
                known[key] = self._work_out(domain.nodes & with_prospects(), request.size, count, test)
            return known[key][0]

        # A floor that has been reached only makes a domain dearer, so an estimate is checked when it leads.
        heap = sorted((estimate(domain, checked=False), at) for at, domain in enumerate(domains))
        while heap:
            old, at = heapq.heappop(heap)
            new = estimate(domains[at], checked=True)
            if new is old:
                yield domains[at], new
            else:
                heapq.heappush(heap, (new, at))

    def forget(self, changed: frozenset[str]) -> None:
        """Forget the estimates of the domains that have any of some nodes."""
        for nodes in [nodes for nodes in self._known if not nodes.isdisjoint(changed)]:
            del self._known[nodes]

    def _work_out(
        self, names: Set[str], size: Resource, count: int, may_go: _MayGo | None
    ) -> tuple[Estimate, set[_Loss]]:
        """Return an estimate, and the losses that it counts on. Without `may_go`, it looks for no victims."""
        nodes = self._state.ledger.nodes
        rooms = {name: self._state.room.later(name) for name in sorted(names) if nodes[name].schedulable}
        lack = count - sum(size.times_in(room, count) for room in rooms.values())
        if lack <= 0:
            return Estimate(HAS_ROOM), set()
        by_node = [self._steps(node, room, size, may_go) for node, room in rooms.items()] if may_go else []
        victims, losses = list[Container](), set[_Loss]()
        for step in heapq.merge(*by_node, key=lambda step: step.rank):
            victims += step.victims
            losses.update(step.losses)
            lack -= step.places
            if lack <= 0:
                has_important = bool(self._priorities and any(map(self._priorities.may_have_lesser, victims)))
                return Estimate(_HAS_VICTIMS, has_important, self._cost(victims)), losses
        return Estimate(DOUBTFUL, cost=lack), set()

    def _steps(self, node: str, room: Resource, size: Resource, may_go: _MayGo) -> Iterator[_Step]:
        if node not in self._by_rank:
            self._by_rank[node] = sorted(
                self._candidates.on(node), key=lambda each: (self._rank(each), each.id)
            )
        apps, taken = self._state.ledger.apps, self._state.taken
        places, victims, losses = size.times_in(room, LARGEST), [], []
        scarce = frozenset((size * (places + 1)).beyond(room).keys())
        for container in self._by_rank[node]:
            loss = apps[container.app].queue, container.size, scarce
            if may_go(loss) and container not in taken:
                victims.append(container)
                losses.append(loss)
                room += container.size
                if more := size.times_in(room, LARGEST) - places:
                    yield _Step(self._rank(container), victims, losses, more)
                    places, victims, losses = places + more, [], []
