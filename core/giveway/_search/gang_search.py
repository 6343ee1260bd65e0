"""Finds room for all the members of a gang at once.

A selector places members one by one, and its choice for the first can rule out the last: a large victim may
use up what a queue can lose, or an easy member may take the only node that fits another. This search goes
through the ways to spread the members over nodes. There can be very many, so it gives up after a fixed number
of steps.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import islice
from typing import Any

from giveway._model.entities import Container, Request
from giveway._model.proposals import Want
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._search.aim import Aim
from giveway._search.priorities import Limit
from giveway._search.search import Search
from giveway._search.target import Target
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal
from giveway._victims.reprieve import Rank, reprieve
from giveway._victims.sets import StepLimit, allowed_sets, in_any_order
from giveway._victims.sharing import Claimant

Cost = Callable[[Sequence[Container]], Any]
"""A selector's sort key for sets of victims. It would rather take the lower. More victims cost no less."""

_STEPS = 300
_MOST_MEMBERS = 64
_SPARE_NODES = 16  # beyond one for each member
_SMALL_DOMAIN = 8
SMALL_GANG = 8  # for which the steps are nearly always enough


def room_for_whole_gang(
    search: Search, empty: Draft, claimant: Claimant | None, wants: Sequence[Want], members: int
) -> Draft | None:
    """Return a draft with places for so many members out of some wants, or None."""
    if members > _MOST_MEMBERS:
        return None
    domains, everywhere = search.fit.domains_of(wants[0].app), search.ledger.schedulable_nodes()
    nodes = sorted(domains[0].nodes) if domains else (node.id for node in everywhere)
    return _search(search, empty, claimant, wants, members, _usable(search, wants, nodes), None)


def on_less_important(search: Search, draft: Draft, claimant: Claimant | None) -> Draft:
    """Return a draft for the same few containers, on any nodes, if it needs only less important victims."""
    empty, members = draft.emptied(), sum(place.count for place in draft.places)
    if not 1 < members <= SMALL_GANG:
        return draft
    wants = [Want(place.app, place.request, place.count) for place in draft.places]
    for limit in sorted({limit for _, limit in search.priorities.important_victims(empty, draft)}):
        usable = _usable(search, wants, search.priorities.nodes_below(*limit))
        nodes = dict.fromkeys([*draft.placed, *islice(usable, _SPARE_NODES)])
        if better := _search(search, empty, claimant, wants, members, nodes, limit):
            return on_less_important(search, better, claimant)
    return draft


def at_least_cost(
    search: Search, draft: Draft, claimant: Claimant | None, domain: Set[str], cost: Cost, steps: StepLimit
) -> Draft:
    """Return the cheapest draft for the same few containers in a small domain, as far as the steps go.

    Taking the cheapest node for one member after another misses a victim that makes room for several.
    """
    empty, members = draft.emptied(), sum(place.count for place in draft.places)
    if not (1 < members <= SMALL_GANG and len(domain) <= _SMALL_DOMAIN and draft.named and steps.left > 0):
        return draft
    wants = [Want(place.app, place.request, place.count) for place in draft.places]
    reserved = {each.node for each in search.ledger.reservations.values()}.difference(draft.placed)
    rooms = _most_room(search, empty, wants, sorted(domain - reserved), None, _SMALL_DOMAIN)
    aim, least = Aim(Target(search, empty, None, wants[0].app, wants[0].request)), cost(draft.victims)

    def is_cheaper(victims: Sequence[Container], missing: Resource, position: int) -> bool:
        return steps(victims, missing, position) and (not victims or cost(victims) < least)

    for goal, candidates in _goals(aim, claimant, wants, members, rooms, steps):
        for found in allowed_sets(empty, goal, candidates, is_cheaper):
            if placed := _with_places(aim, goal, found):
                lawful = on_less_important(search, placed, claimant)
                if cost(lawful.victims) < least:
                    draft, least = lawful, cost(lawful.victims)
    return draft


def _usable(search: Search, wants: Sequence[Want], nodes: Iterable[str]) -> Iterator[str]:
    """Yield those of some nodes that any of the wants may use."""
    for name in nodes:
        node = search.ledger.nodes[name]
        if any(search.fit.refusal(want.app, want.request, node) is None for want in wants):
            yield name


