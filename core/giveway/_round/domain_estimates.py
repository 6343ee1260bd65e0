"""Guesses what room would cost in each domain, from the lowest-ranked victims that the floors let go."""

import functools
import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, cast

import attrs

from giveway._base.errors import LARGEST
from giveway._cluster.domains import Domains
from giveway._model.additions import Domain
from giveway._model.entities import Container, Request
from giveway._model.resource import Resource
from giveway._round.state import RoundState
from giveway._search.gang_search import Cost
from giveway._search.priorities import Priorities
from giveway._victims.reprieve import Rank
from giveway._victims.sharing import Claimant

HAS_ROOM, _HAS_VICTIMS, DOUBTFUL = range(3)

# Once a round has gone through so many nodes, an app adds only the most promising domains to those known.
_NODES, _NEW_WHEN_BUSY = 8000, 12

_id_of = attrgetter("id")

_Loss = tuple[str, Resource, frozenset[str]]  # a victim's leaf and size, and what is scarce on its node
_MayGo = Callable[[_Loss], bool]


class Estimate(NamedTuple):
    """A sort key for domains. The `cost` of a doubtful one is the count of the places that it lacks."""

    kind: int
    has_important: bool = False
    cost: Any = 0


class _Step(NamedTuple):
    """The next victims on a node that make room for more containers. Steps sort by rank, and then by node."""

    rank: Any
    node: str
    victims: Sequence[Container]
    losses: Sequence[_Loss]
    places: int


@attrs.define(eq=False)
class _Clearing:
    """How a domain would be cleared for up to `most` containers of one size."""

    most: int
    idle: int  # the places that need no victim
    steps: Sequence[_Step]
    estimates: dict[int, tuple[Estimate, set[_Loss]]] = attrs.Factory(dict)  # by count, with their losses


class _Room:
    """Some room, as containers of one size see it. Nodes have few kinds of room, so these are shared."""

    def __init__(self, amount: Resource, size: Resource, known: dict[Resource, "_Room"]) -> None:
        self.places = size.times_in(amount, LARGEST)
        self.scarce = frozenset((size * (self.places + 1)).beyond(amount).keys())
        self._amount = amount
        self._size = size
        self._known = known
        self._after: dict[Resource, _Room] = {}

    def plus(self, freed: Resource) -> "_Room":
        """Return the room that there is once something has been freed."""
        after = self._after.get(freed)
        if after is None:
            after = self._after[freed] = _room_of(self._amount + freed, self._size, self._known)
        return after


def _room_of(amount: Resource, size: Resource, known: dict[Resource, _Room]) -> _Room:
    room = known.get(amount)
    if room is None:
        room = known[amount] = _Room(amount, size, known)
    return room


