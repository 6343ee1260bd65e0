"""Renews the firm warnings of earlier rounds, before each claim's selector runs.

An entitlement makes its claims afresh in every round, as if nobody had been warned. If a selector then chose
afresh too, it might name other victims each time, and no warning would ever come due. So the engine first
offers the claim the warnings that a claim of the same kind made before, and the selector gets only what is
left.

The invariant is that a warning lasts exactly as long as it would still be accepted as a new pick: its
claimant is still owed, its victims still pass every rule, and they are still needed. A renewed warning keeps
its time.

For example, at 0 s c7 and c8 are warned for a request of 2 GPUs, to be killed at 15 s. At 6 s another
container of 1 GPU ends on their node. The claim is made again, and now c7 alone makes the request fit. Its
warning is renewed, still for 15 s, and c8 is spared. At 15 s the same renewal finds that c7 is due, and
orders its kill.
"""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence

import attrs

from giveway._base.frozen import EMPTY
from giveway._cluster.gangs import with_its_gang
from giveway._cluster.room import Booking, hold_for
from giveway._model.entities import Container
from giveway._model.proposals import Pick, Source
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._model.state import Hold
from giveway._round.moves import fewest_of
from giveway._round.round import Claim
from giveway._round.state import RoundState
from giveway._round.wants import shortfall
from giveway._steps.holds import is_limited, request_of
from giveway._steps.picks import ClaimHandler, splits_an_app
from giveway._steps.preemption import Preemption
from giveway._steps.preemptions import Preemptions
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal
from giveway._victims.reprieve import reprieve_by_moving, with_needed, without_followers


def drop_warnings_covered_by_idle_room(preemptions: Preemptions) -> None:
    """Drop the warnings whose claimant now fits in idle room elsewhere, the latest first."""
    state, covered, set_aside = preemptions.state, [], list[Booking]()
    has_room = functools.cache(state.cluster.has_room_for)
    movable = []
    for warning in preemptions.unrenewed:
        if not warning.has_places or warning.claim.confined:
            continue
        victims_nodes = {victim.node for victim in preemptions.still_running(warning)}
        costly = [hold for hold in warning.holds if hold.node in victims_nodes]
        if all(has_room(hold.size, state.ledger.nodes[hold.node].partition) for hold in costly):
            movable.append((warning, costly))
    if not movable:
        return
    with preemptions.counting_unrenewed():
        for warning, costly in reversed(movable):
            # An app that is confined may find no use for idle room in several domains.
            can_move = not is_limited(state, warning.holds) and not _is_confined(state, warning)
            if can_move and all(_set_idle_room_aside(state, hold, set_aside) for hold in costly):
                covered.append(warning)
    state.room.cancel((), set_aside)
    for warning in covered:
        preemptions.unrenewed.remove(warning)


def _is_confined(state: RoundState, warning: Preemption) -> bool:
    apps = warning.beneficiaries & state.ledger.apps.keys() if state.fit.domains else ()
    return any(state.fit.domains_of(app) for app in apps)


def _set_idle_room_aside(state: RoundState, hold: Hold, set_aside: list[Booking]) -> bool:
    """Book idle room in place of a hold, so that no other warning counts on it. Say if there is enough."""
    request = request_of(state.cluster, hold)
    if hold.app is None or request is None:
        return False
    places = state.room.idle_places(hold.app, request, hold.count)
    if sum(place.count for place in places) < hold.count:
        return False
    set_aside += state.room.book(holds=map(hold_for, places))
    return True


def renew(handler: ClaimHandler) -> Claim:
    """Commit the warnings that a claim still needs and allows, and return what is left of the claim."""
    claim, preemptions = handler.claim, handler.preemptions
    amounts, warnings = _AmountsToLose(handler), _warnings_for(handler)
    displaced = _displaced(handler, warnings) if claim.sharing and warnings else set()
    for warning in warnings:
        if warning.claimant in displaced:
            is_renewed = False
        elif warning.moves:
            is_renewed = _renew_with_moves(warning, handler)
        elif warning.has_places and handler.served.shares and not claim.confined:
            is_renewed = _renew_by_sharing(warning, handler)
        elif warning.has_places:
            is_renewed = _renew_for_places(warning, handler)
        else:
            is_renewed = _renew_for_amounts(warning, handler, amounts)
        if is_renewed:
            preemptions.unrenewed.remove(warning)
    sources = [amounts.what_is_left_of(source) for source in claim.sources]
    served = handler.served
    served.wants = handler.open_wants(claim.wants)
    served.shared_wants = handler.open_wants(claim.sharing.wants) if claim.sharing else ()
    return attrs.evolve(claim, wants=served.wants, sources=sources)


