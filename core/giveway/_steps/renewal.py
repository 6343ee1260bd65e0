"""Firm warnings: the engine offers them to each claim before its selector runs, so they keep their time."""

from collections.abc import Sequence

import attrs

from giveway._model.entities import Container
from giveway._model.proposals import Pick, Source
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._model.state import Hold, Order
from giveway._round.room import Booking, hold_for
from giveway._round.round import Claim
from giveway._steps.holds import request_of
from giveway._steps.picks import Hearing
from giveway._steps.preemptions import Docket


def spare_what_idle_room_covers(docket: Docket) -> None:
    """Forget the warnings whose claimant now fits elsewhere, the latest first."""
    if not any(_has_places(order) for _, order in docket.warnings):
        return
    needed, borrowed = [], list[Booking]()
    with docket.warnings_booked():
        for cause, order in reversed(docket.warnings):
            movable = _has_places(order) and not cause.confined
            victims_nodes = {victim.node for victim in docket.still_running(order)}
            costly = (hold for hold in order.holds if hold.node in victims_nodes)
            if not (movable and all(_move_to_idle_room(hold, docket, borrowed) for hold in costly)):
                needed.append((cause, order))
    docket.round._room.cancel((), borrowed)
    docket.warnings = needed[::-1]


def _has_places(order: Order) -> bool:
    return bool(order.holds) and order.holds[0].app is not None


def _move_to_idle_room(hold: Hold, docket: Docket, borrowed: list[Booking]) -> bool:
    room, request = docket.round._room, request_of(docket.round.cluster, hold)
    places = room.idle_places(hold.app, request, hold.count) if hold.app and request else []
    if sum(place.count for place in places) < hold.count:
        return False
    borrowed += room.book(holds=map(hold_for, places))
    return True


def renew(hearing: Hearing) -> Claim:
    """Book the warnings that a claim still needs and allows, and return what is left of the claim."""
    claim, docket = hearing.claim, hearing.docket
    pace, others = _Pace(hearing), []
    for cause, order in docket.warnings:
        if cause.kind == claim.kind and cause.terms.firm and claim.terms.firm:
            placed = _has_places(order)
            if _renew_for_places(order, hearing) if placed else _renew_at_pace(order, hearing, pace):
                continue
        others.append((cause, order))
    docket.warnings = others
    return attrs.evolve(claim, wants=hearing.open_wants(), sources=[pace.left_of(s) for s in claim.sources])


def _renew_for_places(order: Order, hearing: Hearing) -> bool:
    places, claimed = [], dict[tuple[str, str], int]()
    for hold in order.holds:
        if hold.app is not None and (request := request_of(hearing.round.cluster, hold)):
            key = hold.app, request.id
            if (count := min(hold.count, hearing.still_wanted(hold.app, request) - claimed.get(key, 0))) > 0:
                claimed[key] = claimed.get(key, 0) + count
                places.append(Place(hold.app, request, hold.node, count))

    # Room may have appeared, or the want shrunk: keep only as many victims as it takes.
    trial = hearing.round.trial()
    for victim in hearing.docket.still_running(order):
        if hearing.round._room.too_full(places, trial.victims) is None:
            break
        trial.add(victim)
    if hearing.fault(trial.victims, places):
        return False
    if not trial.victims:
        hearing.promise(places)  # or later warnings would count on the same room, and be dropped too
        return False
    _book_again(order, hearing, trial.victims, places)
    return True


def _renew_at_pace(order: Order, hearing: Hearing, pace: "_Pace") -> bool:
    victims = hearing.docket.still_running(order)
    if hearing.fault(victims, ()) or not pace.admits(victims):
        return False
    _book_again(order, hearing, victims, ())
    return True


def _book_again(
    order: Order, hearing: Hearing, victims: Sequence[Container], places: Sequence[Place]
) -> None:
    containers = hearing.round.cluster.containers
    exiting = tuple(mark for mark in order.marks if containers[mark.container].stopping is not None)
    pick = Pick(victims, order.reason, places, claimant=order.claimant, not_before=order.not_before)
    hearing.book(order.plugin, pick, order.reason, exiting)


class _Pace:
    """What each source has still to lose. Those without amounts share the claim's shortfall."""

    def __init__(self, hearing: Hearing) -> None:
        self._hearing = hearing
        self._left: dict[int, dict[str, Resource]] = {}
        self._shortfall: dict[str, Resource] = {}

    def admits(self, victims: list[Container]) -> bool:
        """Say whether these are still needed, and if so count them."""
        if not victims[0].size.helps(self._amounts(victims[0]).get(self._partition(victims[0]), NOTHING)):
            return False
        for victim in victims:
            amounts, partition = self._amounts(victim), self._partition(victim)
            amounts[partition] = amounts.get(partition, NOTHING) - victim.size
        return True

    def left_of(self, source: Source) -> Source:
        return attrs.evolve(source, amounts=self._left[id(source)]) if id(source) in self._left else source

    def _partition(self, victim: Container) -> str:
        return self._hearing.round.cluster.partition_of(victim)

    def _amounts(self, victim: Container) -> dict[str, Resource]:
        hearing, source = self._hearing, self._hearing.gate.source_of[victim.app]
        if source.amounts is not None:
            return self._left.setdefault(id(source), dict(source.amounts))
        if (partition := self._partition(victim)) not in self._shortfall:
            open_claim = attrs.evolve(hearing.claim, wants=hearing.open_wants())
            self._shortfall[partition] = hearing.round.shortfall(open_claim, partition)
        return self._shortfall