def _search(
    search: Search,
    empty: Draft,
    claimant: Claimant | None,
    wants: Sequence[Want],
    members: int,
    nodes: Iterable[str],
    limit: Limit | None,
) -> Draft | None:
    """Return a draft with places for the members on some nodes, and with only victims below any `limit`."""
    steps = StepLimit(_STEPS + 4 * members)
    rooms = _most_room(search, empty, wants, nodes, limit, members + _SPARE_NODES)
    # The search's verdicts on floors may be of a fuller draft, so the target does not ask for those.
    aim = Aim(Target(search, empty, claimant if limit is None else None, wants[0].app, wants[0].request))
    for goal, candidates in _goals(aim, claimant, wants, members, rooms, steps):
        if limit:
            lesser = search.priorities.replacement(empty, goal, candidates, limit, steps=steps)
            drafts = iter([lesser] if lesser else [])
        else:
            drafts = allowed_sets(empty, goal, candidates, steps)
        for found in drafts:
            if draft := _with_places(aim, goal, found):
                return draft
    return None


def _goals(
    aim: Aim,
    claimant: Claimant | None,
    wants: Sequence[Want],
    members: int,
    rooms: dict[str, Resource],
    steps: StepLimit,
) -> Iterator[tuple[Goal, list[Container]]]:
    """Yield each way to spread the members over some nodes, with the candidates that could help, by rank."""
    target = aim.target
    search, empty, app = target.search, target.base, target.app
    counts = Counter[Request]()
    for want in wants:
        counts[want.request] += want.count
    options = [
        Place(app, request, node)
        for request in counts
        for node, room in rooms.items()
        if request.size.fits(room) and not search.fit.refusal(app, request, search.ledger.nodes[node])
    ]
    if sum(each.request.size.times_in(rooms[each.node], members) for each in options) < members:
        return
    for places in _spreads(options, dict(counts), rooms, members, steps):
        goal = Goal(empty, claimant, places)
        if goal.is_within_cap():
            target.look_below_limits(goal, empty)
            yield goal, sorted(target.of_any_priority(goal, goal.needs, empty), key=search.rank)


def _with_places(aim: Aim, goal: Goal, found: Draft) -> Draft | None:
    """Return a draft with a goal's places and the victims that they need, or None if they are not owed."""
    draft = aim.improved(aim.target.base, goal, found)
    if not goal.is_owed(draft):
        return None
    for place in goal.places:
        draft.place(place)
    return draft


def breaks_law_as_whole(draft: Draft, claimant: Claimant | None, members: int, rank: Rank) -> bool:
    """Say whether victims that were lawful member by member are unlawful for a small gang as a whole."""
    if claimant is None or not 1 < members <= SMALL_GANG or not draft.named:
        return False
    empty = draft.emptied()
    goal = Goal(empty, claimant, draft.places)
    whole = in_any_order(empty, goal, draft.named)
    return whole is None or not goal.is_owed(reprieve(empty, goal, whole, rank))


def _most_room(
    search: Search, empty: Draft, wants: Sequence[Want], nodes: Iterable[str], limit: Limit | None, most: int
) -> dict[str, Resource]:
    """Return the first nodes that could take a member, each with its room if all candidates went."""
    rooms = {}
    for node in nodes:
        if limit:
            room = search.priorities.room_below(empty, node, limit)
        else:
            sizes = (each.size for each in search.filter.candidates.on(node) if each not in empty.taken)
            room = empty.room_on(node) + Resource.sum(sizes)
        if any(want.request.size.fits(room) for want in wants):
            rooms[node] = room
            if len(rooms) == most:
                break
    return rooms


def _spreads(
    options: Sequence[Place],
    counts: dict[Request, int],
    rooms: dict[str, Resource],
    members: int,
    steps: StepLimit,
) -> Iterator[list[Place]]:
    """Yield each way to choose so many of the options, with repeats, within the counts and the rooms."""
    if not members:
        yield []
        return
    for position, place in enumerate(options):
        request, node = place.request, place.node
        if counts[request] and request.size.fits(rooms[node]) and steps((), NOTHING, position):
            fewer, less = counts | {request: counts[request] - 1}, rooms | {node: rooms[node] - request.size}
            for others in _spreads(options[position:], fewer, less, members - 1, steps):
                yield [place, *others]