def _displaced(handler: ClaimHandler, warnings: Sequence[Preemption]) -> set[str]:
    """Return the claimants whose warnings would use up what a more important app of their leaf is now owed.

    A `Sharing` lists all that might be owed, and the claim's own wants show who comes first. The selector
    serves these apps afresh, and a container that it picks again keeps its time.
    """
    apps, owed, highest = handler.state.ledger.apps, Counter[str](), dict[str, int]()
    for want in handler.claim.wants:
        if app := apps.get(want.app):
            owed[app.id] += want.count
            highest[app.queue] = max(app.priority, highest.get(app.queue, app.priority))
    for warning in warnings:
        if warning.claimant and warning.claimant in apps:
            owed[warning.claimant] -= sum(hold.count for hold in warning.holds)
    beyond = (apps[name] for name, left in owed.items() if left < 0)
    return {app.id for app in beyond if app.priority < highest.get(app.queue, app.priority)}


def _warnings_for(handler: ClaimHandler) -> list[Preemption]:
    """Return the warnings that a claim could renew, in order."""
    unrenewed = handler.preemptions.unrenewed
    if not unrenewed or not handler.claim.terms.firm:
        return []
    related = unrenewed.related_to(handler.apps, handler.filter.source_of)
    return [warning for warning in related if _is_for(warning, handler)]


def _is_for(warning: Preemption, handler: ClaimHandler) -> bool:
    """Say whether a warning is of the kind that a claim could renew."""
    claim, key = handler.claim, warning.claim
    if key.kind != claim.kind or not key.terms.firm:
        return False
    if warning.claimant in handler.served.backing_off:
        return False
    return not (warning.has_places and claim.sharing and claim.confined and not key.confined)


def _renew_by_sharing(warning: Preemption, handler: ClaimHandler) -> bool:
    """Renew a warning for as many of its places as are still owed, with only the victims that those need."""
    state, victims = handler.state, handler.preemptions.still_running(warning)
    places = _places_still_wanted(warning, handler)
    if len({place.app for place in places}) > 1:
        return _renew_for_places(warning, handler)
    if not places or (state.fit.domains and splits_an_app(state, places)):
        return False
    goal, empty = handler.goal_for(places), state.draft()
    draft = with_needed(empty, goal, victims) or _one_by_one(empty, goal, victims)
    if not draft.places:
        return False
    order = {victim.id: position for position, victim in enumerate(victims)}
    # Places may move to the nodes of the victims, and those of a gang may be in other domains.
    with state.fit.in_domain_of(places[0].app, draft.placed):
        draft = reprieve_by_moving(
            empty, goal.claimant, draft, lambda victim: order.get(victim.id, len(order)), state.fit
        )
    draft = without_followers(goal.claimant, draft)
    return _commit_if_allowed(warning, handler, draft.victims, draft.places)


def _one_by_one(draft: Draft, whole: Goal, victims: Sequence[Container]) -> Draft:
    """Return a draft with as many of a goal's containers as some victims can lawfully make room for."""
    for place in whole.places:
        for _ in range(place.count):
            goal = Goal(draft, whole.claimant, [attrs.evolve(place, count=1)])
            longer = with_needed(draft, goal, victims)
            if longer is None:
                break
            draft = longer
    return draft


def _renew_with_moves(warning: Preemption, handler: ClaimHandler) -> bool:
    """Renew a warning that has moves, if each still has its destination, with only those that are needed."""
    places, victims = _places_still_wanted(warning, handler), handler.preemptions.still_running(warning)
    moves = {name: hold.node for name, hold in warning.moves.items()}
    draft = fewest_of(handler.state, victims, moves, places)
    return draft is not None and _commit_if_allowed(warning, handler, draft.victims, places, draft.moves)


