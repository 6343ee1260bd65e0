"""The rules for moves. A move kills a container, and holds room on another node for its replacement.

Its queue loses no room, so a container of any queue may move: this is an exception to law 2. The ordinary
victims of the same pick are held to that law on each node, as if the claimant had asked for room there.

For example, `tune` is owed a whole node. n1 runs an old container of a borrower, and n2 a new one of a queue
that is within its guarantee. That one moves to idle room on n1, and `tune` gets n2.
"""

from collections.abc import Mapping, Sequence

import attrs

from giveway._cluster.gangs import is_gang
from giveway._cluster.ledger import Ledger
from giveway._model.entities import Container, Request, lineage
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._round.state import RoundState
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal
from giveway._victims.reprieve import Rank
from giveway._victims.sharing import Claimant


def _unmovable(why: str) -> Reason:
    return Reason("unmovable", why)


_NO_MOVES = _unmovable("this claim allows no moves")
_NOT_RUNNING = _unmovable("it is not running, or is already on its way out")
_NOT_SMALLER = _unmovable("it is not smaller than what the claimant asks for")
_NOT_ALONE = _unmovable("it is a master, or a member of a gang")
_BORROWS_PARTITION = _unmovable("it runs in another partition than it asked for")
_NOT_LESSER = _unmovable("it is the claimant's own, or is more important and in the claimant's leaf")
_HAS_MOVED = _unmovable("it has moved for this claimant already")
_OVER_LIMIT = _unmovable("a limit would keep its replacement from starting")
_SAME_NODE = _unmovable("it runs on that node already")
_NO_ROOM = _unmovable("that node will have no room for it")


def replacement_of(ledger: Ledger, container: Container) -> Request:
    """Return the request that a killed container is expected to make. Its id is the container's.

    It is confined to the same nodes as a request of that size that its app still lists.
    """
    size, partition = container.size, ledger.nodes[container.node].partition
    listed = ledger.apps[container.app].requests
    alike = next((each for each in listed if (each.size, each.partition) == (size, partition)), None)
    return attrs.evolve(
        alike or Request(size, partition=partition),
        id=container.id,
        count=1,
        master=False,
        labels=container.labels,
    )


def refusal_to_leave(state: RoundState, draft: Draft, place: Place, container: Container) -> Reason | None:
    """Say why a container may not move anywhere, for a place that comes on top of a draft's."""
    app, claimant, size = state.ledger.apps[container.app], state.ledger.apps[place.app], container.size
    if not state.current_claim().allows_moves:
        return _NO_MOVES
    if container.reserved or container.stopping is not None or container in draft.taken:
        return _NOT_RUNNING
    if size == place.request.size or not size.fits(place.request.size):
        return _NOT_SMALLER
    if container.master or is_gang(app):
        return _NOT_ALONE
    if container.partition not in (None, place.request.partition):
        return _BORROWS_PARTITION
    if app is claimant or (app.queue == claimant.queue and app.priority > claimant.priority):
        return _NOT_LESSER
    if any((hold.app, hold.node) == (app.id, container.node) for hold in state.moved.get(place.app, ())):
        return _HAS_MOVED
    if _passes_a_limit(state, draft, place, container):
        return _OVER_LIMIT
    return state.vetoes.refusal([container], draft.taken)


def refusal_to_arrive(state: RoundState, draft: Draft, container: Container, node: str) -> Reason | None:
    """Say why a container's replacement could not start on a node, once a draft's victims are gone."""
    if node == container.node:
        return _SAME_NODE
    if not container.size.fits(certain_room(state, node) + draft.gained.get(node, NOTHING)):
        return _NO_ROOM
    return state.fit.refusal(container.app, replacement_of(state.ledger, container), state.ledger.nodes[node])


def certain_room(state: RoundState, node: str) -> Resource:
    """Return the room on a node that is held for nobody, and does not depend on a kill still to come."""
    room = state.ledger.free[node]
    if state.ledger.stopping:
        here = state.cluster.containers_on(node)
        room += Resource.sum(each.size for each in here if each.stopping is not None and not each.reserved)
    return room & state.room.later(node)


def _passes_a_limit(state: RoundState, draft: Draft, place: Place, container: Container) -> bool:
    """Say whether a limit would be passed with both a container's replacement and the claimant's places."""
    apps, partition = state.ledger.apps, place.request.partition
    for queue in lineage(apps[container.app].queue):
        if limit := state.binding_limit(queue, partition):
            held = state.staying(queue, partition) + state.room.promised_to(queue, partition)
            held -= draft.freed_in(queue, partition)
            if queue in lineage(apps[place.app].queue):
                held += draft.total + place.request.size * place.count
            if any(held[name] > most for name, most in limit.items() if name in container.size):
                return True
    return False


