"""Serving one claim: each pick is verified, and then booked."""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Sequence

import attrs

from giveway._claims import Claim, Pick, Source, Want
from giveway._docket import Docket
from giveway._errors import PluginError, shown
from giveway._gate import Gate
from giveway._lifecycle import marks_for
from giveway._reasons import Reason
from giveway._resource import NOTHING, Resource
from giveway._room import hold_for
from giveway._round import Round
from giveway._starts import Place
from giveway._state import Cause, Hold, Order
from giveway._values import Container, Request


class Hearing:
    def __init__(self, claim: Claim, gate: Gate, docket: Docket) -> None:
        self.claim = claim
        self.gate = gate
        self.docket = docket
        self.round = docket.round
        claimants = tuple(dict.fromkeys(want.app for want in claim.wants))
        self.cause = Cause(claim.kind, claim.terms, claimants, claim.confined)
        self.relieved_partitions: set[str] = set()
        self._wanted = Counter[tuple[str, str | None]]()
        for want in claim.wants:
            self._wanted[want.app, want.request.id] += want.count
        self._latest_order_on: dict[str, int] = {}

    def still_wanted(self, app: str, request: Request) -> int:
        return self._wanted[app, request.id] - self.round.promised(app, request)

    def open_wants(self) -> list[Want]:
        """Return the wants without what is already promised to them."""
        promised = Counter(self.round._room.promised)
        wants = []
        for want in self.claim.wants:
            covered = min(want.count, promised[want.app, want.request.id])
            promised[want.app, want.request.id] -= covered
            if covered < want.count:
                wants.append(Want(want.app, want.request, want.count - covered) if covered else want)
        return wants

    def accept(self, plugin: str, pick: Pick) -> None:
        if fault := self.fault(pick.victims, pick.places):
            raise PluginError(plugin, f"made a pick that it may not: {fault}")
        if pick.claimant is not None and pick.claimant not in self.round.cluster.apps:
            raise PluginError(
                plugin, f"made a pick for {shown(pick.claimant)}, which is no app of the cluster"
            )
        if not pick.victims:
            self._promise(pick.places)
            return
        reason = _explained(pick.reason, self.gate.source_of[pick.victims[0].app], self.claim)
        self.book(
            Order(plugin, reason, self.round.now, claimant=pick.claimant, not_before=pick.not_before),
            pick.victims,
            pick.places,
        )

    def fault(self, victims: Sequence[Container], places: Sequence[Place]) -> str | None:
        """Replay a pick, and say which rule it breaks."""
        trial, listed = self.round.trial(), set()
        for victim in victims:
            known = self.round.cluster.containers.get(victim.id) if isinstance(victim, Container) else None
            if known is not victim and known != victim:
                return f"{shown(victim)} is not a container of the cluster"
            came_with_its_gang = victim.id not in listed and victim.id in trial.taken._containers
            if not came_with_its_gang and (refusal := trial.add(victim)):
                return f"{victim.id!r} may not go, as {refusal}"
            listed.add(victim.id)
        if len(trial.taken._containers) > len(listed):
            left = next(member for member in trial.victims if member.id not in listed)
            return f"it would leave {left.id!r} of a gang that can make no progress"
        return fault_in_places(self.round, places, victims, self.still_wanted) if places else None

    def book(self, order: Order, victims: Sequence[Container], places: Sequence[Place]) -> None:
        """Enter a new order, or an earlier one again, with these victims and places."""
        docket, round = self.docket, self.round
        if places:
            holds = tuple(map(hold_for, places))
            self._latest_order_on.update((victim.node, len(docket.orders)) for victim in victims)
        else:
            holding = docket.timing.hold and self.cause.claimants
            holds = self._holds_for_any(victims) if holding else ()
            if order.claimant is None:
                self.relieved_partitions.update(map(round.cluster.partition_of, victims))
        exiting = [
            mark for mark in order.marks if round.cluster.containers[mark.container].stopping is not None
        ]
        marks = (*marks_for(victims, round, self.claim.terms, self._not_before(order, victims)), *exiting)
        claimant = places[0].app if places else order.claimant
        docket.enter(
            self.cause,
            Order(order.plugin, order.reason, round.now, marks, holds, claimant, order.not_before),
            victims,
        )

    def _holds_for_any(self, victims: Sequence[Container]) -> tuple[Hold, ...]:
        """The claim counts on the idle room beside a victim too, or its replacement would start there."""
        holds: dict[str, Resource] = {}
        for victim in (victim for victim in victims if not victim.reserved):
            if victim.node not in holds:
                idle = NOTHING if self.claim.confined else self.round.room(victim.node).positive()
                holds[victim.node] = idle & self._largest_want
            holds[victim.node] += victim.size
        return tuple(Hold(node, size) for node, size in holds.items())

    @functools.cached_property
    def _largest_want(self) -> Resource:
        return functools.reduce(operator.or_, (want.request.size for want in self.claim.wants), NOTHING)

    def _not_before(self, order: Order, victims: Sequence[Container]) -> float | None:
        """A gang does not die before the members that it was shrunk by, which might yet be spared."""
        gangs = {victim.app for victim in victims if self.round.cluster.app_of(victim).gang > 1}
        times = [self.docket.gangs_due[app] for app in gangs if app in self.docket.gangs_due]
        return max([*times, *([] if order.not_before is None else [order.not_before])], default=None)

    def _promise(self, places: Sequence[Place]) -> None:
        """Book places that cost no victim. One that uses another pick's surplus stands or falls with it."""
        orders = self.docket.orders
        for place in places:
            hold = hold_for(place)
            if (index := self._latest_order_on.get(place.node)) is not None:
                cause, order = orders[index]
                orders[index] = cause, attrs.evolve(order, holds=(*order.holds, hold))
            self.docket.take((), [hold])


def _explained(reason: Reason, source: Source, claim: Claim) -> Reason:
    """Put the entitlement's numbers before the selector's, and the setting of the wait among theirs."""
    why, wait = source.reason, claim.terms.setting
    if why is None:
        return Reason(reason.code, reason.template, reason.facts, (wait, *reason.settings))
    return Reason(
        reason.code, "{why}; {how}", {"why": why, "how": reason}, (wait, *why.settings, *reason.settings)
    )


def fault_in_places(
    round: Round, places: Sequence[Place], victims: Sequence[Container], wanted: Callable[[str, Request], int]
) -> str | None:
    """Say which rule the places of a pick break. `wanted` counts what a request may still be given."""
    counts = Counter[tuple[str, str]]()
    for place in places:
        app, request = place.app, place.request
        counts[app, request.id] += place.count
        if place.count < 1 or counts[app, request.id] > wanted(app, request):
            return f"{app!r} is not owed {counts[app, request.id]} more of request {request.id!r}"
        if request not in round.cluster.apps[app].requests:
            return f"request {request.id!r} is not as {app!r} made it"
        if place.node not in round.cluster.nodes:
            return f"there is no node {place.node!r}"
        if refusal := round.fits(app, request, place.node):
            return f"{app!r} cannot run on {place.node!r}: {refusal}"
    for app in dict.fromkeys(place.app for place in places):
        lacking = round._lacks_places(round.cluster.apps[app])
        if sum(place.count for place in places if place.app == app) < lacking:
            return f"the gang {app!r} needs places for {lacking} members at once"
    if node := round._room.too_full(places, victims):
        return f"its places do not fit on {node!r}"
    return None