def _renew_for_places(warning: Preemption, handler: ClaimHandler) -> bool:
    """Renew a warning that holds room for named requests, with only as many victims as those now need."""
    state, places = handler.state, _places_still_wanted(warning, handler)
    draft, refused = state.draft(), set[str]()
    for victim in handler.preemptions.still_running(warning):
        if victim in draft.taken or victim.id in refused:
            continue
        if state.room.overfull_node(places, draft.victims) is None:
            break
        if draft.add(victim, handler.claim.rule):
            refused.update(each.id for each in with_its_gang(victim, draft.taken))
    return _commit_if_allowed(warning, handler, draft.victims, places)


def _commit_if_allowed(
    warning: Preemption,
    handler: ClaimHandler,
    victims: Sequence[Container],
    places: Sequence[Place],
    moves: Mapping[str, str] = EMPTY,
) -> bool:
    if handler.violation(victims, places, moves):
        return False
    if not victims:
        # Without this, later warnings would count on the same room, and be dropped too.
        handler.hold_without_victims(places)
        return False
    _commit_again(warning, handler, victims, places, moves)
    return True


def _places_still_wanted(warning: Preemption, handler: ClaimHandler) -> list[Place]:
    places, counted = [], dict[tuple[str, str], int]()
    for hold in warning.holds:
        request = request_of(handler.state.cluster, hold)
        if hold.app is None or request is None:
            continue
        key = hold.app, request.id
        count = min(hold.count, handler.still_wanted(hold.app, request) - counted.get(key, 0))
        if count > 0:
            counted[key] = counted.get(key, 0) + count
            places.append(Place(hold.app, request, hold.node, count))
    return places


def _renew_for_amounts(warning: Preemption, handler: ClaimHandler, amounts: "_AmountsToLose") -> bool:
    """Renew a warning that names no places, if its source has still to lose some of what it frees."""
    victims = handler.preemptions.still_running(warning)
    if handler.violation(victims, ()) or not amounts.needs(victims[0]):
        return False
    amounts.deduct(victims)
    _commit_again(warning, handler, victims, ())
    return True


def _commit_again(
    warning: Preemption,
    handler: ClaimHandler,
    victims: Sequence[Container],
    places: Sequence[Place],
    moves: Mapping[str, str] = EMPTY,
) -> None:
    containers = handler.state.ledger.containers
    stopping = tuple(mark for mark in warning.marks if containers[mark.container].stopping is not None)
    pick = Pick(
        victims, warning.reason, places, claimant=warning.claimant, not_before=warning.not_before, moves=moves
    )
    handler.commit(warning.plugin, pick, warning.reason, warning.other_reasons, stopping)


class _AmountsToLose:
    """What each source of a claim has still to lose. Sources without amounts share the claim's shortfall."""

    def __init__(self, handler: ClaimHandler) -> None:
        self._handler = handler
        self._by_source: dict[int, dict[str, Resource]] = {}  # by its id(), and by partition
        self._shortfall: dict[str, Resource] = {}

    def needs(self, victim: Container) -> bool:
        """Say whether a victim frees anything that its source has still to lose."""
        return victim.size.helps(self._amounts(victim).get(self._partition(victim), NOTHING))

    def deduct(self, victims: Sequence[Container]) -> None:
        """Count victims as lost."""
        for victim in victims:
            amounts, partition = self._amounts(victim), self._partition(victim)
            amounts[partition] = amounts.get(partition, NOTHING) - victim.size

    def what_is_left_of(self, source: Source) -> Source:
        """Return a source with its amounts lowered by what has been deducted."""
        if id(source) not in self._by_source:
            return source
        return attrs.evolve(source, amounts=self._by_source[id(source)])

    def _partition(self, victim: Container) -> str:
        return self._handler.state.cluster.partition_of(victim)

    def _amounts(self, victim: Container) -> dict[str, Resource]:
        handler = self._handler
        source, partition = handler.filter.source_of[victim.app], self._partition(victim)
        if source.amounts is not None:
            return self._by_source.setdefault(id(source), dict(source.amounts))
        if partition not in self._shortfall:
            wants, confined = handler.open_wants(handler.claim.wants), handler.claim.confined
            self._shortfall[partition] = shortfall(handler.state, wants, partition, confined=confined)
        return self._shortfall