def draft_with_moves(
    state: RoundState, victims: Sequence[Container], moves: Mapping[str, str], places: Sequence[Place]
) -> Draft | str:
    """Return the draft of a pick that has moves, or say which rule the pick breaks."""
    if len({(place.app, place.request.partition) for place in places}) != 1:
        return "a pick with moves needs places, all of one app in one partition"
    listed = {victim.id for victim in victims}
    if len(listed) < len(victims) or not listed.issuperset(moves):
        return "each container that moves must be among its victims, and each victim is listed once"
    served, draft, first = state.current_claim(), state.draft(), places[0]
    app = state.ledger.apps[first.app]
    claimant = Claimant(served.shares, app, first.request.partition) if served.shares else None
    goal = Goal(draft, claimant, places)
    for victim in victims:
        is_added = victim.id in moves or victim.id in draft.taken.ids
        if not is_added and (refusal := _add(draft, goal, victim)):
            return f"{victim.id!r} may not go, as {refusal}"
    if not draft.taken.ids <= listed.union(each.id for each in draft.followers):
        return "it would leave part of a gang that can make no progress"
    movers = [victim for victim in victims if victim.id in moves]
    if violation := _move_all(state, draft, goal, movers, moves):
        return violation
    if goal.missing(draft).at_least:
        return "its places do not fit"
    if not goal.is_within_cap() or not goal.is_owed(draft):
        return f"{first.app!r} is not owed its places"
    for place in places:
        draft.place(place)
    return draft


def _add(draft: Draft, goal: Goal, victim: Container) -> Reason | None:
    """Add an ordinary victim, if it may go for the places, or for one of their containers on its own node."""
    refusal = goal.add(draft, victim)
    if refusal is None or goal.claimant is None:
        return refusal
    for place in {place.request.id: place for place in goal.places}.values():
        there = Goal(draft, goal.claimant, [Place(place.app, place.request, victim.node)])
        if there.add(draft, victim) is None:
            return None
    # A selector that does not use `make_room` knows only the claim's own rule.
    return refusal if draft.add(victim, draft.filter.rule) else None


def _move_all(
    state: RoundState, draft: Draft, goal: Goal, movers: Sequence[Container], moves: Mapping[str, str]
) -> str | None:
    """Add the moves to a draft that has its ordinary victims, or say why one is not allowed."""
    with_places = draft.branch()
    for place in goal.places:
        with_places.place(place)
    for mover in movers:
        node = moves[mover.id]
        here = [attrs.evolve(place, count=0) for place in goal.places if place.node == mover.node]
        if not here:
            return f"{mover.id!r} would move from a node that has none of its places"
        if node not in state.ledger.nodes:
            return f"there is no node {node!r}"
        refusals = [refusal_to_leave(state, with_places, place, mover) for place in here]
        if refusal := refusals[0] if all(refusals) else refusal_to_arrive(state, draft, mover, node):
            return f"{mover.id!r} may not move to {node!r}, as {refusal}"
        draft.move(mover, node)
        with_places.move(mover, node)
    return None


def fewest_of(
    state: RoundState,
    victims: Sequence[Container],
    moves: Mapping[str, str],
    places: Sequence[Place],
    rank: Rank | None = None,
) -> Draft | None:
    """Return the draft of a pick with moves, less what it does not need, or None if it is not allowed.

    The highest `rank` is spared first. Moves go before the rest, as their destinations' victims may follow.
    """
    draft = draft_with_moves(state, victims, moves, places)
    if isinstance(draft, str):
        return None
    by_rank = sorted(victims, key=rank, reverse=True) if rank else victims
    for victim in sorted(by_rank, key=lambda each: each.id not in moves):
        whole_app = [each for each in draft.victims if each.app == victim.app]
        for spared in [whole_app, [victim]] if len(whole_app) > 1 else [whole_app]:
            if victim.id in draft.taken.ids and _fits_without(draft, spared):
                kept = [each for each in draft.victims if each not in spared]
                kept_moves = {each.id: moves[each.id] for each in kept if each.id in moves}
                if not isinstance(fewer := draft_with_moves(state, kept, kept_moves, places), str):
                    draft = fewer
    return draft


def _fits_without(draft: Draft, spared: Sequence[Container]) -> bool:
    """Say quickly whether a draft's places could still fit if some victims were spared."""
    return any(
        each.node not in draft.placed
        or each.size.only(draft.placed[each.node]).fits(draft.room_on(each.node).positive())
        for each in spared
    )
