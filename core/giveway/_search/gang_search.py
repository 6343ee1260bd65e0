"""Finds room for all the members of a gang at once.

A selector places members one by one, and its choice for the first can rule out the last: a large victim may
use up what a queue can lose, or an easy member may take the only node that fits another. This search goes
through the ways to spread the members over nodes. There can be very many, so it gives up after a fixed number
of steps.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from giveway._model.entities import Request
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

_STEPS = 300
_MOST_MEMBERS = 64
_SPARE_NODES = 16  # beyond one for each member
SMALL_GANG = 8  # for which the steps are nearly always enough


def room_for_whole_gang(
    search: Search, empty: Draft, claimant: Claimant | None, wants: Sequence[Want], members: int
) -> Draft | None:
    """Return a draft with places for so many members out of some wants, or None."""
    if members > _MOST_MEMBERS:
        return None
    nodes = (
        node.id
        for node in search.ledger.schedulable_nodes()
        if any(search.fit.refusal(want.app, want.request, node) is None for want in wants)
    )
    return _search(search, empty, claimant, wants, members, nodes, None)


def on_less_important(search: Search, draft: Draft, claimant: Claimant | None) -> Draft:
    """Return a draft for the same few containers, on any nodes, if it needs only less important victims."""
    empty, members = draft.emptied(), sum(place.count for place in draft.places)
    if not 1 < members <= SMALL_GANG:
        return draft
    wants = [Want(place.app, place.request, place.count) for place in draft.places]
    for limit in sorted({limit for _, limit in search.priorities.important_victims(empty, draft)}):
        nodes = dict.fromkeys([*draft.placed, *islice(search.priorities.nodes_below(*limit), _SPARE_NODES)])
        if better := _search(search, empty, claimant, wants, members, nodes, limit):
            return on_less_important(search, better, claimant)
    return draft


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
    app, steps = wants[0].app, StepLimit(_STEPS + 4 * members)
    rooms = _most_room(search, empty, wants, nodes, limit, members + _SPARE_NODES)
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
        return None
    # The search's verdicts on floors may be of a fuller draft, so the target does not ask for those.
    aim = Aim(Target(search, empty, claimant if limit is None else None, app, wants[0].request))
    for places in _spreads(options, dict(counts), rooms, members, steps):
        goal = Goal(empty, claimant, places)
        if not goal.is_within_cap():
            continue
        aim.target.look_below_limits(goal, empty)
        candidates = sorted(aim.target.of_any_priority(goal, goal.needs, empty), key=search.rank)
        if limit:
            lesser = search.priorities.replacement(empty, goal, candidates, limit, steps=steps)
            drafts = iter([lesser] if lesser else [])
        else:
            drafts = allowed_sets(empty, goal, candidates, steps)
        for found in drafts:
            draft = aim.improved(empty, goal, found)
            if goal.is_owed(draft):
                for place in places:
                    draft.place(place)
                return draft
    return None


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
