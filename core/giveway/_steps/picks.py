"""Serving one claim: each pick is verified, and then booked."""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Sequence

import attrs

from giveway._base.errors import PluginError, shown
from giveway._model.entities import Container, Request
from giveway._model.proposals import Pick, Source, Want
from giveway._model.reason import Reason
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._model.state import Cause, Hold, Mark, Order
from giveway._round.room import hold_for
from giveway._round.round import Claim, Round
from giveway._round.victim_filter import Allowed, Gate
from giveway._steps.lifecycle import marks_for
from giveway._steps.preemptions import Docket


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
        self._latest_reason: tuple[Reason, Source, Reason] | None = None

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
        if not isinstance(pick.reason, Reason):
            raise PluginError(plugin, f"gave {shown(pick.reason)} as the reason of a pick, not a Reason")
        if fault := self.fault(pick.victims, pick.places):
            raise PluginError(plugin, f"made a pick that it may not: {fault}")
        if pick.claimant is not None and pick.claimant not in self.round.cluster.apps:
            raise PluginError(
                plugin, f"made a pick for {shown(pick.claimant)}, which is no app of the cluster"
            )
        if pick.victims:
            self.book(plugin, pick, self._explained(pick))
        else:
            self.promise(pick.places)

    def fault(self, victims: Sequence[Container], places: Sequence[Place]) -> str | None:
        """Say which rule a pick breaks."""
        round = self.round
        for victim in victims:
            known = round.cluster._ledger.containers.get(victim.id) if isinstance(victim, Container) else None
            if known is not victim and known != victim:
                return f"{shown(victim)} is not a container of the cluster"
        is_allowed = type(victims) is Allowed and victims.under == (self.gate, len(round.taken._listed))
        if not is_allowed and (fault := self._fault_in_replay(victims)):
            return fault
        return fault_in_places(round, places, victims, self.still_wanted) if places else None

    def book(self, plugin: str, pick: Pick, reason: Reason, exiting: tuple[Mark, ...] = ()) -> None:
        """Enter an order. One that is renewed brings the marks of its victims that are already `exiting`."""
        docket, round, victims, claimant = self.docket, self.round, pick.victims, pick.claimant
        if pick.places:
            holds, claimant = tuple(map(hold_for, pick.places)), pick.places[0].app
            for victim in victims:
                self._latest_order_on[victim.node] = len(docket.orders)
        else:
            holds = self._holds_for_any(victims) if docket.timing.hold and self.cause.claimants else ()
            for victim in victims if claimant is None else ():
                self.relieved_partitions.add(round.cluster.partition_of(victim))
        not_before = self._not_before(pick) if docket.gangs_due else pick.not_before
        marks = marks_for(victims, round, self.claim.terms, not_before) + exiting
        docket.enter(
            self.cause, Order(plugin, reason, round.now, marks, holds, claimant, pick.not_before), victims
        )

    def _fault_in_replay(self, victims: Sequence[Container]) -> str | None:
        trial, listed = self.round.trial(), set()
        for victim in victims:
            came_with_its_gang = victim.id not in listed and victim.id in trial.taken._ids
            if not came_with_its_gang and (refusal := trial.add(victim)):
                return f"{victim.id!r} may not go, as {refusal}"
            listed.add(victim.id)
        if left := [member for member in trial.victims if member.id not in listed]:
            return f"it would leave {left[0].id!r} of a gang that can make no progress"
        return None

    def _explained(self, pick: Pick) -> Reason:
        """Selectors give one reason for many picks in a row, which can then share the whole of it."""
        source, latest = self.gate.source_of[pick.victims[0].app], self._latest_reason
        if latest is None or latest[0] is not pick.reason or latest[1] is not source:
            latest = self._latest_reason = pick.reason, source, _combined(pick.reason, source, self.claim)
        return latest[2]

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

    def _not_before(self, pick: Pick) -> float | None:
        """A gang does not die before the members that it was shrunk by, which might yet be spared."""
        times = [pick.not_before, *(self.docket.gangs_due.get(victim.app) for victim in pick.victims)]
        return max((time for time in times if time is not None), default=None)

    def promise(self, places: Sequence[Place]) -> None:
        """Book places that cost no victim. One that uses another pick's surplus stands or falls with it."""
        orders = self.docket.orders
        for place in places:
            hold = hold_for(place)
            if (index := self._latest_order_on.get(place.node)) is not None:
                cause, order = orders[index]
                orders[index] = cause, attrs.evolve(order, holds=(*order.holds, hold))
            self.docket.take((), [hold])


def _combined(reason: Reason, source: Source, claim: Claim) -> Reason:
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
    counts: dict[tuple[str, str], int] = {}
    of_app: dict[str, int] = {}
    ledger = round.cluster._ledger
    for place in places:
        app, request = place.app, place.request
        count = counts[app, request.id] = counts.get((app, request.id), 0) + place.count
        of_app[app] = of_app.get(app, 0) + place.count
        if place.count < 1 or count > wanted(app, request):
            return f"{app!r} is not owed {count} more of request {request.id!r}"
        if request not in ledger.apps[app].requests:
            return f"request {request.id!r} is not as {app!r} made it"
        if place.node not in ledger.nodes:
            return f"there is no node {place.node!r}"
        if refusal := round.refusal(app, request, place.node):
            return f"{app!r} cannot run on {place.node!r}: {refusal}"
    for app, count in of_app.items():
        if count < (lacking := round._lacks_places(ledger.apps[app])):
            return f"the gang {app!r} needs places for {lacking} members at once"
    if node := round._room.too_full(places, victims):
        return f"its places do not fit on {node!r}"
    return None
