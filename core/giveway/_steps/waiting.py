"""Gives a reason to every app that asks for room, and for which nothing is preempted."""

import functools
from collections.abc import Iterable, Sequence
from itertools import groupby

from giveway._cluster import gangs
from giveway._model.entities import App
from giveway._model.proposals import Waiting, Want
from giveway._model.reason import Reason, followed_by
from giveway._model.resource import Resource
from giveway._model.state import ClaimKey
from giveway._round.soft_holds import SoftHolds
from giveway._round.state import RoundState
from giveway._round.wants import bundles, by_importance, passes_limit, shortfall
from giveway._steps.added_reasons import with_additions
from giveway._steps.picks import ClaimHandler
from giveway._steps.preemption import Preemption

_ROOM_IS_FREE = Reason("room-is-free", "there is free room for it, so nothing has to give way")
_ROOM_IS_SCATTERED = Reason(
    "room-is-scattered",
    "there is enough room in all, but none that it could use: it is held, or in small pieces",
)
_ROOM_IS_HELD = Reason("room-is-held", "room that was freed for it is held until it starts")
_BEHIND_OTHERS = Reason("behind-others", "what its queue is due goes to apps that are ahead of it")
_NO_VICTIM = Reason("no-victim", "it is owed room, but nothing was found that could give way")
_NOT_OWED = Reason("not-owed", "the policy owes it nothing more")


class WaitingReasons:
    """Collects the plugins' reasons during a round, and adds the engine's own where they gave none."""

    def __init__(self, state: RoundState) -> None:
        self._state = state
        self._rows: dict[str, Waiting] = {}
        self._served: set[str] = set()  # the apps for which something is preempted
        self._owed: set[str] = set()
        self.barred: set[str] = set()  # the apps for which no further claim may kill

    def add(self, row: Waiting) -> None:
        """Record why an app waits, unless it has a reason already."""
        self._rows.setdefault(row.app, row)
        if row.final:
            self.barred.add(row.app)

    def add_further(self, row: Waiting) -> None:
        """Add what a plugin beside the entitlement says of a wait, unless a final reason makes it moot."""
        if row.app in self._rows and row.app not in self.barred:
            self._rows[row.app] = Waiting(row.app, followed_by(self._rows[row.app].reason, row.reason))
        self.add(row)

    def note_restored(self, preemptions: Iterable[Preemption]) -> None:
        """Count all the apps of an earlier claim as served, if victims for any of them are still dying."""
        for claim in {each.claim for each in preemptions if each.marks and each.claimant is None}:
            self._served.update(claim.claimants)

    def note_claim(self, handler: ClaimHandler, *, is_further: bool) -> None:
        """Explain the wants of a claim that has just been served, where its selector did not.

        What stops a further claim, which is not the entitlement's, is added to the entitlement's reason.
        """
        state, claim = self._state, handler.claim
        refusal = handler.filter.commonest_refusal()
        if refusal:
            refusal = Reason(refusal.code, "nothing may give way: {why}", {"why": refusal}, refusal.settings)

        @functools.cache
        def has_enough(partition: str) -> bool:
            return not claim.confined and not shortfall(state, claim.wants, partition, confined=False)

        tried = handler.served.tried
        tried_apps = {app for app, _ in tried}
        listed = {want.app for want in claim.wants}
        all_wants = [*claim.wants, *(want for want in tried.values() if want.app not in listed)]
        for app, of_app in groupby(all_wants, key=lambda want: want.app):
            wants = list(of_app)
            self._owed.add(app)
            if any(want.request.partition in handler.partitions_served for want in wants):
                self._served.add(app)
            elif app in self._rows:
                if is_further and refusal:
                    self.add_further(Waiting(app, refusal))
            elif all(map(self._has_room, wants)) and not self._is_limited(wants):
                self.add(Waiting(app, _ROOM_IS_FREE))
            elif tried and app not in tried_apps:
                self.add(Waiting(app, _BEHIND_OTHERS))
            elif refusal:
                self.add(Waiting(app, refusal))
            elif app in listed and all(want.count and has_enough(want.request.partition) for want in wants):
                self.add(Waiting(app, _ROOM_IS_SCATTERED))

    def rows(self, preemptions: Iterable[Preemption], soft_holds: SoftHolds | None) -> tuple[Waiting, ...]:
        """Return a row for each app that asks and is not served by these preemptions, by id."""
        self._note_holds(preemptions)
        asking = self._state.ledger.asking
        rows = [self._row(asking[app]) for app in sorted(asking.keys() - self._served)]
        if self._state.notes or self._state.fit.domains or soft_holds is not None:
            rows = [Waiting(row.app, with_additions(self._state, soft_holds, row)) for row in rows]
        return tuple(rows)

    def _note_holds(self, preemptions: Iterable[Preemption]) -> None:
        held_for_any: set[ClaimKey] = set()
        for preemption in preemptions:
            if preemption.claimant is None and not preemption.holds:
                continue
            if not preemption.marks and any(hold.app is None for hold in preemption.holds):
                held_for_any.add(preemption.claim)
            for app in {preemption.claimant, *(hold.app for hold in preemption.holds)}:
                if app is not None and preemption.marks:
                    self._served.add(app)
                elif app is not None:
                    self._rows[app] = Waiting(app, _ROOM_IS_HELD)
        for claim in held_for_any:
            for app in claim.claimants:
                if app not in self._rows or self._rows[app].reason is _ROOM_IS_SCATTERED:
                    self._rows[app] = Waiting(app, _ROOM_IS_HELD)

    def _has_room(self, want: Want) -> bool:
        """Say whether idle or held room covers the whole of a want."""
        room = self._state.room
        missing = max(want.count, 1) - room.promised[want.app, want.request.id]
        if missing <= 0:
            return True
        return sum(place.count for place in room.idle_places(want.app, want.request, missing)) >= missing

    def _is_limited(self, wants: Sequence[Want]) -> bool:
        """Say whether a limit keeps the wants of one app from idle room."""
        total = Resource.sum(want.request.size * want.count for want in wants)
        return passes_limit(self._state, wants[0].app, wants[0].request.partition, total)

    def _row(self, app: App) -> Waiting:
        # No setting helps an app that no node can take, so this goes before any plugin's reason.
        if obstacle := self._obstacle(app):
            return Waiting(app.id, obstacle)
        return self._rows.get(app.id) or Waiting(app.id, _NO_VICTIM if app.id in self._owed else _NOT_OWED)

    def _obstacle(self, app: App) -> Reason | None:
        """Say why an app could not start anything even on an empty cluster, if that is so."""
        state, first = self._state, None
        missing = gangs.missing_members(state.ledger, app)
        if missing > 1 and not any(bundles(state, app)):
            return gangs.incomplete(missing)
        for request in by_importance(app.requests):
            if request.count:
                obstacle = state.fit.obstacle(app.id, request)
                if obstacle is None or request.master:
                    return obstacle
                first = first or obstacle
        return first
