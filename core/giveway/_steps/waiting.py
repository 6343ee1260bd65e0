"""A reason for every app that asks, and for which nothing is preempted."""

import functools
from collections.abc import Iterable
from itertools import groupby

from giveway._model.entities import App
from giveway._model.proposals import Waiting, Want
from giveway._model.reason import Reason
from giveway._model.state import Cause, Order
from giveway._round.round import Round
from giveway._round.wants import in_order
from giveway._steps.picks import Hearing

_ROOM_IS_FREE = Reason("room-is-free", "there is free room for it, so nothing has to give way")
_ROOM_IS_SCATTERED = Reason(
    "room-is-scattered",
    "there is enough room in all, but none that it could use: it is held, or in small pieces",
)
_ROOM_IS_HELD = Reason("room-is-held", "room that was freed for it is held until it starts")
_NO_VICTIM = Reason("no-victim", "it is owed room, but nothing was found that could give way")
_NOT_OWED = Reason("not-owed", "the policy owes it nothing more")


class Explanations:
    def __init__(self, round: Round) -> None:
        self._round = round
        self._rows: dict[str, Waiting] = {}
        self._served: set[str] = set()
        self._owed: set[str] = set()

    def give(self, row: Waiting) -> None:
        self._rows.setdefault(row.app, row)

    def note_carried(self, orders: Iterable[tuple[Cause, Order]]) -> None:
        """Victims of earlier rounds that are still dying are preempted for their claimants, too."""
        dying = {cause for cause, order in orders if order.marks and order.claimant is None}
        for cause in dying:
            self._served.update(cause.claimants)

    def note_heard(self, hearing: Hearing) -> None:
        refusal = hearing.gate.usual_refusal()
        if refusal:
            refusal = Reason(refusal.code, "nothing may give way: {why}", {"why": refusal}, refusal.settings)
        round, claim = self._round, hearing.claim
        has_enough = functools.cache(
            lambda partition: not claim.confined and not round.shortfall(claim, partition)
        )
        for app, of_app in groupby(claim.wants, key=lambda want: want.app):
            wants = list(of_app)
            self._owed.add(app)
            if any(want.request.partition in hearing.relieved_partitions for want in wants):
                self._served.add(app)
            elif app in self._rows:
                continue
            elif all(map(self._has_room, wants)):
                self.give(Waiting(app, _ROOM_IS_FREE))
            elif refusal:
                self.give(Waiting(app, refusal))
            elif all(want.count and has_enough(want.request.partition) for want in wants):
                self.give(Waiting(app, _ROOM_IS_SCATTERED))

    def _has_room(self, want: Want) -> bool:
        """Room for only part of a want is not why nothing is preempted for the rest."""
        missing = max(want.count, 1) - self._round.promised(want.app, want.request)
        places = self._round.idle_places(Want(want.app, want.request, missing)) if missing > 0 else ()
        return sum(place.count for place in places) >= missing

    def waiting(self, orders: Iterable[tuple[Cause, Order]]) -> tuple[Waiting, ...]:
        held_for_any: set[Cause] = set()
        for cause, order in orders:
            if order.claimant is None and not order.holds:
                continue
            if not order.marks and any(hold.app is None for hold in order.holds):
                held_for_any.add(cause)
            for app in {order.claimant, *(hold.app for hold in order.holds)}:
                if app is not None and order.marks:
                    self._served.add(app)
                elif app is not None:
                    self._rows[app] = Waiting(app, _ROOM_IS_HELD)
        for cause in held_for_any:
            for app in cause.claimants:
                if app not in self._rows or self._rows[app].reason is _ROOM_IS_SCATTERED:
                    self._rows[app] = Waiting(app, _ROOM_IS_HELD)
        asking = self._round.cluster.asking
        return tuple([self._row(asking[app]) for app in sorted(asking.keys() - self._served)])

    def _row(self, app: App) -> Waiting:
        if obstacle := self._obstacle(app):
            return Waiting(app.id, obstacle)
        return self._rows.get(app.id) or Waiting(app.id, _NO_VICTIM if app.id in self._owed else _NOT_OWED)

    def _obstacle(self, asker: App) -> Reason | None:
        """No setting helps an app that no node can take, so this goes before any plugin's reason."""
        first = None
        if asker.gang and (lacking := self._round.lacks(asker)) > 1 and not any(self._round.bundles(asker)):
            template = "its gang lacks {lacking} members, and it asks for fewer that could start together"
            return Reason("gang-incomplete", template, {"lacking": lacking})
        for request in in_order(asker.requests):
            if request.count:
                if (obstacle := self._round._fit.obstacle(asker.id, request)) is None:
                    return None
                if request.master:
                    return obstacle
                first = first or obstacle
        return first
