"""Chooses the domain in which to make room for an app.

A few domains are each tried, and their victims are compared. That costs a whole search for each, so of many
domains only those are tried that an estimate ranks best. Once a claim has used up its tries, the estimate
alone decides.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from giveway._base.errors import LARGEST
from giveway._model.additions import Domain
from giveway._model.entities import Container, Request
from giveway._model.proposals import Want
from giveway._model.resource import Resource
from giveway._round.state import RoundState
from giveway._search.gang_search import Cost
from giveway._search.priorities import Priorities
from giveway._victims.draft import Draft
from giveway._victims.reprieve import Rank

Attempt = Callable[[Domain], Draft | None]

_FEW = 16
_BEST_OF_MANY = 4
_TRIES = 64  # in one claim

# The kinds of estimate, from the best on.
_HAS_ROOM, _HAS_VICTIMS, _DOUBTFUL = range(3)


class _Estimate(NamedTuple):
    kind: int
    has_important: bool = False
    cost: Any = 0


class DomainChoice:
    """Chooses domains for the apps of one claim."""

    def __init__(
        self, state: RoundState, rank: Rank | None, cost: Cost, priorities: Priorities | None
    ) -> None:
        self._state = state
        self._candidates = state.current_claim().filter.candidates
        self._rank: Rank = rank or (lambda container: container.id)
        self._cost = cost
        self._priorities = priorities
        self._tries_left = _TRIES
        self._by_rank: dict[str, list[Container]] = {}  # by node
        self._estimates = defaultdict[frozenset[str], dict[tuple[Resource, str, int], _Estimate]](dict)
        self._is_fallback: dict[Domain, bool] = {}

    def in_order(
        self, domains: Sequence[Domain], wants: Sequence[Want], attempt: Attempt
    ) -> Iterator[Domain]:
        """Yield the domains in which to serve an app, until that succeeds in one."""
        if len(domains) == 1:
            yield domains[0]
            return
        if len(domains) <= _FEW and self._tries_left > 0:
            compared, others = domains, []
        else:
            others = self._by_estimate(domains, wants)
            best = set(others[:_BEST_OF_MANY] if self._tries_left > 0 else ())
            compared, others = [each for each in domains if each in best], others[len(best) :]
        if cheapest := self._cheapest(compared, wants, attempt):
            yield cheapest
        else:
            yield from others

    def note_served(self, domain: Domain) -> None:
        """Note that a domain has new victims or places."""
        for nodes in [nodes for nodes in self._estimates if not nodes.isdisjoint(domain.nodes)]:
            del self._estimates[nodes]

    def _cheapest(self, domains: Sequence[Domain], wants: Sequence[Want], attempt: Attempt) -> Domain | None:
        """Return the domain in which `attempt` serves the most for the least cost, if it serves in any.

        One that contains a domain that would do is a fallback, and is chosen only if it needs no victim.
        """
        found: dict[Domain, Draft] = {}
        for domain in domains:
            self._tries_left -= 1
            draft = attempt(domain)
            if draft is None or (draft.named and any(other.nodes <= domain.nodes for other in found)):
                continue
            if not draft.named and _placed(draft) == sum(want.count for want in wants):
                return domain
            found[domain] = draft
        most = max(map(_placed, found.values()), default=0)
        found = {domain: draft for domain, draft in found.items() if _placed(draft) == most}
        for domain, draft in found.items():
            if not draft.named:
                return domain
        if priorities := self._priorities:
            found = {
                domain: draft
                for domain, draft in found.items()
                if not any(priorities.would_do_instead(other, draft) for other in found.values())
            }
        return min(found, key=lambda domain: self._cost(found[domain].victims), default=None)

    def _by_estimate(self, domains: Sequence[Domain], wants: Sequence[Want]) -> list[Domain]:
        """Return some of the domains, the most promising first. Fallbacks that need victims come last."""
        want = max(wants, key=lambda each: each.count)
        lacked = self._state.missing_places(self._state.ledger.apps[want.app])
        count = min(want.count, lacked if lacked > 1 else _FEW)
        key, ranked = (want.request.size, want.request.partition, count), dict[Domain, _Estimate]()
        self._find_fallbacks(domains)
        for domain in domains:
            known = self._estimates[domain.nodes]
            if key not in known:
                known[key] = self._estimate(domain, want.request, count)
            ranked[domain] = known[key]
        first, last = list[Domain](), list[Domain]()
        for domain in sorted(domains, key=ranked.__getitem__):
            (last if self._is_fallback[domain] and ranked[domain].kind != _HAS_ROOM else first).append(domain)
        return first[:_FEW] + last[:_BEST_OF_MANY]

    def _find_fallbacks(self, domains: Sequence[Domain]) -> None:
        """Note which domains overlap an earlier one."""
        if not all(map(self._is_fallback.__contains__, domains)):
            seen = set[str]()
            for domain in domains:
                self._is_fallback[domain] = not seen.isdisjoint(domain.nodes)
                seen |= domain.nodes

    def _estimate(self, domain: Domain, request: Request, count: int) -> _Estimate:
        """Guess what so many containers cost in a domain, from the lowest ranks and without the rules."""
        nodes, size = self._state.ledger.nodes, request.size
        rooms = {
            name: self._state.room.later(name)
            for name in sorted(domain.nodes)
            if nodes[name].partition == request.partition and nodes[name].schedulable
        }
        lack = count - sum(size.times_in(room, count) for room in rooms.values())
        if lack <= 0:
            return _Estimate(_HAS_ROOM)
        if self._is_fallback[domain]:
            return _Estimate(_DOUBTFUL, cost=lack)  # it may be the whole cluster, which is dear to go through
        steps = heapq.merge(
            *(self._steps(node, room, size) for node, room in rooms.items()), key=lambda step: step[0]
        )
        victims = []
        for _, more, places in steps:
            victims += more
            if (lack := lack - places) <= 0:
                has_important = self._priorities is not None and any(
                    map(self._priorities.may_have_lesser, victims)
                )
                return _Estimate(_HAS_VICTIMS, has_important, self._cost(victims))
        return _Estimate(_DOUBTFUL, cost=lack)

    def _steps(self, node: str, room: Resource, size: Resource) -> Iterator[tuple[Any, list[Container], int]]:
        """Yield the next victims on a node that make more places: their highest rank, they, and how many."""
        if node not in self._by_rank:
            self._by_rank[node] = sorted(
                self._candidates.on(node), key=lambda each: (self._rank(each), each.id)
            )
        places, victims = size.times_in(room, LARGEST), []
        for container in self._by_rank[node]:
            if container not in self._state.taken:
                victims.append(container)
                room += container.size
                if more := size.times_in(room, LARGEST) - places:
                    yield self._rank(container), victims, more
                    places, victims = places + more, []


def _placed(draft: Draft) -> int:
    return sum(place.count for place in draft.places)