class Estimates:
    """The estimates of one claim. Each lasts until its domain changes, or a floor stops a victim."""

    def __init__(
        self, state: RoundState, rank: Rank | None, cost: Cost, priorities: Priorities | None
    ) -> None:
        self._state = state
        self._domains = cast("Domains", state.fit.domains)
        self._candidates = state.current_claim().filter.candidates
        self._rank: Rank = rank or _id_of
        self._cost = cost
        self._priorities = priorities
        self._by_rank: dict[str, list[Container]] = {}  # by node
        self._with_candidates: dict[str, frozenset[str]] = {}  # the nodes, by partition
        self._rooms: dict[Resource, dict[Resource, _Room]] = {}  # by size and amount
        self._known: dict[tuple[Resource, str], dict[frozenset[str], _Clearing]] = {}  # by size and partition

    def best_first(
        self,
        domains: Sequence[Domain],
        request: Request,
        count: int,
        claimant: Claimant | None,
        is_fallback: Mapping[Domain, bool],
    ) -> Iterator[tuple[Domain, Estimate]]:
        """Yield the domains with their estimates for so many containers, from the best on."""
        size, partition = request.size, request.partition
        known = self._known.setdefault((size, partition), {})
        if partition not in self._with_candidates:
            self._with_candidates[partition] = frozenset(self._candidates.nodes_in(partition))

        @functools.cache
        def may_go(loss: _Loss) -> bool:
            return claimant is None or claimant.refusal(*loss, self._state.taken) is None

        @functools.cache
        def with_room() -> frozenset[str]:
            return frozenset(self._state.room.nodes_fitting_later(size, partition))

        def promise(at: int) -> tuple[int, int]:
            nodes = domains[at].nodes
            return len(nodes & with_room()), len(nodes & self._with_candidates[partition])

        def estimate(domain: Domain, *, checked: bool) -> Estimate:
            clearing = known.get(domain.nodes)
            if clearing and count <= clearing.most:
                found, losses = self._estimate(clearing, count)
                if not checked or all(map(may_go, losses)):
                    return found
            nodes = (domain.nodes & self._with_candidates[partition]) | (domain.nodes & with_room())
            # A fallback may be the whole cluster, whose victims are dear to go through.
            clearing = known[domain.nodes] = self._clear(
                nodes, size, count, None if is_fallback[domain] else may_go
            )
            return self._estimate(clearing, count)[0]

        chosen: Sequence[int] = range(len(domains))
        if self._domains.estimated > _NODES:
            unknown = [at for at in chosen if domains[at].nodes not in known]
            chosen = [at for at in chosen if domains[at].nodes in known]
            chosen += heapq.nlargest(_NEW_WHEN_BUSY, unknown, key=promise)
        # A floor that has been reached only makes a domain dearer, so an estimate is checked when it leads.
        heap = sorted([(estimate(domains[at], checked=False), at) for at in chosen])
        while heap:
            old, at = heapq.heappop(heap)
            new = estimate(domains[at], checked=True)
            if new is old:
                yield domains[at], new
            else:
                heapq.heappush(heap, (new, at))

    def forget(self, changed: frozenset[str]) -> None:
        """Forget the estimates of the domains that have any of some nodes."""
        for known in self._known.values():
            for nodes in [nodes for nodes in known if not nodes.isdisjoint(changed)]:
                del known[nodes]

    def _estimate(self, clearing: _Clearing, count: int) -> tuple[Estimate, set[_Loss]]:
        """Return the estimate for so many containers, and the losses that it counts on."""
        if count not in clearing.estimates:
            lack, victims, losses = count - clearing.idle, list[Container](), set[_Loss]()
            for step in clearing.steps:
                if lack <= 0:
                    break
                victims += step.victims
                losses.update(step.losses)
                lack -= step.places
            if lack > 0:
                found, losses = Estimate(DOUBTFUL, cost=lack), set()
            elif victims:
                has_important = bool(self._priorities and any(map(self._priorities.may_have_lesser, victims)))
                found = Estimate(_HAS_VICTIMS, has_important, self._cost(victims))
            else:
                found = Estimate(HAS_ROOM)
            clearing.estimates[count] = found, losses
        return clearing.estimates[count]

    def _clear(self, names: frozenset[str], size: Resource, count: int, may_go: _MayGo | None) -> _Clearing:
        """Take the lowest-ranked steps on some nodes until so many fit. Without `may_go`, take none."""
        nodes, later, known = (
            self._state.ledger.nodes,
            self._state.room.later,
            self._rooms.setdefault(size, {}),
        )
        rooms = {name: _room_of(later(name), size, known) for name in names if nodes[name].schedulable}
        places = idle = sum([room.places for room in rooms.values()])
        if may_go is None or places >= count:
            return _Clearing(count, idle, ())
        self._domains.estimated += len(rooms)
        by_node = {node: self._steps(node, room, may_go) for node, room in rooms.items()}
        heap, taken = sorted([step for steps in by_node.values() if (step := next(steps, None))]), []
        while heap and places < count:
            taken.append(step := heapq.heappop(heap))
            places += step.places
            if places < count and (following := next(by_node[step.node], None)):
                heapq.heappush(heap, following)
        return _Clearing(count if places >= count else LARGEST, idle, taken)

    def _steps(self, node: str, room: _Room, may_go: _MayGo) -> Iterator[_Step]:
        containers = self._by_rank.get(node)
        if containers is None:
            containers = self._by_rank[node] = sorted(self._candidates.on(node), key=_id_of)
            containers.sort(key=self._rank)
        apps, taken = self._state.ledger.apps, self._state.taken
        places, scarce, victims, losses = room.places, room.scarce, [], []
        for container in containers:
            loss = apps[container.app].queue, container.size, scarce
            if may_go(loss) and container not in taken:
                victims.append(container)
                losses.append(loss)
                room = room.plus(container.size)
                if room.places > places:
                    yield _Step(self._rank(container), node, victims, losses, room.places - places)
                    places, victims, losses = room.places, [], []
