"""Chooses the domain in which to make room for an app."""

from collections.abc import Callable, Sequence
from itertools import islice

from giveway._model.additions import Domain
from giveway._model.proposals import Want
from giveway._model.resource import Resource
from giveway._round.state import RoundState
from giveway._search.gang_search import Cost
from giveway._search.priorities import Priorities
from giveway._victims.draft import Draft

_MOST_DOMAINS = 16


def best_domain(
    state: RoundState,
    domains: Sequence[Domain],
    wants: Sequence[Want],
    attempt: Callable[[Domain], Draft | None],
    cost: Cost,
    priorities: Priorities | None,
) -> Domain | None:
    """Return the domain in which `attempt` serves the most for the least cost, or None if it fails in all.

    One that contains a domain that would do is a fallback, and is chosen only if it needs no victim.
    """
    if len(domains) == 1:
        return domains[0]
    found: dict[Domain, Draft] = {}
    for domain in _worth_trying(state, domains, wants):
        draft = attempt(domain)
        if draft is not None and not (draft.named and any(other.nodes <= domain.nodes for other in found)):
            found[domain] = draft
    most = max(map(_placed, found.values()), default=0)
    found = {domain: draft for domain, draft in found.items() if _placed(draft) == most}
    for domain, draft in found.items():
        if not draft.named:
            return domain
    if priorities:
        found = {
            domain: draft
            for domain, draft in found.items()
            if not any(priorities.would_do_instead(other, draft) for other in found.values())
        }
    return min(found, key=lambda domain: cost(found[domain].victims), default=None)


def _worth_trying(state: RoundState, domains: Sequence[Domain], wants: Sequence[Want]) -> list[Domain]:
    """Return a few domains that would be large enough if all candidates went, in their own order.

    Of too many, those with the most room coming are kept.
    """
    size, candidates = wants[0].request.size, state.current_claim().filter.candidates
    needed = min(wants[0].count, max(1, state.missing_places(state.ledger.apps[wants[0].app])))

    def is_large_enough(domain: Domain) -> bool:
        count = 0
        for node in domain.nodes:
            sizes = [each.size for each in candidates.on(node) if each not in state.taken]
            count += size.times_in(state.room.later(node) + Resource.sum(sizes), needed)
            if count >= needed:
                return True
        return len(wants) > 1  # the others might serve in its place

    if len(domains) <= _MOST_DOMAINS:
        return list(filter(is_large_enough, domains))
    roomy = set(state.room.nodes_fitting_later(size, wants[0].request.partition))
    by_room = sorted(domains[:-1], key=lambda domain: -len(domain.nodes & roomy))
    kept = set(islice(filter(is_large_enough, by_room), _MOST_DOMAINS - 1))
    # The last is always tried, as it may be the fallback.
    return [*(domain for domain in domains if domain in kept), *filter(is_large_enough, domains[-1:])]


def _placed(draft: Draft) -> int:
    return sum(place.count for place in draft.places)
