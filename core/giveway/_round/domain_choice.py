"""Chooses the domain in which to make room for an app.

A few domains are each tried, and their victims are compared. That costs a whole search for each, so of many
domains only those are tried that an estimate ranks best. Once a round has used up its tries, the estimate
alone decides.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import cast

from giveway._cluster.domains import Domains
from giveway._model.additions import Domain
from giveway._model.proposals import Want
from giveway._round.domain_estimates import DOUBTFUL, Estimates
from giveway._round.state import RoundState
from giveway._search.gang_search import Cost
from giveway._search.priorities import Priorities
from giveway._victims.draft import Draft
from giveway._victims.reprieve import Rank
from giveway._victims.sharing import Claimant

Attempt = Callable[[Domain], Draft | None]

_FEW = 16
_BEST_OF_MANY = 4
_MOST_DOUBTFUL = 2
_TRIES = 64  # in one round


class DomainChoice:
    """Chooses domains for the apps of one claim."""

    def __init__(
        self, state: RoundState, rank: Rank | None, cost: Cost, priorities: Priorities | None
    ) -> None:
        self._state = state
        self._estimates = Estimates(state, rank, cost, priorities)
        self._cost = cost
        self._priorities = priorities
        self._domains = cast("Domains", state.fit.domains)
        self._is_fallback: dict[Domain, bool] = {}

    @property
    def _may_compare(self) -> bool:
        return self._domains.tries < _TRIES

    def in_order(
        self, domains: Sequence[Domain], wants: Sequence[Want], claimant: Claimant | None, attempt: Attempt
    ) -> Iterator[Domain]:
        """Yield the domains in which to serve an app, until that succeeds in one."""
        if len(domains) == 1:
            yield domains[0]
            return
        if len(domains) <= _FEW and self._may_compare:
            compared, others = domains, iter(list[Domain]())
        else:
            others = self._by_estimate(domains, wants, claimant)
            best = set(islice(others, _BEST_OF_MANY if self._may_compare else 0))
            compared = [each for each in domains if each in best]
        if cheapest := self._cheapest(compared, wants, attempt):
            yield cheapest
        else:
            yield from others

    def note_served(self, domain: Domain) -> None:
        """Note that a domain has new victims or places."""
        self._estimates.forget(domain.nodes)

    def _cheapest(self, domains: Sequence[Domain], wants: Sequence[Want], attempt: Attempt) -> Domain | None:
        """Return the domain in which `attempt` serves the most for the least cost, if it serves in any.

        One that contains a domain that would do is a fallback, and is chosen only if it needs no victim.
        """
        found: dict[Domain, Draft] = {}
        for domain in domains:
            self._domains.tries += 1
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

    def _by_estimate(
        self, domains: Sequence[Domain], wants: Sequence[Want], claimant: Claimant | None
    ) -> Iterator[Domain]:
        """Yield some of the domains, the most promising first. Fallbacks that need victims come last."""
        want = max(wants, key=lambda each: each.count)
        lacked = self._state.missing_places(self._state.ledger.apps[want.app])
        count = min(want.count, lacked if lacked > 1 else _FEW)
        self._find_fallbacks(domains)
        likely, doubtful = _FEW if self._may_compare else _BEST_OF_MANY, _MOST_DOUBTFUL
        for domain, estimate in self._estimates.best_first(
            domains, want.request, count, claimant, self._is_fallback
        ):
            if estimate.kind != DOUBTFUL:
                likely -= 1
                yield domain
            elif not self._is_fallback[domain]:
                doubtful -= 1
                yield domain
            if not likely or not doubtful:
                break
        yield from islice(filter(self._is_fallback.__getitem__, domains), _BEST_OF_MANY)

    def _find_fallbacks(self, domains: Sequence[Domain]) -> None:
        """Note which domains overlap an earlier one."""
        if not all(map(self._is_fallback.__contains__, domains)):
            seen = set[str]()
            for domain in domains:
                self._is_fallback[domain] = not seen.isdisjoint(domain.nodes)
                seen |= domain.nodes


def _placed(draft: Draft) -> int:
    return sum(place.count for place in draft.places)
